/* Linking with nvJitLink, which needs no device. */
#ifndef RN_COMPILE_LINK_NVJITLINK_H
#define RN_COMPILE_LINK_NVJITLINK_H

#include "compile/link/state.h"

/* If the link inputs are all LTO IR, this optimises them into one input of PTX. */
rein_status rn_nvjitlink_optimize(rn_build *build, rn_product *product);

/* It fails with REIN_ERROR_NOT_SUPPORTED, _UNSUPPORTED_PTX_VERSION or _NO_COMPILER where the
 * driver's linker might succeed. */
rein_status rn_nvjitlink_link(rn_build *build, rn_product *product);

#endif
