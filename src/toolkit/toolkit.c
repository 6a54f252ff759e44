#include "toolkit/toolkit.h"

#include <stdlib.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/file_system.h"
#include "base/library.h"
#include "base/loader.h"
#include "base/path.h"
#include "toolkit/layout.h"
#include "toolkit/tool_version.h"

#define OVERRIDE "REIN_CUDA_PATH"
enum { OLDEST_MAJOR = 12, NEWEST_MAJOR = 13 };

static const struct {
  const char *title, *pip, *conda;
} tools[] = {
    [RN_TOOL_NVRTC] = {"NVRTC", "nvidia-cuda-nvrtc", "cuda-nvrtc"},
    [RN_TOOL_NVJITLINK] = {"nvJitLink", "nvidia-nvjitlink", "libnvjitlink"},
    [RN_TOOL_DEVICE_RUNTIME] = {"the device runtime", "nvidia-cuda-runtime", "cuda-cudart-static"},
    [RN_TOOL_NVCC] = {"nvcc", "nvidia-cuda-nvcc", "cuda-nvcc"},
    [RN_TOOL_CUPTI] = {"CUPTI", "nvidia-cuda-cupti", "cuda-cupti"},
};

/* Where headers lie, seen from the folder of NVRTC: beside it, in conda, in pip's packages for
 * CUDA 12, and in Debian or the bin/x64 of Windows. */
static const char *const header_folders[] = {"/../include",
                                             "/../include/cccl",
                                             "/../targets/*/include",
                                             "/../targets/*/include/cccl",
                                             "/../../cuda_runtime/include",
                                             "/../../cuda_nvcc/include",
                                             "/../../cuda_cccl/include",
                                             "/../../include"};
static const char *const header_markers[] = {"cuda_runtime.h", "crt/host_defines.h",
                                             "cuda/std/cstdint"};

#define EACH_PATH(path, list)                                                                      \
  for (const char *path = (list).data; path && path < (list).data + (list).size;                   \
       path += strlen(path) + 1)

/* `root` is taken literally. False if memory ran out. */
static bool expand(rn_span root, const char *pattern, const char *file, rn_text *found) {
  char start[PATH_MAX], rest[PATH_MAX];
  rn_format(start, sizeof start, "%.*s", (int)root.size, root.data);
  rn_format(rest, sizeof rest, "%s/%s", pattern, file);
  rn_path_expand(start, rest, found);
  return !found->failed;
}

static rn_span folder_of(const char *path) {
  return (rn_span){path, (size_t)(rn_path_name(path) - 1 - path)};
}

typedef struct search {
  rn_tool_kind kind;
  const rn_tool_criteria *criteria;
  int newest_usable;
  rn_tool *tool;
  int mismatch; /* of `tool`, if there is one yet */
  rn_text tried, too_new;
  bool out_of_memory;
} search;

static void search_free(search *self) {
  rn_text_free(&self->tried);
  rn_text_free(&self->too_new);
}

static bool has_version_in_name(rn_tool_kind kind) {
  return kind == RN_TOOL_NVRTC || kind == RN_TOOL_NVJITLINK || kind == RN_TOOL_CUPTI;
}

/* 0 for a file with no version in its name; -1 if `path` is not the file sought. */
static int major_of(const search *self, const char *path) {
  const char *name = rn_path_name(path), *wanted = rn_toolkit_layout.files[self->kind].start;
  if (!rn_span_starts(rn_span_of_string(name), wanted)) return -1;
  if (!has_version_in_name(self->kind)) return strcmp(name, wanted) == 0 ? 0 : -1;
  long major = strtol(name + strlen(wanted), NULL, 10) / rn_toolkit_layout.version_scale;
  return major >= OLDEST_MAJOR && major <= NEWEST_MAJOR ? (int)major : -1;
}

