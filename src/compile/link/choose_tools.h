/* Choosing the NVRTC, nvJitLink and libcudadevrt of a build, so that they suit each other, the
 * target and the driver. A linker must be given nothing that is newer than itself: some refuse it,
 * and some link it without a word. */
#ifndef RN_COMPILE_LINK_CHOOSE_TOOLS_H
#define RN_COMPILE_LINK_CHOOSE_TOOLS_H

#include "compile/link/state.h"

rn_tool_criteria rn_build_nvcc_criteria(const rn_build *build);

/* Takes an NVRTC that some linker is as new as. If there is none, it sets `links_ptx`. */
rein_status rn_build_choose_nvrtc(rn_build *build);

/* Takes the first nvJitLink that suits the driver, if any. It goes into the cache's key, which is
 * needed before the link inputs are known. */
rein_status rn_build_look_for_nvjitlink(rn_build *build);

/* Replaces that with one that is new enough for the link inputs, and for `least_version`. */
rein_status rn_build_choose_nvjitlink(rn_build *build, int least_version);

/* Finds libcudadevrt. It may change the linker to one that is as new as the library. */
rein_status rn_build_choose_device_runtime(rn_build *build, rn_tool *library);

/* Whether to try nvJitLink before the driver's linker. */
bool rn_build_prefers_nvjitlink(const rn_build *build);

/* The CUDA version of the linker that is tried first, or 0 if it is not known. */
int rn_build_linker_version(const rn_build *build);

#endif
