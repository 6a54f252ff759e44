#include "object/descriptor.h"

/* A larger size is an uninitialised field, not a future version. */
#define LARGEST_DESCRIPTOR 4096

rein_status rn_descriptor_check_size(uint32_t stated, const char *type) {
  if (stated < sizeof stated || stated % sizeof stated != 0 || stated > LARGEST_DESCRIPTOR)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%s.struct_size is %u; set it to sizeof(%s)", type,
                   stated, type);
  return REIN_OK;
}

rein_status rn_descriptor_read(const void *given, void *copy, size_t size, const char *type) {
  memset(copy, 0, size);

  uint32_t stated;
  memcpy(&stated, given, sizeof stated);
  REIN_TRY(rn_descriptor_check_size(stated, type));
  for (size_t i = size; i < stated; i++)
    if (((const char *)given)[i])
      return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                     "%s sets byte %zu, but this version of rein knows only the first %zu; upgrade "
                     "rein, or leave the newer field zero",
                     type, i, size);
  memcpy(copy, given, RN_MIN(stated, size));
  return REIN_OK;
}
