/* Following a source's #include lines, since NVRTC does not say what it read. */
#ifndef RN_COMPILE_INCLUDES_H
#define RN_COMPILE_INCLUDES_H

#include "compile/input.h"
#include "compile/toolkit.h"

/* Zero is empty. */
typedef struct rn_includes {
  rn_key key;         /* of the source, its options and every header that it might read */
  bool untraceable;   /* the key may miss something, so nothing must be cached under it */
  rn_headers headers; /* the input's own, cleaned copies of files, and stand-ins for libc's */
  rn_strings folders; /* of those files, whose neighbours must still be found */
} rn_includes;

/* Conditions are ignored and every folder is tried, so it finds more than NVRTC reads, never less.
 * The caller frees `includes`, on failure too. */
rein_status rn_includes_trace(const rn_input *source, const rn_header_folders *cuda,
                              rn_includes *includes);
void rn_includes_free(rn_includes *includes);

/* A substitute for a header of the C library, which NVRTC lacks, or NULL. */
const char *rn_stand_in_header(const char *name);

#endif
