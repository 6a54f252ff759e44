#include "compile/source/search.h"

#include "base/file.h"
#include "base/file_system.h"
#include "base/path.h"
#include "compile/source/stand_ins.h"

rein_status rn_includes_memo(rn_includes *self, size_t **index, const char *format, ...) {
  char key[2 * PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  rn_vformat(key, sizeof key, format, arguments);
  va_end(arguments);
  size_t size = strlen(key);
  if ((*index = rn_map_get(&self->seen, key, size))) return REIN_OK;
  const char *copy = rn_arena_copy(&self->arena, key, size);
  *index = rn_arena_alloc(&self->arena, sizeof **index);
  void **place = copy && *index ? rn_map_place(&self->seen, copy, size) : NULL;
  if (!place) return rn_fail_memory();
  *place = *index;
  return REIN_OK;
}

rein_status rn_includes_add_file(rn_includes *self, rn_header_kind kind, const char *path,
                                 const char *text, size_t *file) {
  path = rn_arena_copy(&self->arena, path, strlen(path));
  if (!path || !RN_RESERVE(self->files, self->file_capacity, self->file_count + 1))
    return rn_fail_memory();
  self->files[ *file = self->file_count++] = (rn_header){.kind = kind,
                                                         .path = path,
                                                         .text = text,
                                                         .folder = RN_NOWHERE,
                                                         .first_alias = RN_NOWHERE,
                                                         .reached_by = RN_NOWHERE};
  return REIN_OK;
}

rein_status rn_includes_find_in_memory(rn_includes *self, rn_header_kind kind, const char *path,
                                       const char *text, size_t *file) {
  size_t *known;
  REIN_TRY(rn_includes_memo(self, &known, "memory %d %s", kind, path));
  if (!*known) {
    if (!(text = rn_arena_copy(&self->arena, text, strlen(text)))) return rn_fail_memory();
    REIN_TRY(rn_includes_add_file(self, kind, path, text, file));
    *known = *file + 1;
  }
  *file = *known - 1;
  return REIN_OK;
}

bool rn_includes_is_cudas(const rn_includes *self, const char *path) {
  char resolved[PATH_MAX];
  if (!rn_path_resolve(path, resolved)) return false;
  const rn_text *list = &self->cuda->list;
  for (const char *root = list->data; root && root < list->data + list->size;
       root += strlen(root) + 1)
    if (strncmp(resolved, root, strlen(root)) == 0 &&
        (!resolved[strlen(root)] || rn_path_is_separator(resolved[strlen(root)])))
      return true;
  return false;
}

static rein_status note_alias(rn_includes *self, const rn_file_info *about, size_t file) {
  size_t *first;
  REIN_TRY(rn_includes_memo(self, &first, "file %jx %jx", (uintmax_t)about->volume,
                            (uintmax_t)about->serial));
  if (*first)
    self->files[file].first_alias = self->files[*first - 1].first_alias = *first - 1;
  else
    *first = file + 1;
  return REIN_OK;
}

/* Files are told apart by identity, since "../x/../x" has no end of paths. A miss leaves `*file`.
 */
static rein_status find_on_disk(rn_includes *self, rn_span folder, const char *name, bool is_cudas,
                                size_t *file) {
  char path[PATH_MAX], home[PATH_MAX];
  rn_file_info about, about_home;
  if (rn_path_is_absolute(name)) folder.size = 0;
  rn_format(path, sizeof path, "%.*s%s%s", (int)folder.size, folder.data,
            folder.size && !rn_path_is_separator(folder.data[folder.size - 1]) ? "/" : "", name);
  rn_format(home, sizeof home, "%.*s.", rn_path_folder_size(path), path);
  if (!rn_file_describe(path, &about) || about.is_folder || !rn_file_describe(home, &about_home))
    return REIN_OK;
  size_t *known;
  REIN_TRY(rn_includes_memo(self, &known, "file %jx %jx in %jx", (uintmax_t)about.volume,
                            (uintmax_t)about.serial, (uintmax_t)about_home.serial));
  if (!*known) {
    rn_header_kind kind = !about.is_regular                              ? RN_HEADER_UNREAD
                          : is_cudas || rn_includes_is_cudas(self, home) ? RN_HEADER_CUDA
                                                                         : RN_HEADER_USER;
    REIN_TRY(rn_includes_add_file(self, kind, path, NULL, file));
    *known = *file + 1;
    REIN_TRY(note_alias(self, &about, *file));
    /* A precompiled header may have caught one of these between two changes. */
    if (kind == RN_HEADER_CUDA) rn_key_add_number(&self->headers_key, about.changed_ns);
  }
  *file = *known - 1;
  return REIN_OK;
}

static rein_status find_in_folders(rn_includes *self, const char *name, size_t first, size_t end,
                                   size_t *file) {
  for (size_t i = first; *file == RN_NOWHERE && i < end; i++) {
    size_t count = self->file_count;
    rn_search_folder folder = self->folders[i];
    if (folder.is_cudas && rn_stand_in_for_c(name)) continue;
    REIN_TRY(find_on_disk(self, rn_span_of_string(folder.path), name, folder.is_cudas, file));
    if (*file == count) self->files[*file].folder = i;
  }
  return REIN_OK;
}

static bool has_in_libcudacxx(const rn_includes *self, const char *name) {
  char path[PATH_MAX];
  for (size_t i = 0; !strpbrk(name, "./") && i < self->folder_count; i++) {
    rn_format(path, sizeof path, "%s/cuda/std/%s", self->folders[i].path, name);
    if (rn_file_exists(path)) return true;
  }
  return false;
}

/* CUDA's headers get no C++ library, since they take one as a sign of a host. */
static rein_status find_stand_in(rn_includes *self, const rn_header *from, const char *name,
                                 size_t *file) {
  const rn_stand_in *found = rn_stand_in_for_c(name);
  if (!found && from->kind != RN_HEADER_CUDA) found = rn_stand_in_at("cxx/", name);
  if (found)
    return rn_includes_find_in_memory(self, RN_HEADER_STAND_IN, found->path, found->text, file);
  if (from->kind == RN_HEADER_CUDA || !has_in_libcudacxx(self, name)) return REIN_OK;
  char path[PATH_MAX], text[PATH_MAX];
  rn_format(path, sizeof path, "cxx/%s", name);
  rn_format(text, sizeof text, "#include <cuda/std/%s>\n#include \"libcudacxx.h\"\n", name);
  return rn_includes_find_in_memory(self, RN_HEADER_STAND_IN, path, text, file);
}

static const char *given_text(const rn_includes *self, const char *name) {
  const rn_headers *given = &self->source->headers;
  for (size_t i = 0; i < given->names.count; i++)
    if (strcmp(given->names.items[i], name) == 0) return given->texts.items[i];
  return NULL;
}

rein_status rn_includes_search(rn_includes *self, const rn_header *from,
                               const rn_directive *directive, const char *name, size_t *file) {
  *file = RN_NOWHERE;
  const rn_stand_in *own =
      from->kind == RN_HEADER_STAND_IN && directive->is_quoted ? rn_stand_in_at("", name) : NULL;
  if (own) return rn_includes_find_in_memory(self, RN_HEADER_STAND_IN, own->path, own->text, file);
  const char *given = directive->is_next ? NULL : given_text(self, name);
  if (given) return rn_includes_find_in_memory(self, RN_HEADER_GIVEN, name, given, file);

  rn_span home = {from->path, (size_t)rn_path_folder_size(from->path)};
  bool is_cudas = from->kind == RN_HEADER_CUDA, is_absolute = rn_path_is_absolute(name);
  bool tries_beside = directive->is_quoted && !directive->is_next && !self->ignores_neighbours;
  /* The real cuda.h lies beside CUDA's other headers, and NVRTC cannot compile it. */
  if (is_absolute || (tries_beside && !(is_cudas && rn_stand_in_for_c(name))))
    REIN_TRY(find_on_disk(self, home, name, is_cudas && !is_absolute, file));
  if (is_absolute) return REIN_OK;

  size_t first = directive->is_next && from->folder != RN_NOWHERE ? from->folder + 1 : 0;
  size_t end = self->user_folder_count;
  REIN_TRY(find_in_folders(self, name, first, end, file));
  if (*file == RN_NOWHERE) REIN_TRY(find_stand_in(self, from, name, file));
  return find_in_folders(self, name, RN_MAX(first, end), self->folder_count, file);
}
