/* Recognising an image of any kind, and listing the code in it without unpacking that. */
#ifndef RN_IMAGE_CONTENTS_H
#define RN_IMAGE_CONTENTS_H

#include "image/code_list.h"

/* "a cubin", and so on. */
const char *rn_image_kind_description(rein_image_kind kind);

/* Recognises `data`, copies it, cleaning text, and checks its bounds. Text that could be anything
 * is taken for `assumed`, unless that is REIN_IMAGE_NONE. Free `contents`, on failure too. */
rein_status rn_contents_copy(rn_span data, const char *name, rein_image_kind assumed,
                             rn_contents *contents);

/* The same for a compiler's output, whose bytes it takes over. */
rein_status rn_contents_adopt(rn_bytes *bytes, const char *name, rn_contents *contents);

rein_status rn_contents_read_file(const char *path, rn_contents *contents);
void rn_contents_free(rn_contents *contents);

bool rn_contents_have_ptx(const rn_contents *contents);

rein_status rn_contents_check_size(rn_span data, const char *name);

/* The failure for source that was given where compiled code belongs. */
rein_status rn_fail_source(const char *name);

#endif
