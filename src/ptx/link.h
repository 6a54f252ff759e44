/* Linking PTX inputs into one PTX module. */
#ifndef RN_PTX_LINK_H
#define RN_PTX_LINK_H

#include "base/text.h"

typedef struct rn_ptx_input {
  const char *name;
  const char *text;
  size_t size;
} rn_ptx_input;

/* Appends to `linked` one valid module: references resolved, private names kept apart. Fails with
 * REIN_ERROR_INVALID_PTX, _UNDEFINED_SYMBOL, _DUPLICATE_SYMBOL, or _LINK_FAILED if two inputs
 * declare a symbol differently, naming the input and the line. Line information is kept and debug
 * sections are not. */
rein_status rn_ptx_link(const rn_ptx_input *inputs, size_t count, rn_text *linked);

#endif
