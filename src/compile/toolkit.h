/* Finding NVIDIA's compiler libraries and their files, in toolkit, pip and conda layouts. */
#ifndef RN_COMPILE_TOOLKIT_H
#define RN_COMPILE_TOOLKIT_H

#include <limits.h>

#include "base/text.h"
#include "compile/key.h"

typedef enum rn_tool_kind { RN_TOOL_NVRTC, RN_TOOL_NVJITLINK, RN_TOOL_DEVICE_RUNTIME } rn_tool_kind;

/* A file that has been found but not opened: a cache hit never pays for loading it. */
typedef struct rn_tool {
  char path[PATH_MAX]; /* "" if it was not found */
  int major;           /* of a shared library */
  rn_key identity;     /* changes when the file does */
} rn_tool;

/* `driver_version`, unless 0, rules out versions whose output that driver cannot load. The files
 * around `beside`, which may be NULL, are tried first. A miss is REIN_ERROR_NO_COMPILER, and says
 * where it looked and what to install. */
rein_status rn_tool_find(rn_tool_kind kind, int driver_version, const rn_tool *beside,
                         rn_tool *tool);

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