bool rn_tool_add_identity(const char *path, rn_key *identity) {
  rn_file_info about;
  char resolved[PATH_MAX];
  if (!rn_path_resolve(path, resolved) || !rn_file_describe(resolved, &about) || !about.is_regular)
    return false;
  rn_key_add_string(identity, resolved);
  rn_key_add_number(identity, about.size);
  rn_key_add_number(identity, about.modified_ns / RN_NS_PER_S);
  return true;
}

/* nvcc finds the rest of its toolkit from the path that it was started by, so a link to it will not
 * do. A link to a program of another name, such as ccache, must keep its own. */
static const char *path_to_start(const char *path, char resolved[PATH_MAX]) {
  return rn_path_resolve(path, resolved) && strcmp(rn_path_name(path), rn_path_name(resolved)) == 0
             ? resolved
             : path;
}

/* How far a file is from the criteria, or 0 if it meets them. Not knowing the target is worst. */
static int mismatch_of(const search *self, const rn_tool *tool) {
  enum { UNKNOWN_TARGET = 1 << 20 };
  const rn_tool_criteria *criteria = self->criteria;
  if (rn_target_is_common(criteria->target) && !criteria->least_version && !criteria->most_version)
    return 0;
  int version = rn_tool_version(self->kind, tool);
  if (!version && !tool->major) return 0;
  int mismatch =
      rn_version_knows_target(version ? version : 1000 * tool->major + 990, criteria->target)
          ? 0
          : UNKNOWN_TARGET;
  if (!version) return mismatch;
  if (version < criteria->least_version) mismatch += criteria->least_version - version;
  if (criteria->most_version && version > criteria->most_version)
    mismatch += version - criteria->most_version;
  return mismatch + (criteria->most_version && version / 1000 < criteria->most_version / 1000);
}

/* True if the search is over. A relative path would depend on the working directory, so it never
 * counts. */
static bool try_file(search *self, const char *path) {
  rn_tool found = {.major = rn_path_is_absolute(path) ? major_of(self, path) : -1};
  char resolved[PATH_MAX];
  if (found.major < 0 || !rn_tool_add_identity(path, &found.identity)) return false;
  rn_format(found.path, sizeof found.path, "%s",
            self->kind == RN_TOOL_NVCC ? path_to_start(path, resolved) : path);
  /* Asking nvcc for its version is slow, and only matters if the driver is of an older CUDA. */
  if (self->kind == RN_TOOL_NVCC && self->newest_usable < NEWEST_MAJOR)
    found.major = rn_tool_version(self->kind, &found) / 1000;
  if (found.major > self->newest_usable) {
    if (!self->too_new.size) rn_text_printf(&self->too_new, "%s", found.path);
    return false;
  }
  if (rn_key_equal(found.identity, self->tool->identity)) return false;
  int mismatch = mismatch_of(self, &found);
  if (!*self->tool->path || mismatch < self->mismatch) {
    *self->tool = found;
    self->mismatch = mismatch;
  }
  return mismatch == 0;
}

enum { NAME_SIZE = 32 };

static void name_file(rn_tool_kind kind, int major, char name[NAME_SIZE]) {
  int version = has_version_in_name(kind) ? major * rn_toolkit_layout.version_scale : 0;
  rn_format(name, NAME_SIZE, "%s%.0d%s", rn_toolkit_layout.files[kind].start, version,
            rn_toolkit_layout.files[kind].end);
}

static bool try_pattern(search *self, rn_span root, const char *pattern) {
  bool versioned = has_version_in_name(self->kind);
  for (int major = NEWEST_MAJOR; major >= (versioned ? OLDEST_MAJOR : NEWEST_MAJOR); major--) {
    char file[NAME_SIZE];
    name_file(self->kind, major, file);
    RN_AT_EXIT(rn_text_free) rn_text found = {0};
    self->out_of_memory |= !expand(root, pattern, file, &found);
    EACH_PATH (path, found) {
      if (try_file(self, path)) return true;
    }
  }
  return false;
}

