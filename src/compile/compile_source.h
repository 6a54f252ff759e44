/* One source to code, by the first dialect that takes it. */
#ifndef RN_COMPILE_COMPILE_SOURCE_H
#define RN_COMPILE_COMPILE_SOURCE_H

#include "compile/source/request.h"

typedef struct rn_source_job {
  rn_includes *includes; /* of the source; a dialect may add to them */
  rn_code_form form;
  const rn_tool *nvrtc; /* unused if the first dialect is nvcc */
  const rn_tool_criteria *nvcc_criteria;
  rn_dialect first;   /* the ones before it are not tried */
  size_t batch_size;  /* how many sources are being compiled together */
  bool implies_lines; /* nobody asked for `line_info`, so it must not depend on the folder */
} rn_source_job;

/* Fills the empty `product`, which the caller frees, on failure too. Its dependencies say whether
 * it may be cached. */
rein_status rn_source_compile(const rn_source_job *job, rn_product *product);

#endif
