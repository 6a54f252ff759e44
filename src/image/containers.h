/* Readers of the formats that hold other code. Each checks bounds and adds what it finds. */
#ifndef RN_IMAGE_CONTAINERS_H
#define RN_IMAGE_CONTAINERS_H

#include "image/contents.h"

#define RN_FATBIN_MAGIC "\x50\xed\x55\xba"
#define RN_ARCHIVE_MAGIC "!<arch>\n"
#define RN_THIN_ARCHIVE_MAGIC "!<thin>\n"

/* `name` must live as long as `contents`. */
rein_status rn_fatbins_read(rn_span bytes, const char *name, rn_contents *contents);
rein_status rn_host_object_read(rn_span bytes, const char *name, rn_contents *contents);
rein_status rn_archive_read(rn_span bytes, const char *name, rn_contents *contents);

/* A copy of PTX or a cubin, decompressed. PTX comes out clean. */
rein_status rn_code_unpack(const rn_code *code, const char *name, rn_bytes *bytes);

/* The size that a fatbin's header gives, for one that comes with no other. */
size_t rn_fatbin_stated_size(const char *fatbin);

rein_status rn_fail_unpacked_size(const char *name, uint64_t size);

#endif
