/* What translation is told about the instructions. It knows no opcode and runs no op itself. */
#ifndef RN_CPU_TRANSLATE_INSTRUCTION_SET_H
#define RN_CPU_TRANSLATE_INSTRUCTION_SET_H

#include "cpu/ir/code.h"

typedef struct rn_decoder rn_decoder;

typedef struct rn_instruction {
  const char *opcode;
  bool (*decode)(rn_decoder *d);
  const char *forms; /* for the table in the manual */
} rn_instruction;

typedef struct rn_family {
  const char *title;
  const rn_instruction *instructions;
  size_t count;
} rn_family;

#define RN_FAMILY(name, title, table) const rn_family name = {title, table, RN_COUNT(table)}

/* A base register and a constant offset. */
typedef struct rn_address {
  rn_value base;
  int64_t offset;
} rn_address;

typedef struct rn_instruction_set {
  const rn_family *const *families;     /* ends with NULL */
  const rn_system_call *system_calls;   /* ends with a NULL name */
  const rn_system_call *device_runtime; /* likewise, named by rn_device_runtime_stem() */

  /* Returns false if there is no special register of that name. */
  bool (*read_special)(rn_decoder *d, const char *name, rn_value *value);

  /* These emit the ops that begin and end a function, and one that loads from its frame. */
  void (*emit_prologue)(rn_decoder *d);
  void (*emit_return)(rn_decoder *d);
  void (*emit_load)(rn_decoder *d, rn_address from, rn_type type, rn_value result);

  /* Branches by `offset` if its one source differs from `mode`, or if it has no source. */
  rn_op_fn *jump;

  /* Gives the address, in the running kernel, of the shared variable whose id is `mode`. */
  rn_op_fn *shared_address;
} rn_instruction_set;

#endif
