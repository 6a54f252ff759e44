/* Taking from a bundle the one form that suits a device. */
#ifndef RN_IMAGE_UNIT_H
#define RN_IMAGE_UNIT_H

#include "image/contents.h"
#include "ptx/interface.h"

/* Code that a driver or a linker can be given safely. Zero is empty. */
typedef struct rn_unit {
  const char *name;     /* borrowed */
  rein_image_kind kind; /* PTX, cubin or LTO IR, which stays inside its fatbin if it has one */
  rein_target target;
  int ptx_version;
  rn_bytes bytes;
  rn_interface interface; /* with the parameter types of any PTX that came with a cubin */
} rn_unit;

typedef struct rn_choice {
  rn_image_consumer consumer;
  bool prefer_ptx, prefer_lto;
  bool must_relocate; /* other code will be linked with it */
} rn_choice;

/* Fails with REIN_ERROR_NO_BINARY_FOR_GPU or _INVALID_PTX, and the remedy, if nothing suits. The
 * caller frees `unit`, on failure too. */
rein_status rn_unit_choose(const rn_contents *contents, size_t index, const rn_choice *choice,
                           rn_unit *unit);

/* The form that tells most about the bundle, whatever the device. */
rein_status rn_unit_inspect(const rn_contents *contents, size_t index, rn_unit *unit);

void rn_unit_free(rn_unit *unit);

/* Why its kernels cannot be made to overlap their starts, to follow "because", or NULL. */
const char *rn_unit_overlap_obstacle(const rn_unit *unit);

/* Applies rn_ptx_overlap_starts(), or logs a warning with the obstacle. No lock is held. */
rein_status rn_unit_overlap_starts(rn_unit *unit, const rn_interface *rivals);

/* Whether a driver can load `unit` only once it has been linked. */
bool rn_unit_needs_link(const rn_unit *unit);

/* Fails, with both versions and the remedy, if the unit is PTX newer than `highest`, which is the
 * most that `reader` ("the driver") takes. */
rein_status rn_unit_check_version(const rn_unit *unit, int highest, const char *reader);

#endif
