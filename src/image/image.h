/* The object behind rein_image. */
#ifndef RN_IMAGE_IMAGE_H
#define RN_IMAGE_IMAGE_H

#include <rein/image.h>

#include "base/string_list.h"
#include "image/contents.h"
#include "object/handle.h"
#include "ptx/interface.h"

/* Never changes once published. */
typedef struct rn_image {
  rn_object object;
  rn_contents contents;
  rn_interface interface;
  rn_text info_log, error_log;
  rein_compiler compiler;
  rn_strings headers; /* the user's files that its sources include */
} rn_image;

/* Takes over `contents`, on failure too, and reads its symbols. */
rein_status rn_image_create(rn_contents *contents, rn_image **image);

#endif
