/* The initial values of variables. A module holds no copy of them: whoever needs them reads them
 * from the text. */
#ifndef RN_PTX_INITIALIZER_H
#define RN_PTX_INITIALIZER_H

#include "ptx/syntax.h"

/* One value of an initialiser. */
typedef struct rn_ptx_element {
  uint64_t offset; /* in the variable */
  uint64_t bits;   /* the value, or what is added to the symbol's address */
  rn_token symbol; /* of size 0 for a plain value */
  bool generic;
  uint64_t mask; /* picks one byte of the address, or is 0 */
} rn_ptx_element;

/* What the name in an initialiser stands for, or NULL. `function` is the one around it, or NULL. */
rn_ptx_symbol *rn_ptx_initial_symbol(const rn_ptx_module *module, const rn_ptx_function *function,
                                     rn_token name);

typedef rein_status rn_ptx_element_visitor(void *context, const rn_ptx_element *element);

/* Calls `visit` for each value of the initialiser that `lexer` is at. */
rein_status rn_ptx_read_initializer(rn_lexer *lexer, const rn_ptx_variable *variable,
                                    rn_ptx_element_visitor *visit, void *context);

/* The size of one item of the variable's outermost dimension, or of a scalar. */
uint64_t rn_ptx_outer_stride(const rn_ptx_variable *variable);

#endif
