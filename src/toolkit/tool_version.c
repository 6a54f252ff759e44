#include "toolkit/tool_version.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file_system.h"
#include "base/path.h"
#include "base/program.h"
#include "driver/driver.h"
#include "image/contents.h"

/* A library's exported names come first in its file. */
#define EXPORTS_SIZE (64 * RN_KIB)

rein_status rn_nvcc_ask(const char *path, const char *option, rn_text *answer) {
  const rn_program_desc desc = {(const char *[]){path, option, NULL}, "/", .captures_output = true};
  RN_AT_EXIT(rn_program_close) rn_program nvcc = RN_PROGRAM_INIT;
  REIN_TRY(rn_program_start(&desc, &nvcc));
  rn_channel_drain(nvcc.channel, RN_MIB, answer);
  return answer->failed ? rn_fail_memory() : REIN_OK;
}

static int nvcc_version(const char *path) {
  static const char lead[] = "release ";
  RN_AT_EXIT(rn_text_free) rn_text answer = {0};
  RN_DIVERTED(attempt);
  const char *release = rn_nvcc_ask(path, "--version", &answer) == REIN_OK
                            ? strstr(rn_text_string(&answer), lead)
                            : NULL;
  char *end = NULL;
  long major = release ? strtol(release + strlen(lead), &end, 10) : 0;
  return major > 0 && major < 100 && *end == '.'
             ? (int)(1000 * major + 10 * (strtol(end + 1, NULL, 10) % 100))
             : 0;
}

/* `text` starts with the minor version. */
static int later_of(int version, int major, const char *text) {
  long minor = strtol(text, NULL, 10);
  return *text >= '0' && *text <= '9' && minor < 100
             ? RN_MAX(version, 1000 * major + 10 * (int)minor)
             : version;
}

/* pip leaves the minor version out of NVRTC's own name, but its builtins have it. */
static int nvrtc_version(const rn_tool *tool) {
  char path[PATH_MAX], lead[64], pattern[72];
  if (!rn_path_resolve(tool->path, path)) return 0;
  rn_format(lead, sizeof lead, ".so.%d.", tool->major);
  const char *own = strstr(rn_path_name(path), lead);
  if (own) return later_of(0, tool->major, own + strlen(lead));
  RN_AT_EXIT(rn_text_free) rn_text found = {0};
  path[rn_path_folder_size(path) - 1] = '\0';
  rn_format(pattern, sizeof pattern, "/libnvrtc-builtins%s*", lead);
  rn_path_expand(path, pattern, &found);
  int version = 0;
  for (size_t at = 0; at < found.size; at += strlen(found.data + at) + 1)
    version =
        later_of(version, tool->major, strstr(rn_path_name(found.data + at), lead) + strlen(lead));
  return version;
}

/* nvJitLink exports each function once for every minor version up to its own. */
static int nvjitlink_version(const rn_tool *tool) {
  char lead[32], *start = rn_alloc(EXPORTS_SIZE + 1);
  int file = rn_file_open(tool->path, RN_OPEN_READ, 0), version = 0;
  ssize_t size = start && file >= 0 ? read(file, start, EXPORTS_SIZE) : 0;
  rn_format(lead, sizeof lead, "__nvJitLinkCreate_%d_", tool->major);
  for (ssize_t at = 0; at < size; at += (ssize_t)strlen(start + at) + 1)
    if (strncmp(start + at, lead, strlen(lead)) == 0)
      version = later_of(version, tool->major, start + at + strlen(lead));
  if (file >= 0) close(file);
  rn_free(start);
  return version;
}

static int device_runtime_version(const rn_tool *tool) {
  RN_DIVERTED(attempt);
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  int ptx_version = 0;
  if (rn_contents_read_file(tool->path, &contents) != REIN_OK) return 0;
  for (size_t i = 0; i < contents.code_count; i++)
    ptx_version = RN_MAX(ptx_version, contents.codes[i].ptx_version);
  return ptx_version ? RN_MAX(rn_version_for_ptx(ptx_version), RN_OLDEST_DRIVER) : 0;
}

int rn_tool_version(rn_tool_kind kind, const rn_tool *tool) {
  if (!*tool->path) return 0;
  switch (kind) {
  case RN_TOOL_NVRTC: return nvrtc_version(tool);
  case RN_TOOL_NVJITLINK: return nvjitlink_version(tool);
  case RN_TOOL_DEVICE_RUNTIME: return device_runtime_version(tool);
  case RN_TOOL_NVCC: return nvcc_version(tool->path);
  default: return 0;
  }
}

int rn_version_for_ptx(int ptx_version) {
  if (ptx_version <= rn_highest_ptx(RN_OLDEST_DRIVER)) return 0;
  int version = 1000 * (ptx_version / 10 + 4) + 10 * (ptx_version % 10);
  return rn_highest_ptx(version) < ptx_version ? version + 10 : version;
}

static const struct {
  int lowest, highest; /* targets */
  int first, last;     /* versions; a last of 0 is yet to come */
} lifetimes[] = {{50, 72, 12000, 12990}, {88, 88, 13000, 0},       {75, 90, 12000, 0},
                 {100, 100, 12080, 0},   {101, 101, 12080, 12990}, {103, 103, 12090, 0},
                 {110, 110, 13000, 0},   {120, 120, 12080, 0},     {121, 121, 12090, 0}};
#define FIRST_WITH_FAMILIES 12090

bool rn_version_knows_target(int version, rein_target target) {
  int number = rn_target_number(target);
  if (version && version < FIRST_WITH_FAMILIES && target & REIN_TARGET_FAMILY) return false;
  for (size_t i = 0; version && i < RN_COUNT(lifetimes); i++)
    if (lifetimes[i].lowest <= number && number <= lifetimes[i].highest)
      return lifetimes[i].first <= version && (!lifetimes[i].last || version <= lifetimes[i].last);
  return true;
}

bool rn_target_is_common(rein_target target) {
  return rn_version_knows_target(12000, target) && rn_version_knows_target(13000, target);
}
