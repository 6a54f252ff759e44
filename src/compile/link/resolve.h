/* The step of a build that decides what is linked. rein resolves symbols itself because NVIDIA's
 * linkers let a duplicate pass, drop finished machine code in silence, and name the wrong input in
 * their errors. */
#ifndef RN_COMPILE_LINK_RESOLVE_H
#define RN_COMPILE_LINK_RESOLVE_H

#include "compile/link/state.h"

/* Makes the link inputs: unpacks the user's inputs, picks the library members that are needed, and
 * refuses duplicate symbols. */
rein_status rn_build_resolve(rn_build *build);

/* Takes over `unit` on success. `input` is its origin. */
rein_status rn_link_add_input(rn_build *build, rn_unit *unit, size_t input);

/* Adds libcudadevrt if the code calls it, or might. */
rein_status rn_build_add_device_runtime(rn_build *build);

/* Lowers the .version of the PTX that this build compiled to what the linker reads. */
void rn_build_lower_own_ptx(rn_build *build);

/* Records why the inputs did not link, from the linker's log, and returns the status. */
rein_status rn_link_fail(const rn_build *build, rein_status reported, rn_span log);

#endif
