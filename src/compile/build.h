/* One build: compiling and linking its inputs into an image, each step through the cache. */
#ifndef RN_COMPILE_BUILD_H
#define RN_COMPILE_BUILD_H

#include "compile/link/state.h"

/* Borrows the inputs. `context` may be NULL; `jit` comes from rn_jit_read(). */
rein_status rn_build_image(rn_context *context, const rein_jit_desc *jit, const rn_input *inputs,
                           size_t count, rn_goal goal, rn_image **image);

#endif
