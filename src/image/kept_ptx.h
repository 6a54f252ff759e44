/* The PTX that a cubin keeps for debuggers, if it was built with -lineinfo or -G. */
#ifndef RN_IMAGE_KEPT_PTX_H
#define RN_IMAGE_KEPT_PTX_H

#include "image/span.h"

/* Gives it as one module, or leaves `ptx` empty if there is none. The caller frees `ptx`. */
rein_status rn_cubin_kept_ptx(rn_span cubin, const char *name, rn_bytes *ptx);

#endif
