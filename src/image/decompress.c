#include "image/decompress.h"

#include <lz4.h>
#include <zstd.h>

static bool decompress(rn_packing packing, rn_span from, rn_bytes *to) {
  if (packing == RN_PACKING_ZSTD)
    return ZSTD_decompress(to->data, to->size, from.data, from.size) == to->size;
  return from.size <= LZ4_MAX_INPUT_SIZE && to->size <= LZ4_MAX_INPUT_SIZE &&
         LZ4_decompress_safe(from.data, to->data, (int)from.size, (int)to->size) == (int)to->size;
}

rein_status rn_decompress(const rn_code *code, const char *name, rn_bytes *to) {
  if (decompress(code->packing, code->stored, to)) return REIN_OK;
  return rn_fail_damaged(name, "a compressed entry does not unpack");
}
