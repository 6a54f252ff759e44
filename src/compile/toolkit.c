#include "compile/toolkit.h"

#include <glob.h>
#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/process.h"

#define OVERRIDE "REIN_CUDA_PATH"
#define LOADER_CACHE "/etc/ld.so.cache"
enum { OLDEST_MAJOR = 12, NEWEST_MAJOR = 13 };

static const struct {
  const char *title, *file, *pip, *conda;
} tools[] = {
    [RN_TOOL_NVRTC] = {"NVRTC", "libnvrtc.so.", "nvidia-cuda-nvrtc", "cuda-nvrtc"},
    [RN_TOOL_NVJITLINK] = {"nvJitLink", "libnvJitLink.so.", "nvidia-nvjitlink", "libnvjitlink"},
    [RN_TOOL_DEVICE_RUNTIME] = {"the device runtime", "libcudadevrt.a", "nvidia-cuda-runtime",
                                "cuda-cudart-static"},
};

/* Where libraries lie below an installation's root. */
static const char *const library_folders[] = {"/lib64",
                                              "/lib",
                                              "",
                                              "/targets/*/lib",
                                              "/lib/*-linux-gnu",
                                              "/lib/python3*/*-packages/nvidia/*/lib",
                                              "/nvidia/*/lib"};

/* Where headers lie, seen from the folder of NVRTC: beside it, in conda, in pip's packages for
 * CUDA 12, and in Debian. */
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

/* `root` is taken literally. Free `found` with globfree(). */
static bool expand(rn_span root, const char *pattern, const char *file, glob_t *found) {
  RN_AT_EXIT(rn_text_free) rn_text full = {0};
  for (size_t i = 0; i < root.size; i++)
    rn_text_printf(&full, "%s%c", strchr("*?[\\", root.data[i]) ? "\\" : "", root.data[i]);
  rn_text_printf(&full, "%s/%s", pattern, file);
  *found = (glob_t){0};
  return !full.failed && glob(full.data, 0, NULL, found) != GLOB_NOSPACE;
}

static rn_span folder_of(const char *path) {
  return (rn_span){path, (size_t)(strrchr(path, '/') - path)};
}

typedef struct search {
  rn_tool_kind kind;
  int newest_usable;
  rn_tool *tool;
  rn_text tried, too_new;
  bool out_of_memory;
} search;

static void search_free(search *self) {
  rn_text_free(&self->tried);
  rn_text_free(&self->too_new);
}

/* 0 for a file with no version in its name; -1 if `path` is not the file sought. */
static int major_of(const search *self, const char *path) {
  const char *name = strrchr(path, '/') + 1, *wanted = tools[self->kind].file;
  if (!rn_span_starts(rn_span_of_string(name), wanted)) return -1;
  if (self->kind == RN_TOOL_DEVICE_RUNTIME) return strcmp(name, wanted) == 0 ? 0 : -1;
  long major = strtol(name + strlen(wanted), NULL, 10);
  return major >= OLDEST_MAJOR && major <= NEWEST_MAJOR ? (int)major : -1;
}

/* A relative path would depend on the working directory, so it never counts. */
static bool try_file(search *self, const char *path) {
  struct stat about;
  char resolved[PATH_MAX];
  int major = *path == '/' ? major_of(self, path) : -1;
  if (major < 0 || !realpath(path, resolved) || stat(resolved, &about) != 0 ||
      !S_ISREG(about.st_mode))
    return false;
  if (major > self->newest_usable) {
    if (!self->too_new.size) rn_text_printf(&self->too_new, "%s", path);
    return false;
  }
  rn_format(self->tool->path, sizeof self->tool->path, "%s", path);
  self->tool->major = major;
  rn_key_add_string(&self->tool->identity, resolved);
  rn_key_add_number(&self->tool->identity, (uint64_t)about.st_size);
  rn_key_add_number(&self->tool->identity, (uint64_t)about.st_mtime);
  return true;
}

static bool try_pattern(search *self, rn_span root, const char *pattern) {
  bool versioned = self->kind != RN_TOOL_DEVICE_RUNTIME;
  for (int major = NEWEST_MAJOR; major >= (versioned ? OLDEST_MAJOR : NEWEST_MAJOR); major--) {
    char file[32];
    rn_format(file, sizeof file, "%s%.0d", tools[self->kind].file, versioned ? major : 0);
    RN_AT_EXIT(globfree) glob_t found;
    self->out_of_memory |= !expand(root, pattern, file, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
      if (try_file(self, found.gl_pathv[i])) return true;
  }
  return false;
}

static bool try_root(search *self, rn_span root, const char *below) {
  if (!rn_span_starts(root, "/")) return false;
  rn_text_printf(&self->tried, "%s%.*s%s", self->tried.size ? ", " : "", (int)root.size, root.data,
                 below);
  for (size_t i = 0; i < RN_COUNT(library_folders); i++) {
    char pattern[128];
    rn_format(pattern, sizeof pattern, "%s%s", below, library_folders[i]);
    if (try_pattern(self, root, pattern)) return true;
  }
  return false;
}

/* Each item of the variable's list that ends in `ending`, without it. */
static bool try_variable(search *self, const char *name, const char *ending, const char *below) {
  size_t cut = strlen(ending);
  for (const char *list = rn_env(name); list && *list; list += *list == ':') {
    rn_span item = {list, strcspn(list, ":")};
    list += item.size;
    if (item.size >= cut && memcmp(list - cut, ending, cut) == 0 &&
        try_root(self, (rn_span){item.data, item.size - cut}, below))
      return true;
  }
  return false;
}

static int try_loaded_library(struct dl_phdr_info *library, size_t size, void *self) {
  (void)size;
  return library->dlpi_name && try_file(self, library->dlpi_name);
}

/* The loader's cache holds whole paths among its strings. Asking dlopen() for a bare name instead
 * would search the working directory whenever LD_LIBRARY_PATH has an empty item. */
static bool try_loader_cache(search *self) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes cache = {0};
  rn_text_printf(&self->tried, " and " LOADER_CACHE);
  rein_status status = rn_file_read(LOADER_CACHE, 64 * RN_MIB, &cache);
  self->out_of_memory |= status == REIN_ERROR_OUT_OF_MEMORY;
  for (size_t at = 0; at < cache.size; at += strlen(cache.data + at) + 1)
    if (try_file(self, cache.data + at)) return true;
  return false;
}

