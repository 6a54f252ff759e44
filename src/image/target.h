/* GPU architectures, and which code runs on which. */
#ifndef RN_IMAGE_TARGET_H
#define RN_IMAGE_TARGET_H

#include <rein/image.h>

#include "image/span.h"

/* What the device that will load an image can take. */
typedef struct rn_image_consumer {
  bool runs_machine_code;
  rein_target target;
  int ptx_version; /* the highest, as 10 * major + minor; 0 if it is not known */
} rn_image_consumer;

static inline int rn_target_number(rein_target target) {
  return target & (REIN_TARGET_SPECIFIC - 1);
}

/* "a", "f" or "". */
const char *rn_target_suffix(rein_target target);

/* For messages. RN_TARGET_NAME's string lasts to the end of the full expression. */
typedef struct rn_target_text {
  char text[16];
} rn_target_text;
rn_target_text rn_target_format(rein_target target);
#define RN_TARGET_NAME(target) (rn_target_format(target).text)

bool rn_target_valid(rein_target target);

/* 0 unless the whole of `name` is a target. */
rein_target rn_target_read(rn_span name);

/* Whether code of this kind, made for `code`, can serve a GPU of architecture `device`. */
bool rn_target_serves(rein_image_kind kind, rein_target code, rein_target device);

#endif
