/* What the parser makes of PTX. It points into the text, which must outlive it. */
#ifndef RN_PTX_SYNTAX_H
#define RN_PTX_SYNTAX_H

#include "base/map.h"
#include "ptx/constant.h"
#include "ptx/interface.h"

#define RN_PTX_KNOWN_VERSION 90
#define RN_PTX_MAX_TEXT_BYTES RN_GIB
#define RN_PTX_MAX_VARIABLE_BYTES ((uint64_t)1 << 40)
#define RN_PTX_MAX_PARAM_BYTES ((uint64_t)1 << 20) /* of one function */
#define RN_PTX_MAX_REGISTERS (1U << 22)            /* that one function uses */
#define RN_PTX_MAX_DIMENSIONS 8
/* Of the variables and labels that `name<count>` declares, in one module. */
#define RN_PTX_MAX_NUMBERED_NAMES 65536

typedef struct rn_ptx_symbol rn_ptx_symbol;

typedef struct rn_ptx_variable {
  rn_space space;
  rn_type type;
  uint32_t lanes; /* of a vector; otherwise 1 */
  uint32_t alignment;
  uint64_t size; /* 0 for an array of unstated length */
  bool managed;
  bool scoped; /* a .param of a nested scope: its `offset` is in the function's `scoped_bytes` */
  unsigned rank;
  const uint64_t *dimensions;
  const char *initializer;                /* where it starts in the text, or NULL */
  uint32_t offset;                        /* of a parameter */
  const struct rn_ptx_operand *registers; /* of a parameter in the .reg space */
} rn_ptx_variable;

/* Where a call's argument is placed. A GPU passes a structure in registers, so whatever alignment
 * it declares, only the offset of an access can be misaligned. */
static inline uint32_t rn_ptx_argument_alignment(const rn_ptx_variable *argument) {
  enum { WIDEST_ACCESS = 16 };
  uint32_t alignment = argument->alignment;
  while (alignment < WIDEST_ACCESS && 2 * (uint64_t)alignment <= argument->size)
    alignment *= 2;
  return alignment;
}

typedef enum rn_operand_kind {
  RN_OPERAND_NONE,
  RN_OPERAND_REGISTER, /* `index` */
  RN_OPERAND_CONSTANT, /* `type` and `value` */
  RN_OPERAND_SYMBOL, /* the address of `symbol`, plus `value`; if `type` is set, it is an array, and
                      * the register `index` picks the element */
  RN_OPERAND_SPECIAL, /* `name`, such as "%tid.x" */
  RN_OPERAND_LABEL,   /* instruction `index` */
  RN_OPERAND_TARGETS, /* a .branchtargets list, whose labels are `items` */
  RN_OPERAND_CALLEES, /* a .callprototype or .calltargets */
  RN_OPERAND_SINK,    /* _ */
  RN_OPERAND_ADDRESS, /* [items] */
  RN_OPERAND_VECTOR,  /* {items} */
  RN_OPERAND_LIST,    /* (items) */
  RN_OPERAND_PAIR,    /* items[0]|items[1] */
} rn_operand_kind;

typedef struct rn_ptx_operand {
  uint8_t kind;
  uint8_t type;     /* of a register or a constant */
  bool negated;     /* !p, or -r */
  char selector[9]; /* what follows a register's dot, such as "b0" */
  uint32_t index;   /* or the number of `items` */
  uint64_t value;   /* also what is added to a register, as in [r+4] */
  const char *at;
  union {
    const rn_ptx_symbol *symbol;
    const char *name;
    struct rn_ptx_operand *items;
  };
} rn_ptx_operand;

typedef struct rn_ptx_instruction {
  const char *name; /* the opcode and its modifiers, such as "mad.lo.s32" */
  const char *at;
  uint32_t line;
  uint32_t source_file, source_line; /* from .loc, or 0 */
  uint32_t operand_count;
  rn_ptx_operand *operands;
  rn_ptx_operand *guard; /* or NULL */
} rn_ptx_instruction;

typedef struct rn_ptx_function {
  rn_ptx_symbol *results, *params; /* lists */
  uint32_t param_count, param_bytes;
  uint32_t max_block[3], required_block[3]; /* or zeros */
  bool uses_clusters;
  bool has_params_in_body; /* as before PTX 1.4 */
  bool variadic;           /* its last parameter is an array of unstated length */
  const char *signature_end;

  rn_ptx_symbol *variables; /* those in the body, but for registers */
  rn_ptx_instruction *instructions;
  uint32_t instruction_count, register_count;
  uint32_t scoped_bytes, scoped_alignment; /* room that the arguments of its calls take in turn */
} rn_ptx_function;

struct rn_ptx_symbol {
  const char *name;
  rn_symbol_kind kind;
  rn_linkage linkage;
  bool defined;
  bool common;
  uint32_t id; /* unique in the module, and below its `symbol_count` */
  uint32_t line;
  const char *at;          /* the name, in the definition if there is one */
  const char *start, *end; /* that whole declaration, at module level */
  const char *used_at;     /* its first use, or NULL */
  rn_ptx_symbol *next;
  rn_ptx_symbol *alias_of;
  union {
    rn_ptx_variable variable;
    rn_ptx_function function;
  };
};

typedef struct rn_ptx_file {
  uint32_t index;
  const char *quoted_path;
} rn_ptx_file;

/* A place in the text that a linker may have to change: a module-level symbol's name, or with no
 * `symbol`, a .loc directive, or with no `line` either, a .file directive in a body. */
typedef struct rn_ptx_mention {
  const char *at;
  uint32_t size, file, line, column;
  const rn_ptx_symbol *symbol;
} rn_ptx_mention;

typedef struct rn_ptx_module {
  rn_ptx_source source;
  rn_arena arena;
  int version, target, address_bits;
  const char *target_name;
  rn_ptx_symbol *symbols; /* a list of those at module level, in order of first declaration */
  rn_map names;           /* the same, by name */
  uint32_t symbol_count;
  rn_ptx_file *files;
  size_t file_count, file_capacity;
  rn_ptx_mention *mentions; /* in the order of the text */
  size_t mention_count, mention_capacity;
} rn_ptx_module;

typedef enum rn_ptx_depth {
  RN_PTX_DECLARATIONS, /* skips bodies, and lets pass what it does not know */
  RN_PTX_BODIES,
  RN_PTX_MENTIONS, /* bodies, and `mentions` */
} rn_ptx_depth;

#endif
