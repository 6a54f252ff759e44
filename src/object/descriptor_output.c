#include "object/descriptor_output.h"

rein_status rn_descriptor_write(void *given, const void *whole, size_t size, const char *name) {
  uint32_t stated;
  if (!given) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "`%s` is NULL", name);
  memcpy(&stated, given, sizeof stated);
  if (stated < sizeof stated || stated % sizeof stated != 0 || stated > 4 * size)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%s->struct_size is %u; set it to sizeof *%s", name,
                   stated, name);
  memset(given, 0, stated);
  if (whole) memcpy(given, whole, RN_MIN(stated, size));
  memcpy(given, &stated, sizeof stated);
  return REIN_OK;
}
