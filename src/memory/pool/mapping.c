#include "memory/pool/mapping.h"

rn_cu_physical_properties rn_physical_properties(const rn_context *context) {
  return (rn_cu_physical_properties){
      .type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
      .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, context->device->raw}};
}

rein_status rn_whole_pages(size_t size, size_t *rounded) {
  *rounded = rn_align_up(RN_MAX(size, 1), REIN_MAPPING_GRANULARITY);
  if (size <= PTRDIFF_MAX) return REIN_OK;
  return RN_FAIL(REIN_ERROR_OUT_OF_MEMORY, "%zu bytes are more than there are addresses for", size);
}

rein_status rn_map_physical(rn_context *context, rn_cu_address address, size_t size,
                            rn_cu_physical memory) {
  REIN_TRY(RN_CALL(context, cuMemMap, address, size, 0, memory, 0));
  rn_cu_access access = {rn_physical_properties(context).location,
                         RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  rein_status status = RN_CALL(context, cuMemSetAccess, address, size, &access, 1);
  return status == REIN_OK
             ? REIN_OK
             : RN_AND_THEN(status, RN_DISPOSE_VIRTUAL(context, cuMemUnmap, address, size));
}

rein_status rn_virtual_disposal_result(rn_context *context, rein_status status, const char *entry) {
  return rn_context_lost(context) ? REIN_OK : rn_disposal_result(context, status, entry);
}