static bool try_root(search *self, rn_span root, const char *below) {
  if (!root.size || !rn_path_is_absolute(root.data)) return false;
  rn_text_printf(&self->tried, "%s%.*s%s", self->tried.size ? ", " : "", (int)root.size, root.data,
                 below);
  const char *const *folder = self->kind == RN_TOOL_NVCC ? rn_toolkit_layout.program_folders
                                                         : rn_toolkit_layout.library_folders;
  for (; *folder; folder++) {
    char pattern[128];
    rn_format(pattern, sizeof pattern, "%s%s", below, *folder);
    if (try_pattern(self, root, pattern)) return true;
  }
  return false;
}

/* Tries as a root each item of the variable's list that ends in `ending`, with that ending removed.
 */
static bool try_variable(search *self, const char *name, const char *ending, const char *below) {
  size_t cut = strlen(ending);
  for (const char *list = rn_env(name); list && *list; list += *list == *RN_PATH_LIST_SEPARATOR) {
    rn_span item = {list, strcspn(list, RN_PATH_LIST_SEPARATOR)};
    list += item.size;
    if (item.size >= cut && memcmp(list - cut, ending, cut) == 0 &&
        try_root(self, (rn_span){item.data, item.size - cut}, below))
      return true;
  }
  return false;
}

static bool try_loaded_library(const char *path, void *self) {
  return try_file(self, path);
}

/* The loader's cache holds whole paths among its strings. Asking dlopen() for a bare name instead
 * would search the working directory whenever LD_LIBRARY_PATH has an empty item. */
static bool try_loader_cache(search *self) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes cache = {0};
  if (!rn_toolkit_layout.loader_cache) return false;
  rn_text_printf(&self->tried, " and %s", rn_toolkit_layout.loader_cache);
  rein_status status = rn_file_read(rn_toolkit_layout.loader_cache, 64 * RN_MIB, &cache);
  self->out_of_memory |= status == REIN_ERROR_OUT_OF_MEMORY;
  for (size_t at = 0; at < cache.size; at += strlen(cache.data + at) + 1)
    if (try_file(self, cache.data + at)) return true;
  return false;
}

static bool try_usual_places(search *self) {
  bool is_program = self->kind == RN_TOOL_NVCC;
  if (!is_program && rn_library_find_loaded(try_loaded_library, self)) return true;
  for (const rn_toolkit_place *at = rn_toolkit_layout.places; at->below; at++)
    if (at->variable ? try_variable(self, at->variable, at->text, at->below)
                     : try_root(self, rn_span_of_string(at->text), at->below))
      return true;
  return !is_program && try_loader_cache(self);
}

static rein_status fail_missing(const search *self, int driver_version) {
  int major = self->newest_usable;
  char newest[NAME_SIZE], oldest[NAME_SIZE];
  name_file(self->kind, NEWEST_MAJOR, newest);
  name_file(self->kind, OLDEST_MAJOR, oldest);
  bool one_name = strcmp(newest, oldest) == 0;
  if (self->too_new.size)
    rn_error_set(REIN_ERROR_NO_COMPILER,
                 "\"%s\" is of CUDA %d, too new for this CUDA %d.%d driver; update the driver, or ",
                 self->too_new.data, major + 1, driver_version / 1000, driver_version % 1000 / 10);
  else
    rn_error_set(REIN_ERROR_NO_COMPILER, "%s (%s%s%s) was not found; ", tools[self->kind].title,
                 newest, one_name ? "" : " or ", one_name ? "" : oldest);
  rn_error_append("install the CUDA %d toolkit, ", major);
  if (self->kind != RN_TOOL_NVCC || major > 12) /* pip's nvcc package for CUDA 12 has no nvcc */
    rn_error_append("or `pip install %s%s`, ", tools[self->kind].pip, major == 12 ? "-cu12" : "");
  rn_error_append("or `conda install -c conda-forge %s`, or set " OVERRIDE
                  " to the absolute path of its folder. rein looked %sin %s",
                  tools[self->kind].conda, rn_env(OVERRIDE) ? "only where " OVERRIDE " says, " : "",
                  self->tried.size ? self->tried.data : "no folder");
  return REIN_ERROR_NO_COMPILER;
}

