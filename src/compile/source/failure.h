/* What the log of a compilation that failed says, and what to tell the user of it. Each function
 * reads the failure that the thread has just recorded. */
#ifndef RN_COMPILE_SOURCE_FAILURE_H
#define RN_COMPILE_SOURCE_FAILURE_H

#include "compile/source/includes.h"

typedef enum rn_failure {
  RN_FAILURE_FINAL,      /* no other way of reading the source would help */
  RN_FAILURE_IN_SOURCE,  /* an ordinary error, which may be for want of a name or from a clash */
  RN_FAILURE_WANTS_LINK, /* it would go away if the code were relocatable, and then linked */
  RN_FAILURE_HOST_CODE,  /* a host function or variable, or a header of the host's */
  RN_FAILURE_MISSING_HEADER, /* any other header */
  RN_FAILURE_OPTION,
} rn_failure;

rn_failure rn_failure_kind(void);

size_t rn_failure_error_count(void);

/* Rewords the failure with the place and the remedy. `nvrtc` is NULL unless NVRTC failed. */
void rn_failure_explain(const rn_includes *includes, const rn_tool *nvrtc);

#endif
