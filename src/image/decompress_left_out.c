/* Stands in for decompress.c in a build with REIN_COMPRESSION=OFF. */
#include "image/decompress.h"

rein_status rn_decompress(const rn_code *code, const char *name, rn_bytes *to) {
  (void)to;
  return RN_FAIL(REIN_ERROR_NOT_SUPPORTED,
                 "\"%s\" is compressed with %s, and this rein was built with REIN_COMPRESSION=OFF; "
                 "build rein with it, or give nvcc --no-compress",
                 name, code->packing == RN_PACKING_ZSTD ? "zstd" : "LZ4");
}

rein_status rn_compress(rn_packing packing, rn_span from, rn_bytes *to) {
  (void)packing;
  (void)from;
  (void)to;
  return REIN_OK;
}