rein_status rn_tool_choose(rn_tool_kind kind, const rn_tool_criteria *criteria, rn_tool *tool) {
  const int driver_version = criteria->driver_version;
  const rn_tool *beside = criteria->beside;
  *tool = (rn_tool){0};
  if (rn_toolkit_layout.absent)
    return RN_FAIL(REIN_ERROR_NO_COMPILER, "%s is needed, but %s", tools[kind].title,
                   rn_toolkit_layout.absent);
  if (kind == RN_TOOL_NVCC && !rn_toolkit_layout.program_folders)
    return RN_FAIL(REIN_ERROR_NO_COMPILER, "rein can start nvcc only on Linux");
  if (!rn_toolkit_layout.files[kind].start)
    return RN_FAIL(REIN_ERROR_NOT_SUPPORTED, "rein can use %s only on Linux", tools[kind].title);
  RN_AT_EXIT(search_free) search self = {.kind = kind, .criteria = criteria, .tool = tool};
  self.newest_usable = driver_version ? RN_MIN(driver_version / 1000, NEWEST_MAJOR) : NEWEST_MAJOR;
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  bool found = beside && *beside->path &&
               (try_pattern(&self, folder_of(beside->path), "") ||
                try_pattern(&self, folder_of(beside->path), "/../../cuda_runtime/lib"));
  if (!found && rn_env(OVERRIDE)) try_variable(&self, OVERRIDE, "", "");
  if (!found && !rn_env(OVERRIDE)) try_usual_places(&self);
  rn_error_undivert(&attempt);
  if (self.out_of_memory) return rn_fail_memory();
  return *tool->path ? REIN_OK : fail_missing(&self, driver_version);
}

static void add_header_folder(const char *path, unsigned *markers_seen, rn_text *list) {
  char marker[PATH_MAX], resolved[PATH_MAX];
  unsigned markers = 0;
  for (size_t i = 0; i < RN_COUNT(header_markers); i++) {
    rn_format(marker, sizeof marker, "%s/%s", path, header_markers[i]);
    markers |= (unsigned)rn_file_exists(marker) << i;
  }
  if (markers & ~*markers_seen && rn_path_resolve(path, resolved))
    rn_text_append(list, resolved, strlen(resolved) + 1);
  *markers_seen |= markers;
}

rein_status rn_header_folders_find(const rn_tool *nvrtc, rn_header_folders *folders) {
  rn_span home = folder_of(nvrtc->path);
  unsigned markers_seen = 0;
  rn_text_printf(&folders->tried, "%.*s/{", (int)home.size, home.data);
  for (size_t i = 0; i < RN_COUNT(header_folders); i++) {
    RN_AT_EXIT(rn_text_free) rn_text found = {0};
    if (!expand(home, header_folders[i], ".", &found)) return rn_fail_memory();
    EACH_PATH (path, found) {
      add_header_folder(path, &markers_seen, &folders->list);
    }
    rn_text_printf(&folders->tried, "%s%s", header_folders[i] + 1,
                   i + 1 < RN_COUNT(header_folders) ? "," : "}");
  }
  return folders->list.failed || folders->tried.failed ? rn_fail_memory() : REIN_OK;
}

void rn_header_folders_free(rn_header_folders *folders) {
  rn_text_free(&folders->list);
  rn_text_free(&folders->tried);
}

void rn_error_append_header_help(const rn_tool *nvrtc, const rn_header_folders *folders) {
  rn_error_append("; add its folder to the include folders (-I). If it is one of CUDA's, `pip "
                  "install %s` or `conda install -c conda-forge cuda-cudart-dev cuda-crt`; rein "
                  "looked for those in %s",
                  nvrtc->major == 12
                      ? "nvidia-cuda-runtime-cu12 nvidia-cuda-nvcc-cu12 nvidia-cuda-cccl-cu12"
                      : "nvidia-cuda-runtime nvidia-cuda-crt nvidia-cuda-cccl",
                  rn_text_string(&folders->tried));
}
