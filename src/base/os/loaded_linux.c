#include <link.h>

#include "base/library.h"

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
