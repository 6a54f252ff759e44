/* Reading a caller's descriptor, which may come from an older or a newer header. */
#ifndef RN_OBJECT_DESCRIPTOR_H
#define RN_OBJECT_DESCRIPTOR_H

#include "base/error.h"

/* Declares `name` as a full-size copy of `*given`, which may be NULL, or returns the failure. */
#define RN_DESCRIPTOR(type, name, given)                                                           \
  type name;                                                                                       \
  if (RN_LIKELY((given) && (given)->struct_size == sizeof name))                                   \
    name = *(given);                                                                               \
  else if (!(given))                                                                               \
    name = (type){0};                                                                              \
  else                                                                                             \
    REIN_TRY(rn_descriptor_read(given, &name, sizeof name, #type))

/* For hot paths: leaves the pointer `given` as it is, unless that takes a copy. */
#define RN_DESCRIPTOR_IN_PLACE(type, given)                                                        \
  type given##_copy;                                                                               \
  if (RN_UNLIKELY(!(given) || (given)->struct_size != sizeof(type))) {                             \
    RN_DESCRIPTOR(type, read_, given);                                                             \
    given##_copy = read_;                                                                          \
    given = &given##_copy;                                                                         \
  }

rein_status rn_descriptor_read(const void *given, void *copy, size_t size, const char *type);

/* For structs that rein fills. */
rein_status rn_descriptor_check_size(uint32_t stated, const char *type);

#endif
