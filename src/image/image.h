/* Turning whatever a user has into something that a driver can load safely. */
#ifndef RN_IMAGE_IMAGE_H
#define RN_IMAGE_IMAGE_H

#include "base/alloc.h"
#include "base/macros.h"
#include "ptx/interface.h"

#define RN_IMAGE_SIZE_LIMIT (2 * RN_GIB)

/* What the device that will load the image can take. */
typedef struct rn_image_consumer {
  bool runs_machine_code;
  int target;      /* 90 for sm_90 */
  int ptx_version; /* the highest, as 10 * major + minor */
} rn_image_consumer;

typedef struct rn_loadable {
  rn_bytes bytes; /* for cuModuleLoadDataEx: clean PTX text, or a checked binary */
  bool is_ptx;
  rn_interface interface; /* as much as the image tells, with PTX's types where it has PTX */
} rn_loadable;

/* Recognises `data` by content, checks its bounds and copies it: text is cleaned, and PTX is
 * unpacked for a consumer that runs no machine code. Errors speak of it as `name`. */
rein_status rn_loadable_prepare(const void *data, size_t size, const char *name,
                                const rn_image_consumer *consumer, rn_loadable *loadable);
void rn_loadable_free(rn_loadable *loadable);

#endif
