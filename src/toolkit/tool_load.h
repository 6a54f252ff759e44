/* Opening the compiler libraries that toolkit.h finds, and reading their results. */
#ifndef RN_TOOLKIT_TOOL_LOAD_H
#define RN_TOOLKIT_TOOL_LOAD_H

#include "base/library.h"
#include "toolkit/toolkit.h"

/* Fills `table`, which starts zeroed, from a library just opened. */
typedef rein_status rn_tool_binder(void *library, const rn_tool *tool, void *table);

/* The table of the library's functions, which is made once for each path and never freed. */
rein_status rn_tool_load(const rn_tool *tool, rn_tool_binder *bind, size_t table_size,
                         const void **table);

/* Stores the address of `symbol` at `slot`, a function pointer. */
rein_status rn_tool_bind(void *library, const rn_tool *tool, const char *symbol, void *slot);

/* Both libraries hand out each result through a pair of functions. */
typedef struct rn_tool_output {
  int (*get_size)(void *handle, size_t *size);
  int (*get)(void *handle, char *data);
} rn_tool_output;

/* Binds NAMESizeSUFFIX and NAMESUFFIX. */
rein_status rn_tool_bind_output(void *library, const rn_tool *tool, const char *name,
                                const char *suffix, rn_tool_output *output);

/* A result that the library does not have comes back empty. Text loses its terminator. */
rein_status rn_tool_read(const rn_tool_output *output, void *handle, rn_bytes *bytes);
rein_status rn_tool_read_text(const rn_tool_output *output, void *handle, rn_bytes *text);

#endif
