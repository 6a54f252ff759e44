/* What a cubin says about itself, in the ELF dialects of CUDA 12 and 13. */
#ifndef RN_IMAGE_CUBIN_H
#define RN_IMAGE_CUBIN_H

#include "image/code_list.h"
#include "image/elf.h"
#include "ptx/interface.h"

/* Checks its bounds and adds it as a bundle of one code. */
rein_status rn_cubin_read(rn_span bytes, const char *name, rn_contents *contents);

/* Whether `bytes` are a cubin made for a link. Linkers silently drop any other. */
bool rn_cubin_is_relocatable(rn_span bytes);

/* Checks the cubin and reads its symbols. The caller frees `interface`, on failure too. */
rein_status rn_cubin_scan(rn_span bytes, const char *name, rn_interface *interface);

/* The oldest CUDA that can have made it, as 1000 * major + 10 * minor, or 0 for any. */
int rn_cubin_least_version(rn_span bytes, rein_target target);

#endif
