#include "memory/pointer.h"

rein_status rn_pointer_query(rn_context *context, rn_cu_address address,
                             rn_pointer_attributes *attributes) {
  *attributes = (rn_pointer_attributes){0};
  unsigned type = 0, managed = 0;
  int wanted[] = {RN_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,   RN_CU_POINTER_ATTRIBUTE_IS_MANAGED,
                  RN_CU_POINTER_ATTRIBUTE_HOST_POINTER,  RN_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                  RN_CU_POINTER_ATTRIBUTE_RANGE_SIZE,    RN_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                  RN_CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
  void *values[] = {&type,
                    &managed,
                    &attributes->host,
                    &attributes->base,
                    &attributes->size,
                    &attributes->device,
                    &attributes->address};
  REIN_TRY(RN_CALL(context, cuPointerGetAttributes, (unsigned)RN_COUNT(wanted), wanted, values,
                   address));
  attributes->known = type != 0;
  attributes->kind = managed                         ? REIN_MEMORY_MANAGED
                     : type == RN_CU_MEMORYTYPE_HOST ? REIN_MEMORY_PINNED
                                                     : REIN_MEMORY_DEVICE;
  return REIN_OK;
}

/* Memory with two addresses may have its range given in either. */
size_t rn_pointer_bytes_left(const rn_pointer_attributes *attributes, rn_cu_address address) {
  uint64_t offset = address - attributes->base;
  if (offset >= attributes->size && attributes->kind == REIN_MEMORY_PINNED)
    offset = RN_MIN(attributes->address - attributes->base,
                    (uintptr_t)attributes->host - attributes->base);
  return attributes->size - offset;
}
