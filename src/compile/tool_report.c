/* Telling a user which of NVIDIA's files rein would use. */
#include <rein/toolkit.h>

#include "base/error.h"
#include "base/library.h"
#include "base/process.h"
#include "object/object.h"
#include "runtime/device/device.h"
#include "toolkit/helper.h"
#include "toolkit/tool_version.h"

static int driver_version_if_any(void) {
  RN_DIVERTED(attempt);
  const rn_driver *driver;
  return rn_driver_load(&driver) == REIN_OK ? driver->capabilities.driver_version : 0;
}

static rein_status find_driver(rn_tool *found, int32_t *version) {
  const rn_driver *driver;
  REIN_TRY(rn_driver_load(&driver));
  rn_format(found->path, sizeof found->path, "%s",
            rn_library_path((rn_symbol_address)driver->cuInit));
  *version = driver->capabilities.driver_version;
  return REIN_OK;
}

/* nvJitLink tells its version only from 12.3 on. */
static rein_status find_library(rn_tool_kind kind, const char *query, rn_tool *found,
                                int32_t *version) {
  REIN_TRY(rn_tool_find(kind, driver_version_if_any(), NULL, found));
  RN_AT_EXIT(rn_text_free) rn_text reason = {0};
  void *library = rn_library_open(found->path, &reason);
  if (!library)
    return RN_FAIL(REIN_ERROR_NO_COMPILER, "cannot open \"%s\": %s; reinstall it", found->path,
                   rn_text_string(&reason));
  int (*ask)(int *, int *) = (int (*)(int *, int *))rn_library_symbol(library, query);
  int major = found->major, minor = 0;
  if (ask) ask(&major, &minor);
  *version = 1000 * major + 10 * minor;
  return REIN_OK;
}

static rein_status find_headers(rn_tool *found) {
  rn_tool nvrtc;
  RN_AT_EXIT(rn_header_folders_free) rn_header_folders folders = {0};
  REIN_TRY(rn_tool_find(RN_TOOL_NVRTC, driver_version_if_any(), NULL, &nvrtc));
  REIN_TRY(rn_header_folders_find(&nvrtc, &folders));
  rn_format(found->path, sizeof found->path, "%s", rn_text_string(&folders.list));
  if (*found->path) return REIN_OK;
  rn_error_set(REIN_ERROR_NO_COMPILER, "kernels cannot include headers such as cuda_fp16.h");
  rn_error_append_header_help(&nvrtc, &folders);
  return REIN_ERROR_NO_COMPILER;
}

static rein_status find_device_runtime(rn_tool *found) {
  rn_tool linker;
  rn_tool_criteria criteria = {.most_version = driver_version_if_any(), .beside = &linker};
  {
    RN_DIVERTED(attempt);
    if (rn_tool_find(RN_TOOL_NVJITLINK, criteria.most_version, NULL, &linker) == REIN_OK)
      criteria.most_version = rn_tool_version(RN_TOOL_NVJITLINK, &linker);
  }
  return rn_tool_choose(RN_TOOL_DEVICE_RUNTIME, &criteria, found);
}

static rein_status find(rein_tool tool, rn_tool *found, int32_t *version) {
  switch (tool) {
  case REIN_TOOL_DRIVER: return find_driver(found, version);
  case REIN_TOOL_NVRTC: return find_library(RN_TOOL_NVRTC, "nvrtcVersion", found, version);
  case REIN_TOOL_NVJITLINK:
    return find_library(RN_TOOL_NVJITLINK, "nvJitLinkVersion", found, version);
  case REIN_TOOL_HEADERS: return find_headers(found);
  case REIN_TOOL_DEVICE_RUNTIME: return find_device_runtime(found);
  case REIN_TOOL_NVCC:
    REIN_TRY(rn_tool_find(RN_TOOL_NVCC, driver_version_if_any(), NULL, found));
    *version = rn_tool_version(RN_TOOL_NVCC, found);
    return REIN_OK;
  case REIN_TOOL_COMPILE_WORKER: return rn_helper_find(found->path);
  default: return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%d is not a REIN_TOOL_* constant", tool);
  }
}

rein_status rein_tool_find(rein_tool tool, int32_t *version, char *path, size_t capacity,
                           size_t *length) {
  RN_SET(version, 0);
  REIN_TRY(rn_text_output("", path, capacity, length));
  REIN_TRY(rn_process_use());
  if (rn_in_callback) return rn_fail_in_callback();
  rn_tool found;
  int32_t number = 0;
  REIN_TRY(find(tool, &found, &number));
  RN_SET(version, number);
  return rn_text_output(found.path, path, capacity, length);
}
