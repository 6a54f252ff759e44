/* The symbols of a link: merging interfaces, carrying over the parameter types that machine code
 * forgets, and spotting calls into the device runtime. */
#ifndef RN_IMAGE_SYMBOLS_H
#define RN_IMAGE_SYMBOLS_H

#include "base/text.h"
#include "image/span.h"
#include "ptx/interface.h"

/* Adds `from`'s symbols. Of two with one name, the stronger definition stays. */
rein_status rn_interface_merge(rn_interface *to, const rn_interface *from);

/* Appends a pair of strings for each kernel: its name, and a letter for each parameter's type. */
void rn_types_write(const rn_interface *interface, rn_text *types);

/* Applies those pairs to the kernels whose names and parameter counts match. */
void rn_types_apply(rn_interface *interface, const rn_text *types);

/* Copies the types, and what else `from` knows of its sources. */
rein_status rn_types_copy(rn_interface *to, const rn_interface *from);

/* The first such function that `interface` needs, or NULL. */
const char *rn_device_runtime_call(const rn_interface *interface);

#endif
