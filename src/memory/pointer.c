#include "memory/pointer.h"

rein_status rn_pointer_query(rn_context *context, rn_cu_address address, rn_pointer_facts *facts) {
  *facts = (rn_pointer_facts){0};
  unsigned type = 0, managed = 0;
  int attributes[] = {
      RN_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,   RN_CU_POINTER_ATTRIBUTE_IS_MANAGED,
      RN_CU_POINTER_ATTRIBUTE_HOST_POINTER,  RN_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
      RN_CU_POINTER_ATTRIBUTE_RANGE_SIZE,    RN_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
      RN_CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
  void *values[] = {&type,        &managed,       &facts->host,   &facts->base,
                    &facts->size, &facts->device, &facts->address};
  REIN_TRY(RN_CALL(context, cuPointerGetAttributes, (unsigned)RN_COUNT(attributes), attributes,
                   values, address));
  facts->known = type != 0;
  facts->kind = managed                         ? REIN_MEMORY_MANAGED
                : type == RN_CU_MEMORYTYPE_HOST ? REIN_MEMORY_PINNED
                                                : REIN_MEMORY_DEVICE;
  return REIN_OK;
}

/* Memory with two addresses may have its range given in either. */
size_t rn_pointer_bytes_left(const rn_pointer_facts *facts, rn_cu_address address) {
  uint64_t offset = address - facts->base;
  if (offset >= facts->size && facts->kind == REIN_MEMORY_PINNED)
    offset = RN_MIN(facts->address - facts->base, (uintptr_t)facts->host - facts->base);
  return facts->size - offset;
}
