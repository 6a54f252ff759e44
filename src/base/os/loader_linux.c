#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/format.h"
#include "base/loader.h"

typedef struct visitor {
  bool (*visit)(const char *path, void *user);
  void *user;
} visitor;

static int visit_library(struct dl_phdr_info *library, size_t size, void *argument) {
  (void)size;
  const visitor *self = argument;
  return library->dlpi_name && self->visit(library->dlpi_name, self->user);
}

bool rn_library_find_loaded(bool (*visit)(const char *path, void *user), void *user) {
  return dl_iterate_phdr(visit_library, &(visitor){visit, user});
}

/* The loader also looks in folders named after the processor. */
static bool could_find(const char *folder, const char *name) {
  static const char *const below[] = {
      ".", "glibc-hwcaps/*",
      "{tls,.}/{haswell,xeon_phi,x86_64,aarch64,.}/{avx512_1,atomics,.}/{x86_64,.}"};
  bool found = false;
  for (size_t i = 0; i < RN_COUNT(below) && !found; i++) {
    char pattern[PATH_MAX];
    glob_t matches = {0};
    rn_format(pattern, sizeof pattern, "%s/%s/%s", folder, below[i], name);
    found = glob(pattern, GLOB_BRACE, NULL, &matches) != GLOB_NOMATCH;
    globfree(&matches);
  }
  return found;
}

static Dl_serinfo *search_folders(void) {
  void *program = dlopen(NULL, RTLD_LAZY);
  Dl_serinfo size, *folders = NULL;
  if (program && dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0)
    folders = rn_alloc(size.dls_size);
  if (folders) {
    *folders = size;
    dlinfo(program, RTLD_DI_SERINFO, folders);
  }
  if (program) dlclose(program);
  return folders;
}

/* An empty item, which `LD_LIBRARY_PATH=$LD_LIBRARY_PATH:/x` often makes, means ".". */
const char *rn_library_safe_name(const char *name, char path[PATH_MAX]) {
  Dl_serinfo *search = search_folders();
  if (!search) return name;
  const Dl_serpath *folders = search->dls_serpath;
  bool is_planted = false;
  for (unsigned i = 0; i < search->dls_cnt; i++)
    is_planted |= folders[i].dls_name[0] != '/' && could_find(folders[i].dls_name, name);
  const char *chosen = is_planted ? NULL : name;
  for (unsigned i = 0; i < search->dls_cnt && !chosen; i++) {
    rn_format(path, PATH_MAX, "%s/%s", folders[i].dls_name, name);
    if (path[0] == '/' && access(path, R_OK) == 0) chosen = path;
  }
  rn_free(search);
  return chosen;
}
