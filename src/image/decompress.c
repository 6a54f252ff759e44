#include "image/decompress.h"

#include <lz4.h>
#include <lz4hc.h>
#include <zstd.h>

/* Higher levels take several times as long and save little. */
#define ZSTD_LEVEL 15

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

rein_status rn_compress(rn_packing packing, rn_span from, rn_bytes *to) {
  bool is_zstd = packing == RN_PACKING_ZSTD;
  size_t room = is_zstd ? ZSTD_compressBound(from.size) : (size_t)LZ4_compressBound((int)from.size);
  if (!(to->data = rn_alloc(room + 1))) return rn_fail_memory();
  to->size = is_zstd ? ZSTD_compress(to->data, room, from.data, from.size, ZSTD_LEVEL)
                     : (size_t)LZ4_compress_HC(from.data, to->data, (int)from.size, (int)room,
                                               LZ4HC_CLEVEL_DEFAULT);
  /* With room for the worst case, only a lack of memory stops either. */
  return to->size && to->size <= room ? REIN_OK : rn_fail_memory();
}
