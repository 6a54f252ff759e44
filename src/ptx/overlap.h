/* Rewriting PTX so that a kernel may start while the one before it is still running. Each kernel
 * first lets the next one start, and then waits until the one before it has finished. */
#ifndef RN_PTX_OVERLAP_H
#define RN_PTX_OVERLAP_H

#include "base/alloc.h"
#include "ptx/interface.h"
#include "ptx/lexer.h"

/* The oldest GPU that can start a kernel early. */
#define RN_OVERLAP_TARGET 90

/* Why the module must stay as it is, to follow "because", or NULL. */
const char *rn_ptx_overlap_obstacle(rn_ptx_source source, const rn_interface *interface);

/* Gives the rewritten text, with its lines where they were. Kernels that wait already are left
 * alone. So are those among `rivals`, which may be NULL: the symbols of a link's inputs that are
 * not rewritten, whose kernel of that name the linker may choose instead. */
rein_status rn_ptx_overlap_starts(rn_ptx_source source, const rn_interface *interface,
                                  const rn_interface *rivals, rn_bytes *rewritten);

/* Whether the kernel was rewritten so. A variable beside it says that, in machine code too. */
bool rn_kernel_overlaps_start(const rn_interface *interface, const char *kernel);

#endif
