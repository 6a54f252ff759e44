/* Finding the PTX in an image, since PTX is all that the device runs. These record their failures
 * with RN_FAIL, so they are called between rn_sw_jit_begin() and rn_sw_jit_end(). */
#ifndef RN_CPU_DRIVER_IMAGE_H
#define RN_CPU_DRIVER_IMAGE_H

#include "cpu/ir/program.h"
#include "image/unit.h"

/* What a caller asked to load: an image in memory, or else the file at `path`. */
typedef struct rn_sw_image {
  const void *data;
  const char *path;
  rn_cpu_program *original; /* optional: a load of the same, whose managed variables are shared */
} rn_sw_image;

/* Gives the image's PTX as a string: the image itself, or text that `unpacked` then owns. The
 * caller frees `unpacked`, on failure too. */
rein_status rn_sw_image_ptx(rn_sw_image image, rn_unit *unpacked, const char **text);

/* Recognises an image of any kind. `size` and `name` are for one in memory. The caller frees
 * `contents`, on failure too. */
rein_status rn_sw_image_open(rn_sw_image image, size_t size, const char *name,
                             rn_contents *contents);

/* The PTX of one compilation in a fatbin, an object or an archive. */
rein_status rn_sw_bundle_ptx(const rn_contents *contents, size_t bundle, rn_unit *unit);

/* The number in the `.target sm_NN` of PTX that has loaded. */
int rn_sw_ptx_target(const char *text);

#endif
