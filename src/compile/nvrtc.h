/* One run of NVRTC. */
#ifndef RN_COMPILE_NVRTC_H
#define RN_COMPILE_NVRTC_H

#include "compile/includes.h"
#include "compile/product.h"

typedef struct rn_nvrtc_job {
  const rn_tool *tool;
  const rn_header_folders *cuda_headers;
  const rn_input *source;
  const rn_includes *includes;
  const rein_jit_desc *jit;
  rein_image_kind output; /* PTX, cubin or LTO IR; always PTX for a target newer than NVRTC */
  bool relocatable;
} rn_nvrtc_job;

/* Fills the empty `product`, which the caller frees, on failure too. */
rein_status rn_nvrtc_compile(const rn_nvrtc_job *job, rn_product *product);

/* Whether the failure just recorded would go away if the code were relocatable and then linked. */
bool rn_nvrtc_failure_wants_link(void);

#endif
