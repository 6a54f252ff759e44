/* The last step of a build: linking, with nvJitLink or with the driver's linker. */
#ifndef RN_COMPILE_LINK_LINK_H
#define RN_COMPILE_LINK_LINK_H

#include "compile/link/state.h"

/* Links the inputs that rn_build_resolve() has made. */
rein_status rn_build_link(rn_build *build, rn_product *product);

#endif
