/* Building the same inputs for several targets, into one fatbin. */
#ifndef RN_COMPILE_TARGETS_H
#define RN_COMPILE_TARGETS_H

#include "compile/build.h"

/* As rein_linker_complete_fatbin() describes it. `jit` has been read. */
rein_status rn_build_fatbin(const rein_jit_desc *jit, const rn_input *inputs, size_t input_count,
                            const rein_target *targets, size_t target_count, rn_image **image);

#endif
