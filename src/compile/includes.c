#include "compile/includes.h"

#include "base/file.h"
#include "base/file_system.h"
#include "base/map.h"
#include "base/path.h"
#include "image/text.h"

#define HEADER_SIZE_LIMIT (256 * RN_MIB)

typedef struct pending_file {
  const char *path;
  const char *spelling; /* in the #include line, if this is the file that NVRTC would take */
  bool is_cudas;
} pending_file;

typedef struct tracer {
  rn_includes *result;
  rn_arena arena;
  rn_map seen; /* lookups made and files met */
  const char **folders;
  size_t folder_count, folder_capacity, user_folder_count;
  pending_file *files;
  size_t file_count, file_capacity;
} tracer;

static void tracer_free(tracer *self) {
  rn_arena_free(&self->arena);
  rn_map_free(&self->seen);
  rn_free(self->folders);
  rn_free(self->files);
}

/* Sets `*copy` to a lasting copy of `text`, or to NULL if it has been here before. */
static rein_status first_sight(tracer *self, const char *text, const char **copy) {
  size_t size = strlen(text);
  *copy = NULL;
  if (rn_map_get(&self->seen, text, size)) return REIN_OK;
  *copy = rn_arena_copy(&self->arena, text, size);
  void **place = *copy ? rn_map_place(&self->seen, *copy, size) : NULL;
  if (!place) return rn_fail_memory();
  *place = self;
  return REIN_OK;
}

/* With its last slash, or empty. */
static rn_span folder_of(const char *path) {
  return (rn_span){path, (size_t)(rn_path_name(path) - path)};
}

/* Files are told apart by identity, since "../x/../x" has no end of paths. One that needs
 * cleaning needs it under each of its spellings. */
static rein_status try_path(tracer *self, rn_span folder, const char *name, bool is_cudas,
                            bool *found) {
  char path[PATH_MAX], identity[PATH_MAX];
  rn_file_info about;
  if (rn_path_is_absolute(name)) folder.size = 0;
  rn_format(path, sizeof path, "%.*s%s%s", (int)folder.size, folder.data,
            folder.size && !rn_path_is_separator(folder.data[folder.size - 1]) ? "/" : "", name);
  if (!rn_file_describe(path, &about) || !about.is_regular) return REIN_OK;
  rn_key_add_string(&self->result->key, path);
  pending_file file = {.spelling = *found ? NULL : name, .is_cudas = is_cudas};
  *found = true;

  const char *unseen;
  rn_format(identity, sizeof identity, "\n%jx %jx %s", (uintmax_t)about.volume,
            (uintmax_t)about.serial, file.spelling && !is_cudas ? name : "");
  REIN_TRY(first_sight(self, identity, &unseen));
  if (!unseen) return REIN_OK;
  file.path = rn_arena_copy(&self->arena, path, strlen(path));
  if (!file.path || !RN_RESERVE(self->files, self->file_capacity, self->file_count + 1))
    return rn_fail_memory();
  self->files[self->file_count++] = file;
  return REIN_OK;
}

static rein_status look_up(tracer *self, const pending_file *from, rn_span spelling, bool quoted) {
  char lookup[PATH_MAX];
  const char *name;
  rn_span home = folder_of(from->path);
  rn_format(lookup, sizeof lookup, "%c%.*s\n%.*s", quoted ? '"' : '<', quoted ? (int)home.size : 0,
            home.data, (int)spelling.size, spelling.data);
  REIN_TRY(first_sight(self, lookup, &name));
  if (!name || !strchr(name, '\n')) return REIN_OK;
  name = strrchr(name, '\n') + 1;

  bool found = rn_headers_has(&self->result->headers, name);
  if (quoted || rn_path_is_absolute(name))
    REIN_TRY(try_path(self, home, name, from->is_cudas, &found));
  for (size_t i = 0; i < self->user_folder_count; i++)
    REIN_TRY(try_path(self, rn_span_of_string(self->folders[i]), name, false, &found));
  const char *stand_in = rn_stand_in_header(name);
  if (stand_in && !found) {
    rn_headers_add(&self->result->headers, name, stand_in);
    rn_key_add_string(&self->result->key, stand_in);
  }
  for (size_t i = self->user_folder_count; !stand_in && i < self->folder_count; i++)
    REIN_TRY(try_path(self, rn_span_of_string(self->folders[i]), name, true, &found));
  return REIN_OK;
}

static bool starts_directive(const char *text, const char *word) {
  while (word > text && strchr(" \t", word[-1]))
    word--;
  if (word == text || *--word != '#') return false;
  while (word > text && strchr(" \t", word[-1]))
    word--;
  return word == text || word[-1] == '\n';
}

