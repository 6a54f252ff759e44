/* The headers that rein supplies because NVRTC has no C or C++ library. They are the files of
 * src/compile/stand_ins, whose README says how they are laid out. */
#ifndef RN_COMPILE_SOURCE_STAND_INS_H
#define RN_COMPILE_SOURCE_STAND_INS_H

#include "base/key.h"

typedef struct rn_stand_in {
  const char *path; /* below that folder */
  const char *text;
} rn_stand_in;

/* Written by the build. The last has no path. */
extern const rn_stand_in rn_stand_ins[];

/* The file at `folder` and then `name`, or NULL. */
const rn_stand_in *rn_stand_in_at(const char *folder, const char *name);

/* The one for a header of the C library, as <math.h> or as <cmath>, or NULL. */
const rn_stand_in *rn_stand_in_for_c(const char *name);

/* A digest of them all. */
rn_key rn_stand_ins_key(void);

#endif
