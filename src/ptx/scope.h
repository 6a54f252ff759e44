/* The names inside one function, in nested scopes. */
#ifndef RN_PTX_SCOPE_H
#define RN_PTX_SCOPE_H

#include "ptx/parser.h"

typedef struct rn_scopes {
  rn_parser *parser;
  rn_ptx_function *function;
  rn_arena arena;
  rn_map names, ranges; /* to bindings; a range is `prefix<count>`, under its prefix */
  unsigned depth, opened;
  struct {
    unsigned serial;
    size_t first_pending;
    uint32_t scoped_bytes;
  } open[RN_PTX_MAX_NESTING + 1];
  rn_ptx_operand **pending; /* uses of labels, which may be defined later */
  size_t pending_count, pending_capacity;
} rn_scopes;

rein_status rn_scope_open(rn_scopes *scopes);
rein_status rn_scope_close(rn_scopes *scopes);
void rn_scopes_free(rn_scopes *scopes);

rein_status rn_scope_bind(rn_scopes *scopes, rn_token name, rn_ptx_operand meaning);

/* Declares `name` as a register, and gives the operand that stands for it. */
rein_status rn_scope_add_register(rn_scopes *scopes, rn_token name, const rn_ptx_variable *type,
                                  rn_ptx_operand *meaning);

/* Declares prefix<count>. Only the registers that are used take any room. */
rein_status rn_scope_add_range(rn_scopes *scopes, rn_token prefix, const rn_ptx_variable *type,
                               uint32_t count);

/* Gives RN_OPERAND_NONE if the function does not declare `name`. */
rein_status rn_scope_find(rn_scopes *scopes, rn_token name, rn_ptx_operand *meaning);

/* `use` holds a `name` of the size `index`, and becomes its label by the end of its scope. */
rein_status rn_scope_await_label(rn_scopes *scopes, rn_ptx_operand *use);

#endif
