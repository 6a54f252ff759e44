/* How NVIDIA's installations are laid out on this system. */
#ifndef RN_TOOLKIT_LAYOUT_H
#define RN_TOOLKIT_LAYOUT_H

#include "toolkit/toolkit.h"

/* The root of an installation may be `below` each item of `variable` that ends in `text`, less that
 * ending; or, with no variable, `below` the folder `text`. */
typedef struct rn_toolkit_place {
  const char *variable, *text, *below;
} rn_toolkit_place;

extern const struct rn_toolkit_layout {
  const char *absent; /* why this system can have none, or NULL */

  /* A shared library's name has its major version, times the scale, between these. A tool that
   * rein cannot use here has none. */
  struct {
    const char *start, *end;
  } files[RN_TOOL_COUNT];
  int version_scale;

  /* The lists end with a zero. There are no program folders where nvcc cannot be started. */
  const rn_toolkit_place *places;
  const char *const *library_folders, *const *program_folders; /* below a root */
  const char *loader_cache;                                    /* or NULL */
} rn_toolkit_layout;

#endif
