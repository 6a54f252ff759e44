/** @file
 * Which of NVIDIA's files rein would use. docs/compiling.md says where it looks.
 */
#ifndef REIN_TOOLKIT_H
#define REIN_TOOLKIT_H

#include "error.h"

typedef int32_t rein_tool;
enum {
  REIN_TOOL_DRIVER = 1,
  REIN_TOOL_NVRTC = 2,
  REIN_TOOL_NVJITLINK = 3,
  REIN_TOOL_HEADERS = 4,        /**< The folder of CUDA's headers that goes with NVRTC. */
  REIN_TOOL_DEVICE_RUNTIME = 5, /**< libcudadevrt, for kernels that launch kernels. */
  REIN_TOOL_NVCC = 6,
  REIN_TOOL_COMPILE_WORKER = 7, /**< rein's own program, in which NVRTC runs. */
};

/** The tool's path, and optionally its CUDA version as 1000 * major + 10 * minor, or 0 for one that
 * has none. A compiler is one that suits the driver, if there is a driver. Blocks to search for a
 * library and open it. A miss says where rein looked and what to install: it is
 * REIN_ERROR_NO_COMPILER, or for the driver one of the statuses of device.h.
 */
REIN_CHECKED rein_status rein_tool_find(rein_tool tool, int32_t *version, char *path,
                                        size_t capacity, size_t *length);

#endif
