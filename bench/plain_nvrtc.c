#include "plain_nvrtc.h"

#include <stdio.h>

#include "runtime/device/backend.h"

bool bench_has_nvrtc(void) {
  rn_tool nvrtc;
  if (rn_tool_find(RN_TOOL_NVRTC, 0, NULL, &nvrtc) == REIN_OK) return true;
  fprintf(stderr, "rein-bench: skipping rows that compile: %s\n", rein_last_error()->message);
  return false;
}

void bench_nvrtc_find(const bench *on, bench_nvrtc *nvrtc) {
  const rn_capabilities *can = &on->driver->capabilities;
  RN_AT_EXIT(rn_header_folders_free) rn_header_folders folders = {0};
  rn_device *device;
  *nvrtc = (bench_nvrtc){0};
  BENCH_OK(rn_device_get(on->device, &device));
  BENCH_OK(rn_tool_find(RN_TOOL_NVRTC, can->runs_machine_code ? can->driver_version : 0, NULL,
                        &nvrtc->tool));
  BENCH_OK(rn_header_folders_find(&nvrtc->tool, &folders));
  rn_strings_add(&nvrtc->options, "-arch=%s_%d", can->runs_machine_code ? "sm" : "compute",
                 device->target);
  for (size_t at = 0; at < folders.list.size; at += strlen(folders.list.data + at) + 1)
    rn_strings_add(&nvrtc->options, "-I%s", folders.list.data + at);
}

void bench_nvrtc_open(const bench *on, bench_nvrtc *nvrtc) {
  const rn_tool *tool = &nvrtc->tool;
  rn_text reason = {0};
  int (*version)(int *major, int *minor), major, minor;
  void *library = rn_library_open(tool->path, &reason);
  BENCH_CHECK(library != NULL);
  BENCH_OK(rn_tool_bind(library, tool, "nvrtcVersion", &version));
  BENCH_OK(rn_tool_bind(library, tool, "nvrtcCreateProgram", &nvrtc->create));
  BENCH_OK(rn_tool_bind(library, tool, "nvrtcCompileProgram", &nvrtc->compile));
  BENCH_OK(rn_tool_bind(library, tool, "nvrtcDestroyProgram", &nvrtc->destroy));
  BENCH_OK(rn_tool_bind_output(
      library, tool, on->driver->capabilities.runs_machine_code ? "nvrtcGetCUBIN" : "nvrtcGetPTX",
      "", &nvrtc->code));
  /* Its own cache would answer for it. */
  BENCH_CHECK(version(&major, &minor) == 0);
  if (major > 12 || minor >= 9) rn_strings_add(&nvrtc->options, "--no-cache");
}

rn_bytes bench_nvrtc_compile(const bench_nvrtc *nvrtc, const rein_source *source) {
  void *program;
  rn_bytes code;
  BENCH_CHECK(nvrtc->create(&program, source->text, source->name, 0, NULL, NULL) == 0);
  BENCH_CHECK(
      nvrtc->compile(program, (int)nvrtc->options.count, rn_strings_items(&nvrtc->options)) == 0);
  BENCH_OK(rn_tool_read(&nvrtc->code, program, &code));
  nvrtc->destroy(&program);
  return code;
}
