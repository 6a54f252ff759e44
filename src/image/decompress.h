/* The two compression formats of fatbins. */
#ifndef RN_IMAGE_DECOMPRESS_H
#define RN_IMAGE_DECOMPRESS_H

#include "image/code_list.h"

/* Fills `to`, whose size the result must have. */
rein_status rn_decompress(const rn_code *code, const char *name, rn_bytes *to);

/* Leaves `to` empty in a build that has no compression. */
rein_status rn_compress(rn_packing packing, rn_span from, rn_bytes *to);

#endif
