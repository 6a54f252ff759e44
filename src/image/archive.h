/* Device libraries: `ar` archives of host objects, cubins or fatbins. */
#ifndef RN_IMAGE_ARCHIVE_H
#define RN_IMAGE_ARCHIVE_H

#include "image/code_list.h"

#define RN_ARCHIVE_MAGIC "!<arch>\n"
#define RN_THIN_ARCHIVE_MAGIC "!<thin>\n"

/* Checks bounds and adds the bundles of each member. `name` must live as long as `contents`. */
rein_status rn_archive_read(rn_span bytes, const char *name, rn_contents *contents);

#endif
