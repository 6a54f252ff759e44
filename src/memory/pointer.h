/* Asking the driver about an address that rein did not allocate. */
#ifndef RN_MEMORY_POINTER_H
#define RN_MEMORY_POINTER_H

#include "memory/buffer.h"

/* What the driver knows of an address. */
typedef struct rn_pointer_attributes {
  bool known; /* or else it is pageable host memory, or no memory at all */
  rein_memory_kind kind;
  void *host;
  rn_cu_address address; /* the device's, which registered memory may not share with the host */
  rn_cu_device device;
  rn_cu_address base;
  size_t size;
} rn_pointer_attributes;
rein_status rn_pointer_query(rn_context *context, rn_cu_address address,
                             rn_pointer_attributes *attributes);

/* From `address`, which the attributes are of, to the end of its allocation. */
size_t rn_pointer_bytes_left(const rn_pointer_attributes *attributes, rn_cu_address address);

#endif
