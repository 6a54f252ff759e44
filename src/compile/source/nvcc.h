/* One source through nvcc, which compiles whatever a CUDA program may hold. */
#ifndef RN_COMPILE_SOURCE_NVCC_H
#define RN_COMPILE_SOURCE_NVCC_H

#include "compile/source/request.h"

/* Fills the empty `product`, and adds to `files` what the compiler read from disk. The caller frees
 * both, on failure too. */
rein_status rn_nvcc_compile(const rn_tool *nvcc, const rn_request *request, rn_product *product,
                            rn_strings *files);

#endif
