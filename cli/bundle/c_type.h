/* A kernel's type as C has it, and the definitions that those need. */
#ifndef CLI_BUNDLE_C_TYPE_H
#define CLI_BUNDLE_C_TYPE_H

#include <stdint.h>

#include "pool.h"

/* A member that the launch replaces with an address or an id. */
typedef struct c_handle {
  const char *path; /* from the type that holds it, such as ".rows[2]" */
  const char *kind; /* such as "REIN_ARG_BUFFER" */
} c_handle;

typedef struct c_type {
  const char *name;       /* such as "float"; for an anonymous member, the whole definition */
  const char *dimensions; /* such as "[3][2]", or NULL */
  uint64_t size, alignment;
  const char *maker; /* the function that makes its rein_arg; NULL for a struct or a union */
  bundle_list handles;
  bool has_addresses; /* plain numbers stand where it could have had handles */
  /* For an anonymous member: its definition inside a packed struct, and whether only that will do.
   */
  const char *packed;
  bool must_pack;
} c_type;

typedef struct c_member {
  const char *name; /* "" for an anonymous struct or union */
  const c_type *type;
  uint64_t bit, bits; /* where it starts; and the width of a bit-field, or 0 */
  const char *comment;
} c_member;

#endif
