/* What the stages of loading a program share. */
#ifndef RN_CPU_TRANSLATE_TRANSLATION_H
#define RN_CPU_TRANSLATE_TRANSLATION_H

#include "cpu/translate/decoder.h"

#define RN_MAX_MODIFIERS 32
#define RN_MAX_OPS (1U << 24) /* in one function */

typedef struct rn_loader {
  rn_cpu_program *program;
  rn_ptx_module module;
  rn_arena scratch;
  rn_map literals;
} rn_loader;

typedef struct rn_literal_lanes {
  uint64_t key[2]; /* the bits, and whether they are wide */
  char *lanes;
  const rn_ir_function *user; /* the last function to use it, and its value there */
  rn_value value;
} rn_literal_lanes;

typedef struct rn_value_info {
  rn_literal_lanes *literal;
  bool wide;
  bool invariant;
} rn_value_info;

/* A function's ops while they still have labels and any number of values. */
typedef struct rn_draft {
  rn_op *ops;
  size_t op_count, op_capacity;
  rn_value_info *values;
  size_t value_count, value_capacity;
  size_t label_count;
  size_t entry; /* as in rn_ir_function */
} rn_draft;

/* One try at decoding an instruction. */
typedef struct rn_attempt {
  uint32_t taken, operands_used; /* modifiers as bits; a count */
  const rn_ptx_operand *guard;
  unsigned write_count;
  const char *unsupported;
  const char *invalid_at;
} rn_attempt;

struct rn_decoder {
  rn_loader *loader;
  const rn_ptx_symbol *symbol;
  rn_ir_function *function;
  rn_draft draft;
  rein_status failure; /* recorded already, and final */
  rn_value frame;      /* the local address of the function's variables */
  rn_ptx_operand carry, stack_top;

  const rn_ptx_instruction *instruction;
  char words[256];
  const char *modifiers[RN_MAX_MODIFIERS];
  unsigned modifier_count;
  size_t first_op, first_value;
  rn_attempt attempt;
  struct {
    rn_value target, value;
  } writes[RN_MAX_OPERANDS];
  char invalid[200];
};

/* Value 0 is zero, and the PTX registers follow it. */
static inline rn_value rn_value_of(const rn_ptx_operand *reg) {
  return 1 + reg->index;
}

static inline bool rn_in_kernel(const rn_decoder *d) {
  return d->symbol->kind == RN_SYMBOL_KERNEL;
}

static inline rn_entity *rn_entity_of(const rn_loader *loader, const rn_ptx_symbol *symbol) {
  return &loader->program->entities[(symbol->alias_of ? symbol->alias_of : symbol)->id];
}

/* Memory that lasts as long as the program. NULL sets `failure`. */
void *rn_alloc_in_program(rn_decoder *d, size_t size);

/* Notes that the function calls, or names the shared variable, with this id. */
void rn_add_reference(rn_decoder *d, uint32_t id);

rn_value rn_copy(rn_decoder *d, rn_value value);
bool rn_is_copy(const rn_op *op);

/* Emits the writes that rn_write() noted, and the branch around a guarded effect. */
void rn_finish_instruction(rn_decoder *d);
void rn_emit_label(rn_decoder *d, size_t label);

/* From the instruction families. */
bool rn_read_special(rn_decoder *d, const char *name, rn_value *value);
void rn_emit_prologue(rn_decoder *d);
void rn_emit_return(rn_decoder *d);

/* These two reach the arguments in a frame. */
void rn_emit_load(rn_decoder *d, rn_address from, rn_type type, rn_value result);
void rn_emit_store(rn_decoder *d, rn_address to, rn_type type, rn_value value);

/* The generic address of `address` in `space`. */
rn_value rn_to_generic(rn_decoder *d, rn_value address, rn_space space);

/* The stages, in order. */
rein_status rn_place_variables(rn_loader *loader);
rein_status rn_translate(rn_loader *loader, const rn_ptx_symbol *symbol);
bool rn_order(rn_draft *draft);
bool rn_optimize(rn_draft *draft, bool is_kernel);
bool rn_allocate(rn_draft *draft, rn_ir_function *function, rn_arena *arena);
rein_status rn_describe_kernels(rn_loader *loader);

#endif
