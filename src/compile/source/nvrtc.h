/* One run of NVRTC, in this process. */
#ifndef RN_COMPILE_SOURCE_NVRTC_H
#define RN_COMPILE_SOURCE_NVRTC_H

#include "compile/source/request.h"

/* A precompiled header to make or to use. NVRTC takes one only from its own process, and checks
 * neither its headers nor their contents: that is the caller's job. */
typedef struct rn_pch {
  const char *path;
  bool is_new;
  size_t prefix_size; /* of the source, as rn_header_prefix() gives it */
  rn_text *log;       /* the headers' warnings, which are given again at each use */
  bool is_suspect;    /* set if the run must be repeated without it */
} rn_pch;

/* Fills the empty `product`, which the caller frees, on failure too. `pch` may be NULL. */
rein_status rn_nvrtc_compile(const rn_tool *tool, const rn_request *request, rn_pch *pch,
                             rn_product *product);

#endif
