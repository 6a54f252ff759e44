/* What decoding an instruction produces: values and ops, or the reason why it cannot. */
#ifndef RN_CPU_TRANSLATE_EMIT_H
#define RN_CPU_TRANSLATE_EMIT_H

#include "cpu/ir/lanes.h"
#include "cpu/translate/instruction_set.h"
#include "ptx/module.h"

/* Records that the PTX is wrong, or that it needs `feature`, which this device lacks. */
RN_PRINTF(3) void rn_invalid(rn_decoder *d, const rn_ptx_operand *operand, const char *format, ...);
void rn_unsupported(rn_decoder *d, const char *feature);

static inline bool rn_is_wide(rn_type type) {
  return rn_types[type].bytes == 8;
}

/* A constant, and a new value for an op to write. Only the width of `type` matters. */
rn_value rn_literal(rn_decoder *d, rn_type type, uint64_t bits);
rn_value rn_fresh(rn_decoder *d, rn_type type);

/* Emits an operation from ir/lanes.h on the given sources, and returns its result. */
#define RN_APPLY(d, operation, mode, ...)                                                          \
  rn_apply(d, operation, mode, (const rn_value[RN_MAX_SOURCES]){__VA_ARGS__})
rn_value rn_apply(rn_decoder *d, const rn_operation *operation, uint32_t mode,
                  const rn_value sources[RN_MAX_SOURCES]);

rn_value rn_select(rn_decoder *d, rn_value condition, rn_value if_true, rn_value if_false);
rn_value rn_add_offset(rn_decoder *d, rn_value value, uint64_t offset);

/* Changes a value's width, if it must. `from` says whether it has a sign. */
rn_value rn_resize(rn_decoder *d, rn_value value, rn_type from, bool wide);

/* Appends an op with a `run` function, copying its `values`. Its results come from rn_fresh(). */
void rn_emit(rn_decoder *d, rn_op op);
#define RN_VALUES(...)                                                                             \
  .values = (rn_value[]){__VA_ARGS__}, .count = sizeof((rn_value[]){__VA_ARGS__}) / sizeof(rn_value)

void rn_emit_label(rn_decoder *d, size_t label);

rn_value rn_copy(rn_decoder *d, rn_value value);
bool rn_is_copy(const rn_op *op);

/* Memory that lasts as long as the program. NULL means that the load fails for lack of it. */
void *rn_alloc_in_program(rn_decoder *d, size_t size);

/* Notes that the function calls the function, or names the shared variable, with this id. */
void rn_add_reference(rn_decoder *d, uint32_t id);

/* Emits the writes that rn_write() noted, and the branch around a guarded effect. */
void rn_finish_instruction(rn_decoder *d);

#endif
