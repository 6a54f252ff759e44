/* Fatbins, alone or in the sections of a host object. */
#ifndef RN_IMAGE_FATBIN_H
#define RN_IMAGE_FATBIN_H

#include "image/code_list.h"

#define RN_FATBIN_MAGIC "\x50\xed\x55\xba"

/* Both check bounds and add a bundle for each fatbin. `name` must live as long as `contents`. */
rein_status rn_fatbins_read(rn_span bytes, const char *name, rn_contents *contents);
rein_status rn_host_object_read(rn_span bytes, const char *name, rn_contents *contents);

/* A copy of PTX or a cubin, decompressed. PTX comes out as plain ASCII. */
rein_status rn_code_unpack(const rn_code *code, const char *name, rn_bytes *bytes);

/* The size that a fatbin's header gives, for a fatbin that is passed without a size. */
size_t rn_fatbin_stated_size(const char *fatbin);

#endif
