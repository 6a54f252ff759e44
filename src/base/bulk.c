#include "base/bulk.h"

#include "base/macros.h"
#include "base/pages.h"

#define WORTH_A_SYSTEM_CALL (64 * RN_KIB)

bool rn_bytes_alloc_bulk(rn_bytes *bytes, size_t size) {
  *bytes = (rn_bytes){size < SIZE_MAX ? rn_realloc(NULL, size + 1) : NULL, 0};
  if (!bytes->data) return false;
  bytes->size = size;
  if (size >= WORTH_A_SYSTEM_CALL) rn_pages_prefault(bytes->data, size);
  bytes->data[size] = '\0';
  return true;
}