/* Takes any `include` that a header's name follows, which covers __has_include as well. */
static rein_status scan_text(tracer *self, const pending_file *file, const char *text) {
  static const char word[] = "include";
  bool is_users = !file->is_cudas;
  rn_key_add_string(&self->result->key, text);
  if (is_users && (strstr(text, "__TIME") || strstr(text, "__DATE__")))
    self->result->untraceable = true;
  for (const char *at = text; (at = strstr(at, word)); at += strlen(word)) {
    const char *open = at + strlen(word);
    if (strncmp(open, "_next", 5) == 0) open += 5;
    open += strspn(open, " \t(");
    if (*open == '"' || *open == '<') {
      rn_span spelling = {open + 1, strcspn(open + 1, *open == '"' ? "\"\n" : ">\n")};
      if (spelling.size < PATH_MAX) REIN_TRY(look_up(self, file, spelling, *open == '"'));
    } else if (is_users && starts_directive(text, at)) {
      self->result->untraceable = true; /* a macro names the header */
    }
  }
  return REIN_OK;
}

static rein_status scan_file(tracer *self, pending_file file) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes raw = {0};
  RN_AT_EXIT(rn_bytes_free) rn_bytes clean = {0};
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = rn_file_read(file.path, HEADER_SIZE_LIMIT, &raw);
  rn_error_undivert(&attempt);
  if (status == REIN_ERROR_OUT_OF_MEMORY) return rn_fail_memory();
  self->result->untraceable |= status != REIN_OK; /* NVRTC says so if it needs the file */
  if (status != REIN_OK) return REIN_OK;
  if (file.is_cudas) return scan_text(self, &file, raw.data);

  REIN_TRY(rn_text_clean(rn_span_of(raw), &clean));
  if (file.spelling && !rn_text_is_plain(rn_span_of(raw)) && strlen(clean.data) == clean.size &&
      !rn_headers_has(&self->result->headers, file.spelling)) {
    rn_span home = folder_of(file.path);
    rn_headers_add(&self->result->headers, file.spelling, clean.data);
    rn_strings_add(&self->result->folders, "%.*s.", (int)home.size, home.data);
  }
  return scan_text(self, &file, clean.data);
}

static rein_status add_folder(tracer *self, const char *folder) {
  if (!RN_RESERVE(self->folders, self->folder_capacity, self->folder_count + 1))
    return rn_fail_memory();
  self->folders[self->folder_count++] = folder;
  return REIN_OK;
}

/* The value if option `index` is `-short VALUE` or `--long=VALUE`, in any of their spellings. */
static const char *value_of(const rn_strings *options, size_t index, const char *short_name,
                            const char *long_name) {
  const char *option = options->items[index];
  rn_span text = rn_span_of_string(option);
  const char *name = rn_span_starts(text, long_name)    ? long_name
                     : rn_span_starts(text, short_name) ? short_name
                                                        : NULL;
  if (!name) return NULL;
  option += strlen(name);
  if (!*option) return index + 1 < options->count ? options->items[index + 1] : NULL;
  return option + strspn(option, "= ");
}

static rein_status read_options(tracer *self, const rn_input *source,
                                const rn_header_folders *cuda) {
  const rn_strings *options = &source->options;
  for (size_t i = 0; i < options->count; i++) {
    const char *folder = value_of(options, i, "-I", "--include-path");
    if (folder) REIN_TRY(add_folder(self, folder));
  }
  self->user_folder_count = self->folder_count;
  for (size_t at = 0; at < cuda->list.size; at += strlen(cuda->list.data + at) + 1)
    REIN_TRY(add_folder(self, cuda->list.data + at));
  for (size_t i = 0; i < options->count; i++) {
    const char *header = value_of(options, i, "-include", "--pre-include");
    if (!header) continue;
    const pending_file origins[] = {{.path = source->contents.name}, {.path = ""}};
    for (size_t j = 0; j < RN_COUNT(origins); j++)
      REIN_TRY(look_up(self, &origins[j], rn_span_of_string(header), true));
  }
  return REIN_OK;
}

static void add_list(rn_key *key, const rn_strings *list) {
  rn_key_add_number(key, list->count);
  for (size_t i = 0; i < list->count; i++)
    rn_key_add_string(key, list->items[i]);
}

rein_status rn_includes_trace(const rn_input *source, const rn_header_folders *cuda,
                              rn_includes *includes) {
  RN_AT_EXIT(tracer_free) tracer self = {.result = includes};
  const rn_headers *own = &source->headers;
  rn_key_add_string(&includes->key, source->contents.name);
  add_list(&includes->key, &source->options);
  add_list(&includes->key, &source->names);
  add_list(&includes->key, &own->names);
  for (size_t i = 0; i < own->names.count; i++)
    rn_headers_add(&includes->headers, own->names.items[i], own->texts.items[i]);

  REIN_TRY(read_options(&self, source, cuda));
  REIN_TRY(scan_text(&self, &(pending_file){.path = source->contents.name},
                     source->contents.bytes.data));
  for (size_t i = 0; i < own->names.count; i++)
    REIN_TRY(scan_text(&self, &(pending_file){.path = own->names.items[i]}, own->texts.items[i]));
  for (size_t i = 0; i < self.file_count; i++)
    REIN_TRY(scan_file(&self, self.files[i]));
  return includes->headers.names.failed || includes->folders.failed ? rn_fail_memory() : REIN_OK;
}

void rn_includes_free(rn_includes *includes) {
  rn_headers_free(&includes->headers);
  rn_strings_free(&includes->folders);
  *includes = (rn_includes){0};
}