static bool try_usual_places(search *self) {
  static const struct {
    const char *name, *ending, *below;
  } variables[] = {{"VIRTUAL_ENV", "", ""}, {"CONDA_PREFIX", "", ""},    {"CUDA_HOME", "", ""},
                   {"CUDA_PATH", "", ""},   {"LD_LIBRARY_PATH", "", ""}, {"PATH", "/bin", ""},
                   {"HOME", "", "/.local"}};
  if (dl_iterate_phdr(try_loaded_library, self)) return true;
  for (size_t i = 0; i < RN_COUNT(variables); i++)
    if (try_variable(self, variables[i].name, variables[i].ending, variables[i].below)) return true;
  return try_root(self, rn_span_of_string("/usr/local"), "/cuda") ||
         try_root(self, rn_span_of_string("/usr/local"), "/cuda-*") ||
         try_root(self, rn_span_of_string("/opt/cuda"), "") || try_loader_cache(self);
}

static rein_status fail_missing(const search *self, int driver_version) {
  int major = self->newest_usable;
  if (self->too_new.size)
    rn_error_set(REIN_ERROR_NO_COMPILER,
                 "\"%s\" is of CUDA %d, too new for this CUDA %d.%d driver; update the driver, or ",
                 self->too_new.data, major + 1, driver_version / 1000, driver_version % 1000 / 10);
  else
    rn_error_set(REIN_ERROR_NO_COMPILER, "%s (%s%s) was not found; ", tools[self->kind].title,
                 tools[self->kind].file, self->kind == RN_TOOL_DEVICE_RUNTIME ? "" : "13 or .12");
  rn_error_append("install the CUDA %d toolkit, or `pip install %s%s`, or `conda install -c "
                  "conda-forge %s`, or set " OVERRIDE " to the absolute path of its folder. rein "
                  "looked %sin %s",
                  major, tools[self->kind].pip, major == 12 ? "-cu12" : "", tools[self->kind].conda,
                  rn_env(OVERRIDE) ? "only where " OVERRIDE " says, " : "",
                  self->tried.size ? self->tried.data : "no folder");
  return REIN_ERROR_NO_COMPILER;
}

rein_status rn_tool_find(rn_tool_kind kind, int driver_version, const rn_tool *beside,
                         rn_tool *tool) {
  *tool = (rn_tool){0};
  RN_AT_EXIT(search_free) search self = {.kind = kind, .tool = tool};
  self.newest_usable = driver_version ? RN_MIN(driver_version / 1000, NEWEST_MAJOR) : NEWEST_MAJOR;
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  bool found = beside && *beside->path &&
               (try_pattern(&self, folder_of(beside->path), "") ||
                try_pattern(&self, folder_of(beside->path), "/../../cuda_runtime/lib"));
  if (!found)
    found = rn_env(OVERRIDE) ? try_variable(&self, OVERRIDE, "", "") : try_usual_places(&self);
  rn_error_undivert(&attempt);
  if (self.out_of_memory) return rn_fail_memory();
  return found ? REIN_OK : fail_missing(&self, driver_version);
}

static void add_header_folder(const char *path, unsigned *markers_seen, rn_text *list) {
  char marker[PATH_MAX], resolved[PATH_MAX];
  unsigned markers = 0;
  for (size_t i = 0; i < RN_COUNT(header_markers); i++) {
    rn_format(marker, sizeof marker, "%s/%s", path, header_markers[i]);
    markers |= (unsigned)rn_file_exists(marker) << i;
  }
  if (markers & ~*markers_seen && realpath(path, resolved))
    rn_text_append(list, resolved, strlen(resolved) + 1);
  *markers_seen |= markers;
}

rein_status rn_header_folders_find(const rn_tool *nvrtc, rn_header_folders *folders) {
  rn_span home = folder_of(nvrtc->path);
  unsigned markers_seen = 0;
  rn_text_printf(&folders->tried, "%.*s/{", (int)home.size, home.data);
  for (size_t i = 0; i < RN_COUNT(header_folders); i++) {
    RN_AT_EXIT(globfree) glob_t found;
    if (!expand(home, header_folders[i], ".", &found)) return rn_fail_memory();
    for (size_t j = 0; j < found.gl_pathc; j++)
      add_header_folder(found.gl_pathv[j], &markers_seen, &folders->list);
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
