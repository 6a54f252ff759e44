/* Writing a fatbin, as the driver and cuobjdump read one. */
#ifndef RN_IMAGE_FATBIN_WRITER_H
#define RN_IMAGE_FATBIN_WRITER_H

#include "base/text.h"
#include "image/code_list.h"

/* Appends the entry for PTX or a cubin that is not packed, and has a NUL after it. */
rein_status rn_fatbin_write_entry(const rn_code *code, rn_text *entries);

/* A fatbin of those entries. */
rein_status rn_fatbin_write(const rn_text *entries, rn_bytes *fatbin);

#endif
