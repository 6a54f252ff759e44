/* Finding NVIDIA's compilers, their files and CUPTI, in toolkit, pip and conda layouts. */
#ifndef RN_TOOLKIT_TOOLKIT_H
#define RN_TOOLKIT_TOOLKIT_H

#include <limits.h>

#include <rein/image.h>

#include "base/key.h"
#include "base/text.h"
#include "image/span.h"

typedef enum rn_tool_kind {
  RN_TOOL_NVRTC,
  RN_TOOL_NVJITLINK,
  RN_TOOL_DEVICE_RUNTIME,
  RN_TOOL_NVCC,
  RN_TOOL_CUPTI,
  RN_TOOL_COUNT
} rn_tool_kind;

/* A file that has been found but not opened: a cache hit never pays for loading it. */
typedef struct rn_tool {
  char path[PATH_MAX]; /* "" if it was not found */
  int major;           /* of a shared library */
  rn_key identity;     /* changes when the file does */
} rn_tool;

/* What a tool should be; a field of zero asks for nothing. Only the driver's version rules a file
 * out, and the rest are preferences. */
typedef struct rn_tool_criteria {
  int driver_version; /* a driver cannot load the output of a later major version */
  rein_target target;
  int least_version, most_version;
  const rn_tool *beside; /* the files around it are tried first */
} rn_tool_criteria;

/* Finds the first file that meets all the criteria, or else the one that comes closest. A miss
 * is REIN_ERROR_NO_COMPILER, and says where it looked and what to install. */
rein_status rn_tool_choose(rn_tool_kind kind, const rn_tool_criteria *criteria, rn_tool *tool);

static inline rein_status rn_tool_find(rn_tool_kind kind, int driver_version, const rn_tool *beside,
                                       rn_tool *tool) {
  rn_tool_criteria criteria = {.driver_version = driver_version, .beside = beside};
  return rn_tool_choose(kind, &criteria, tool);
}

/* Adds the path, size and time of the file that `path` leads to. False if it is no regular file. */
bool rn_tool_add_identity(const char *path, rn_key *identity);

/* The folders of CUDA's headers that were installed with `nvrtc`. */
typedef struct rn_header_folders {
  rn_text list; /* each with its NUL */
  rn_text tried;
} rn_header_folders;
rein_status rn_header_folders_find(const rn_tool *nvrtc, rn_header_folders *folders);
void rn_header_folders_free(rn_header_folders *folders);

/* Adds to the failure just recorded how to get CUDA's headers. */
void rn_error_append_header_help(const rn_tool *nvrtc, const rn_header_folders *folders);

#endif
