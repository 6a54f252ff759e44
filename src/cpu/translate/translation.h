/* The state that the stages of translation share. Most decode functions need only decoder.h. */
#ifndef RN_CPU_TRANSLATE_TRANSLATION_H
#define RN_CPU_TRANSLATE_TRANSLATION_H

#include "cpu/translate/instruction_set.h"
#include "ptx/module.h"

#define RN_MAX_MODIFIERS 32
#define RN_MAX_OPS (1U << 24) /* in one function */

/* A module while it is being translated. */
typedef struct rn_loader {
  const rn_instruction_set *instruction_set;
  rn_cpu_program *program;
  rn_ptx_module module;
  rn_arena scratch;
  rn_map literals;
} rn_loader;

/* A constant, with one warp's lanes of it that all of a program's functions share. */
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
  uint32_t taken; /* a bit for each modifier */
  uint32_t operands_used;
  const rn_ptx_operand *guard;
  unsigned write_count;
  const char *unsupported;
  const char *invalid_at;
} rn_attempt;

/* A function while it is being translated, and then the instruction that is being decoded. */
struct rn_decoder {
  rn_loader *loader;
  const rn_ptx_symbol *symbol;
  rn_ir_function *function;
  rn_draft draft;
  rein_status failure;             /* recorded already, and final */
  rn_value frame;                  /* the local address of the function's variables */
  rn_ptx_operand carry, stack_top; /* registers that PTX does not name */

  const rn_ptx_instruction *instruction;
  uint32_t origins; /* as in rn_site */
  char words[256];  /* the opcode and then the modifiers, each ended by a NUL */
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

#endif
