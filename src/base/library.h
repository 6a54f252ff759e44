/* Shared libraries opened at run time. They are never closed: NVIDIA's do not survive it. */
#ifndef RN_BASE_LIBRARY_H
#define RN_BASE_LIBRARY_H

#include "base/text.h"

typedef void (*rn_symbol_address)(void);

/* `name` is a bare file name or a path. On failure, adds the reason to the list in `tried`. */
void *rn_library_open(const char *name, rn_text *tried);

/* NULL if the library does not export it. */
rn_symbol_address rn_library_symbol(void *library, const char *name);

/* The file that holds `symbol`, for messages. */
const char *rn_library_path(rn_symbol_address symbol);

#endif
