/* Linking with the driver's own linker, which is also how the CPU device links. */
#ifndef RN_COMPILE_LINK_DRIVER_LINK_H
#define RN_COMPILE_LINK_DRIVER_LINK_H

#include "compile/link/state.h"

/* Whether rn_driver_link() would compile the PTX inputs on several threads. */
bool rn_driver_links_in_parallel(const rn_build *build);

rein_status rn_driver_link(rn_build *build, rn_product *product);

#endif
