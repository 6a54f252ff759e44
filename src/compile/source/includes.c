#include "compile/source/includes.h"

#include <dirent.h>

#include "base/file.h"
#include "base/file_system.h"
#include "base/path.h"
#include "compile/source/options.h"
#include "compile/source/search.h"
#include "image/text.h"

#define HEADER_SIZE_LIMIT (256 * RN_MIB)
#define DEEPEST_FOLDER 16

/* The files' digests are summed, since a folder lists them in any order. */
static void stamp_folder(const char *folder, unsigned depth, rn_key *stamp) {
  DIR *list = depth < DEEPEST_FOLDER ? opendir(folder) : NULL;
  for (const struct dirent *item; list && (item = readdir(list));) {
    char path[PATH_MAX];
    rn_file_info about;
    rn_format(path, sizeof path, "%s/%s", folder, item->d_name);
    if (*item->d_name == '.' || !rn_file_describe(path, &about)) continue;
    if (about.is_folder) stamp_folder(path, depth + 1, stamp);
    rn_key one = {about.size, about.changed_ns};
    rn_key_add_string(&one, path);
    *stamp = (rn_key){stamp->low + one.low, stamp->high + one.high};
  }
  if (list) closedir(list);
}

void rn_folder_stamp(const char *folder, rn_key *stamp) {
  stamp_folder(folder, 0, stamp);
}

static void note_computed_include(rn_includes *self, size_t file) {
  rn_header *header = &self->files[file];
  header->has_computed_include = true;
  const char *folder = header->kind == RN_HEADER_CUDA && header->folder != RN_NOWHERE
                           ? self->folders[header->folder].path
                           : NULL;
  if (folder && !self->whole_folder) {
    rn_folder_stamp(self->whole_folder = folder, &self->whole_folder_stamp);
    rn_key_add_key(&self->headers_key, self->whole_folder_stamp);
    rn_key_add_key(&self->contents_key, self->whole_folder_stamp);
  }
  self->is_incomplete |= !folder || strcmp(folder, self->whole_folder) != 0;
}

static rein_status note_spelling(rn_includes *self, const char *name, bool by_cuda, size_t file,
                                 size_t *index) {
  size_t *known;
  REIN_TRY(rn_includes_memo(self, &known, "spelling %s", name));
  if (!*known) {
    name = rn_arena_copy(&self->arena, name, strlen(name));
    if (!name || !RN_RESERVE(self->spellings, self->spelling_capacity, self->spelling_count + 1))
      return rn_fail_memory();
    self->spellings[self->spelling_count] = (rn_spelling){name, file, .file_for_cuda = RN_NOWHERE};
    *known = ++self->spelling_count;
  }
  rn_spelling *spelling = &self->spellings[ *index = *known - 1];
  const rn_header *files = self->files;
  spelling->is_ambiguous |= file != spelling->file;
  spelling->can_mean_stand_in |= files[file].kind == RN_HEADER_STAND_IN;
  if (by_cuda && spelling->file_for_cuda == RN_NOWHERE) spelling->file_for_cuda = file;
  if (by_cuda && file != spelling->file_for_cuda) {
    spelling->is_ambiguous_in_cuda = true;
    self->is_incomplete |=
        files[file].kind != RN_HEADER_CUDA || files[spelling->file_for_cuda].kind != RN_HEADER_CUDA;
  }
  return REIN_OK;
}

static rein_status follow(rn_includes *self, size_t from, rn_include *include) {
  const rn_directive *directive = &include->directive;
  char name[PATH_MAX];
  const rn_header header = self->files[from];
  bool by_cuda = header.kind == RN_HEADER_CUDA;
  size_t count = self->file_count, *file = &include->file, *seen;
  if (directive->header.size >= sizeof name) return REIN_OK;
  memcpy(name, directive->header.data, directive->header.size);
  name[directive->header.size] = '\0';
  if (by_cuda && !directive->is_quoted && !directive->is_next) {
    REIN_TRY(rn_includes_memo(self, &seen, "cuda %s", name));
    if ((*seen)++) return REIN_OK;
  }
  REIN_TRY(rn_includes_search(self, &header, directive, name, file));
  rn_key_add_number(&self->contents_key, *file);
  if (from) rn_key_add_number(&self->headers_key, *file);
  self->needs_outside_files |= *file == RN_NOWHERE || self->files[*file].kind != RN_HEADER_GIVEN;
  if (*file == RN_NOWHERE) return REIN_OK;
  if (*file == count) {
    bool is_users = header.kind == RN_HEADER_GIVEN || header.kind == RN_HEADER_USER;
    self->files[*file].reached_by = is_users ? self->include_count : header.reached_by;
    if (directive->is_quoted && self->files[*file].folder == RN_NOWHERE)
      self->files[*file].folder = header.folder;
  }
  bool is_among_stand_ins = header.kind == RN_HEADER_STAND_IN && directive->is_quoted;
  return is_among_stand_ins ? REIN_OK
                            : note_spelling(self, name, by_cuda, *file, &include->spelling);
}

