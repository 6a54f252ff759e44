/* The step of a build that turns CUDA C into code. */
#ifndef RN_COMPILE_SOURCES_H
#define RN_COMPILE_SOURCES_H

#include "compile/link/state.h"

/* Finds NVRTC and the headers that each source includes, which the cache's keys depend on. */
rein_status rn_build_trace_sources(rn_build *build);

/* Sets `*finished` if there is one source, and its code needs no link. */
rein_status rn_build_compile_sources(rn_build *build, bool *finished);

/* Whether the sources were compiled in dialects whose int64_t differ. If so, the next compilation
 * starts from the later one, so that their symbols agree. */
bool rn_build_unify_dialects(rn_build *build);

/* Gives a new image what the inputs know beyond the product: C types, names and the compiler. */
rein_status rn_build_describe_image(const rn_build *build, const rn_product *product,
                                    rn_image *image);

#endif