static rein_status follow_each(rn_includes *self, size_t file, const char *text) {
  bool is_cudas = self->files[file].kind == RN_HEADER_CUDA;
  rn_c_lexer lexer = {text, false};
  self->files[file].first_include = self->include_count;
  for (rn_include each; rn_directive_next(&lexer, &each.directive);) {
    each.file = each.spelling = RN_NOWHERE;
    if (each.directive.header.size) REIN_TRY(follow(self, file, &each));
    bool is_question = each.directive.kind == RN_DIRECTIVE_HAS_INCLUDE;
    /* What #include_next finds depends on where the compiler found the file itself. A stand-in
     * names by macro only a file that has been followed. */
    if (each.directive.kind != RN_DIRECTIVE_PRAGMA_ONCE && !(is_cudas && is_question) &&
        self->files[file].kind != RN_HEADER_STAND_IN &&
        (!each.directive.header.size || each.directive.is_next)) {
      note_computed_include(self, file);
      self->is_unpredictable |= is_question;
    }
    if (is_cudas) continue;
    if (!RN_RESERVE(self->includes, self->include_capacity, self->include_count + 1))
      return rn_fail_memory();
    self->includes[self->include_count++] = each;
    self->files[file].include_count++;
  }
  if (!is_cudas && rn_c_may_lex_otherwise(text)) note_computed_include(self, file);
  self->is_unpredictable |= !is_cudas && rn_c_uses_time_macro(text);
  return REIN_OK;
}

/* A file that cannot be read is left to the compiler, which says so if it needs it. */
static rein_status read_from_disk(rn_includes *self, rn_header *header, rn_bytes *raw) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes clean = {0};
  rein_status status;
  {
    RN_DIVERTED(attempt);
    status = rn_file_read(header->path, HEADER_SIZE_LIMIT, raw);
  }
  if (status == REIN_ERROR_OUT_OF_MEMORY) return rn_fail_memory();
  if (status != REIN_OK) header->kind = RN_HEADER_UNREAD;
  if (header->kind != RN_HEADER_USER) return REIN_OK;

  REIN_TRY(rn_text_clean(rn_span_of(*raw), &clean));
  if (strlen(clean.data) < clean.size) {
    header->kind = RN_HEADER_UNREAD;
    return REIN_OK;
  }
  header->has_bom = rn_span_starts(rn_span_of(*raw), RN_UTF8_MARK);
  header->needs_cleaning =
      !rn_text_is_plain(rn_span_from(rn_span_of(*raw), header->has_bom * strlen(RN_UTF8_MARK)));
  header->text = rn_arena_copy(&self->arena, clean.data, clean.size);
  return header->text ? REIN_OK : rn_fail_memory();
}

static rein_status scan_file(rn_includes *self, size_t file) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes raw = {0};
  rn_header *header = &self->files[file];
  if (!header->text && header->kind != RN_HEADER_UNREAD)
    REIN_TRY(read_from_disk(self, header, &raw));
  const char *text = header->text ? header->text : raw.data;
  if (!text || header->kind == RN_HEADER_UNREAD) {
    self->is_incomplete = true;
    return REIN_OK;
  }
  rn_key own = {header->first_alias, 0};
  rn_key_add_string(&own, header->path);
  rn_key_add_string(&own, text);
  rn_key_add_key(&self->contents_key, own);
  if (file) rn_key_add_key(&self->headers_key, own);
  if (file) self->header_bytes += strlen(text);
  return follow_each(self, file, text);
}

static rein_status scan_new_files(rn_includes *self) {
  while (self->scanned_count < self->file_count)
    REIN_TRY(scan_file(self, self->scanned_count++));
  /* The overlay joins aliases at `#pragma once`, but only the disk can at _Pragma("once"). */
  for (const rn_header *file = self->files; file < self->files + self->file_count; file++)
    self->is_incomplete |=
        file->first_alias != RN_NOWHERE && file->text && strstr(file->text, "\"once\"");
  return REIN_OK;
}

static rein_status add_folder(rn_includes *self, rn_span path) {
  const char *copy = path.size ? rn_arena_copy(&self->arena, path.data, path.size) : ".";
  if (!copy || !RN_RESERVE(self->folders, self->folder_capacity, self->folder_count + 1))
    return rn_fail_memory();
  self->folders[self->folder_count++] = (rn_search_folder){copy, rn_includes_is_cudas(self, copy)};
  return REIN_OK;
}

static rein_status read_options(rn_includes *self) {
  const rn_strings *options = &self->source->options;
  RN_AT_EXIT(rn_text_free) rn_text pre_includes = {0};
  rn_option option;
  for (size_t index = 0; rn_option_next(options, &index, &option);) {
    if (option.kind == RN_OPTION_FOLDER) REIN_TRY(add_folder(self, option.value));
    if (option.kind == RN_OPTION_PRE_INCLUDE)
      rn_text_printf(&pre_includes, "#include \"%.*s\"\n", (int)option.value.size,
                     option.value.data);
    if (option.kind == RN_OPTION_DEFINE) {
      bool asks_for_file = strstr(option.value.data, "__has_include");
      self->is_incomplete |= asks_for_file;
      self->is_unpredictable |= asks_for_file || rn_c_uses_time_macro(option.value.data);
    }
    self->ignores_neighbours |= rn_option_is(option, "no-source-include");
  }
  self->user_folder_count = self->folder_count;
  const rn_text *cuda = &self->cuda->list;
  for (size_t at = 0; at < cuda->size; at += strlen(cuda->data + at) + 1)
    REIN_TRY(add_folder(self, rn_span_of_string(cuda->data + at)));
  if (pre_includes.failed) return rn_fail_memory();
  if (!pre_includes.size) return REIN_OK;
  return rn_includes_find_in_memory(self, RN_HEADER_GIVEN, "--pre-include", pre_includes.data,
                                    &self->pre_includes);
}

/* The key of a source that needs nothing from outside is the same in every release. */
static rn_key whole_key(const rn_includes *self) {
  const rn_input *source = self->source;
  rn_key key = {0};
  rn_key_add_string(&key, source->contents.name);
  rn_key_add_strings(&key, &source->options);
  rn_key_add_strings(&key, &source->names);
  rn_key_add_strings(&key, &source->headers.names);
  rn_key_add_string(&key, source->contents.bytes.data);
  for (size_t i = 0; i < source->headers.texts.count; i++)
    rn_key_add_string(&key, source->headers.texts.items[i]);
  if (self->needs_outside_files || self->is_incomplete) rn_key_add_key(&key, self->contents_key);
  if (source->compiler != REIN_COMPILER_AUTO) rn_key_add_number(&key, (uint64_t)source->compiler);
  return key;
}

rein_status rn_includes_trace(const rn_input *source, const rn_header_folders *cuda,
                              rn_includes *includes) {
  *includes = (rn_includes){
      .source = source, .cuda = cuda, .pre_includes = RN_NOWHERE, .began_ns = rn_file_clock_ns()};
  const rn_headers *given = &source->headers;
  size_t file;
  REIN_TRY(rn_includes_add_file(includes, RN_HEADER_GIVEN, source->contents.name,
                                source->contents.bytes.data, &file));
  for (size_t i = 0; i < given->names.count; i++) {
    REIN_TRY(rn_includes_find_in_memory(includes, RN_HEADER_GIVEN, given->names.items[i],
                                        given->texts.items[i], &file));
    REIN_TRY(note_spelling(includes, given->names.items[i], true, file, &(size_t){0}));
  }
  REIN_TRY(read_options(includes));
  REIN_TRY(scan_new_files(includes));
  includes->key = whole_key(includes);
  includes->keyed_count = includes->file_count;
  return REIN_OK;
}

rein_status rn_includes_add_stand_in(rn_includes *includes, const char *text, size_t *file) {
  rn_key key = {0};
  char path[32];
  rn_key_add_string(&key, text);
  rn_format(path, sizeof path, "%016" PRIx64, key.low);
  REIN_TRY(rn_includes_find_in_memory(includes, RN_HEADER_STAND_IN, path, text, file));
  return scan_new_files(includes);
}

bool rn_includes_are_unchanged(const rn_includes *includes) {
  const char *checked = "";
  for (const rn_header *each = includes->files; each < includes->files + includes->file_count;
       each++) {
    if (each->kind != RN_HEADER_CUDA) continue;
    if (!rn_file_is_unchanged(each->path, includes->began_ns, checked)) return false;
    checked = each->path;
  }
  rn_key stamp = {0};
  if (includes->whole_folder) rn_folder_stamp(includes->whole_folder, &stamp);
  return rn_key_equal(stamp, includes->whole_folder_stamp);
}

const rn_header *rn_includes_owner(const rn_includes *includes, size_t include) {
  const rn_header *owner = includes->files;
  while (include - owner->first_include >= owner->include_count)
    owner++;
  return owner;
}

void rn_includes_free(rn_includes *includes) {
  rn_free(includes->files);
  rn_free(includes->includes);
  rn_free(includes->folders);
  rn_free(includes->spellings);
  rn_arena_free(&includes->arena);
  rn_map_free(&includes->seen);
  *includes = (rn_includes){0};
}
