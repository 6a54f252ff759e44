#include "compile/source/overlay.h"

#include <unistd.h>

#include "base/file.h"
#include "base/pairs.h"
#include "base/path.h"
#include "image/text.h"

typedef struct writer {
  const rn_includes *from;
  rn_dialect dialect;
  bool shows_whole_paths;
  const char *integers; /* what the stand-ins are told about them */
  char here[PATH_MAX];
  rn_overlay *to;
  bool *needs_copy; /* for each file, whether the compiler would go wrong if it read it from disk */
} writer;

static void writer_free(writer *self) {
  rn_free(self->needs_copy);
}

typedef struct file_name {
  char text[PATH_MAX + 64];
} file_name;

/* A file's name in memory. It comes from the path rather than the index, so that sources with the
 * same headers begin alike and can share a precompiled header. */
static file_name name_of(const writer *self, const rn_header *file) {
  rn_key key = {file->kind, 0};
  file_name name;
  char folder[PATH_MAX] = "";
  rn_key_add_string(&key, file->path);
  if (file->has_computed_include && self->dialect == RN_DIALECT_NVCC)
    rn_format(folder, sizeof folder, "home-%016" PRIx64 "/", key.low);
  else if (file->has_computed_include && !strpbrk(file->path, ">\n"))
    rn_format(folder, sizeof folder, "%.*s", rn_path_folder_size(file->path), file->path);
  rn_format(name.text, sizeof name.text, "%srein-%016" PRIx64, folder, key.low);
  return name;
}

static bool is_minimal(const rn_header *stand_in) {
  return rn_span_starts(rn_span_of_string(stand_in->path), "minimal/");
}

/* What the dialect has in place of a file, which for a stand-in may be nothing. */
static const rn_header *in_dialect(const writer *self, const rn_header *file) {
  if (file->kind != RN_HEADER_STAND_IN) return file;
  if (self->dialect == RN_DIALECT_NVCC) return NULL;
  if (self->dialect != RN_DIALECT_MINIMAL || is_minimal(file)) return file;
  for (size_t i = 0; i < file->include_count; i++) {
    size_t inner = self->from->includes[file->first_include + i].file;
    if (inner != RN_NOWHERE && is_minimal(&self->from->files[inner]))
      return &self->from->files[inner];
  }
  return NULL;
}

static bool must_rewrite(const writer *self, const rn_include *include) {
  if (include->spelling == RN_NOWHERE) return false;
  const rn_spelling *spelling = &self->from->spellings[include->spelling];
  return (self->needs_copy[include->file] &&
          self->from->files[include->file].kind == RN_HEADER_USER) ||
         (spelling->is_ambiguous && spelling->can_mean_stand_in &&
          self->dialect != RN_DIALECT_NVCC);
}

static void find_files_to_copy(const writer *self) {
  const rn_includes *from = self->from;
  for (bool found = true; found;) {
    found = false;
    for (size_t index = from->file_count; index-- > 0;) {
      const rn_header *file = &from->files[index];
      bool needs_copy = file->needs_cleaning || (file->has_bom && self->dialect != RN_DIALECT_NVCC);
      for (size_t i = 0; i < file->include_count; i++)
        needs_copy |= must_rewrite(self, &from->includes[file->first_include + i]);
      found |= needs_copy && !self->needs_copy[index];
      self->needs_copy[index] = needs_copy;
    }
  }
}

static bool is_in_memory(const writer *self, const rn_header *file) {
  const rn_includes *from = self->from;
  return file->text && (file->kind != RN_HEADER_USER || !from->is_incomplete ||
                        self->needs_copy[file - from->files]);
}

static void write_whole_path(const writer *self, const char *path, rn_text *text) {
  rn_text_printf(text, "%s%s", rn_path_is_absolute(path) ? "" : self->here, path);
}

static void write_line_directive(const writer *self, const rn_header *file, rn_text *text) {
  RN_AT_EXIT(rn_text_free) rn_text path = {0};
  if (file->kind == RN_HEADER_STAND_IN)
    rn_text_printf(&path, "<rein>/%s", file->path);
  else if (self->shows_whole_paths)
    write_whole_path(self, file->path, &path);
  else
    rn_text_printf(&path, "%s", file->path);
  rn_text_printf(text, "#line 1 \"");
  for (const char *at = rn_text_string(&path); *at; at++) {
    if (strchr("\"\\\n", *at)) rn_text_append(text, "\\", 1);
    rn_text_append(text, *at == '\n' ? "n" : at, 1);
  }
  rn_text_printf(text, "\"\n");
  text->failed |= path.failed;
}

/* nvcc has CUDA's headers of its own, which need not be NVRTC's. */
static bool is_left_to_the_compiler(const writer *self, const rn_header *file) {
  return !file || (self->dialect == RN_DIALECT_NVCC && file->kind == RN_HEADER_CUDA &&
                   file->folder != RN_NOWHERE && file->folder >= self->from->user_folder_count);
}

static void write_include(const writer *self, const rn_include *include, rn_text *text) {
  const rn_directive *directive = &include->directive;
  const rn_header *file =
      include->file == RN_NOWHERE ? NULL : in_dialect(self, &self->from->files[include->file]);
  bool is_question = directive->kind == RN_DIRECTIVE_HAS_INCLUDE;
  if (is_left_to_the_compiler(self, file) && self->dialect == RN_DIALECT_NVCC) {
    rn_text_printf(text, "%s<%.*s>", is_question ? "__has_include(" : "include ",
                   (int)directive->header.size, directive->header.data);
  } else if (is_question) {
    rn_text_printf(text, "(%d", file != NULL);
  } else if (file && is_in_memory(self, file)) {
    rn_text_printf(text, "include <%s>", name_of(self, file).text);
  } else if (file && !strpbrk(file->path, "\"\n")) {
    rn_text_printf(text, "include \"");
    write_whole_path(self, file->path, text);
    rn_text_printf(text, "\"");
  } else {
    /* In brackets, so that a file that has appeared beside the source since is not read. */
    rn_text_printf(text, "include <%.*s>", (int)directive->header.size, directive->header.data);
  }
}

/* Writes a file's text with its #include lines rewritten. Every line keeps its number. */
static void write_body(const writer *self, const rn_header *file, rn_text *text) {
  const char *copied = file->text;
  for (size_t i = 0; i < file->include_count; i++) {
    const rn_include *include = &self->from->includes[file->first_include + i];
    rn_span old = include->directive.text;
    bool is_once = include->directive.kind == RN_DIRECTIVE_PRAGMA_ONCE;
    if (is_once ? file->first_alias == RN_NOWHERE : !include->directive.header.size) continue;
    rn_text_append(text, copied, (size_t)(old.data - copied));
    if (is_once)
      rn_text_printf(text, "define __rein_once_%zu", file->first_alias);
    else
      write_include(self, include, text);
    for (copied = old.data; copied < old.data + old.size; copied++)
      if (*copied == '\n') rn_text_printf(text, " \\\n");
  }
  rn_text_append(text, copied, strlen(copied));
}

/* To a compiler, aliases are one file, which `#pragma once` lets in one time. A guard does that
 * here. */
static void add_header(const writer *self, const rn_header *file) {
  RN_AT_EXIT(rn_text_free) rn_text text = {0};
  file_name name = name_of(self, file);
  bool has_alias = file->first_alias != RN_NOWHERE;
  if (file->kind == RN_HEADER_STAND_IN) rn_text_printf(&text, "%s", self->integers);
  if (has_alias) rn_text_printf(&text, "#ifndef __rein_once_%zu\n", file->first_alias);
  write_line_directive(self, file, &text);
  write_body(self, file, &text);
  rn_text_printf(&text, "\n%s", has_alias ? "\n#endif\n" : "");
  rn_headers_add(&self->to->headers, name.text, rn_text_string(&text));
  self->to->headers.names.failed |= text.failed;
  if (!file->has_computed_include || self->dialect != RN_DIALECT_NVCC) return;
  char home[2 * PATH_MAX];
  rn_format(home, sizeof home, "%s%.*s", rn_path_is_absolute(file->path) ? "" : self->here,
            rn_path_folder_size(file->path), file->path);
  name.text[rn_path_folder_size(name.text)] = '\0';
  rn_pairs_add(&self->to->mirrors, name.text, home);
}

/* Files that stay on disk keep their #include lines, so this adds a header under the spelling that
 * they use, which forwards to rein's copy. It never forwards to a user's file: a header that rein
 * has not seen may mean another file by that spelling. */
static void add_spelling(const writer *self, const rn_spelling *spelling) {
  size_t index = spelling->file_for_cuda;
  if (index == RN_NOWHERE || spelling->is_ambiguous_in_cuda) {
    if (!self->from->is_incomplete || spelling->is_ambiguous) return;
    index = spelling->file;
    if (self->from->files[index].kind == RN_HEADER_USER) return;
  }
  const rn_header *file = in_dialect(self, &self->from->files[index]);
  if (!file || !is_in_memory(self, file)) return;
  char text[sizeof(file_name) + 16];
  rn_format(text, sizeof text, "#include <%s>\n", name_of(self, file).text);
  rn_headers_add(&self->to->headers, spelling->name, text);
}

static void add_folders(const writer *self) {
  const rn_includes *from = self->from;
  bool for_nvcc = self->dialect == RN_DIALECT_NVCC;
  for (size_t i = 0; i < (for_nvcc ? from->user_folder_count : from->folder_count); i++) {
    const char *path = from->folders[i].path;
    if (for_nvcc || from->is_incomplete || from->folders[i].is_cudas)
      rn_strings_add(&self->to->folders, "%s%s",
                     for_nvcc && !rn_path_is_absolute(path) ? self->here : "", path);
  }
}

static bool is_as_on_disk(const rn_header *source) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes raw = {0};
  RN_AT_EXIT(rn_bytes_free) rn_bytes clean = {0};
  RN_DIVERTED(attempt);
  return !strpbrk(source->path, "\"\n") && rn_file_exists(source->path) &&
         rn_file_read(source->path, REIN_IMAGE_SIZE_LIMIT, &raw) == REIN_OK &&
         rn_text_is_plain(rn_span_of(raw)) && rn_text_clean(rn_span_of(raw), &clean) == REIN_OK &&
         strcmp(clean.data, source->text) == 0;
}

/* NVRTC is given the source under its own name, and precompiles no header that follows a #line. */
static void write_source(const writer *self, const rn_header *source, rn_text *text) {
  if (self->dialect != RN_DIALECT_NVCC || !source->has_computed_include) {
    if (self->dialect == RN_DIALECT_NVCC) write_line_directive(self, source, text);
    write_body(self, source, text);
  } else if (!self->needs_copy[0] && is_as_on_disk(source)) {
    rn_text_printf(text, "#include \"");
    write_whole_path(self, source->path, text);
    rn_text_printf(text, "\"\n");
  } else {
    add_header(self, source);
    rn_text_printf(text, "#include <%s>\n", name_of(self, source).text);
  }
}

/* Linux makes int64_t a long, and libcu++ under NVRTC makes it a long long. So it can be a long
 * only for a source that cannot reach libcu++. */
static const char *integers_for(const rn_includes *includes, rn_dialect dialect) {
#define LONG_LONG "#define __REIN_INT64 long long\n#define __REIN_INT64_C(x) x##LL\n"
  bool is_implicit = dialect == RN_DIALECT_IMPLICIT;
  for (size_t i = 0; i < (is_implicit ? includes->file_count : includes->keyed_count); i++)
    if (includes->files[i].kind != RN_HEADER_STAND_IN &&
        strstr(includes->files[i].path, "cuda/std/cstdint"))
      return LONG_LONG "#define __REIN_CSTDINT <cuda/std/cstdint>\n";
  return is_implicit ? "#define __REIN_INT64 long\n#define __REIN_INT64_C(x) x##L\n" : LONG_LONG;
#undef LONG_LONG
}

rein_status rn_overlay_make(const rn_includes *includes, rn_dialect dialect, size_t implicit,
                            bool shows_whole_paths, rn_overlay *overlay) {
  RN_AT_EXIT(writer_free)
  writer self = {.from = includes,
                 .dialect = dialect,
                 .shows_whole_paths = shows_whole_paths,
                 .integers = integers_for(includes, dialect),
                 .to = overlay,
                 .needs_copy = rn_alloc_array(includes->file_count, sizeof(bool))};
  if (!self.needs_copy) return rn_fail_memory();
  if (includes->is_incomplete) find_files_to_copy(&self);
  if (getcwd(self.here, sizeof self.here - 1)) self.here[strlen(self.here)] = '/';

  write_source(&self, includes->files, &overlay->source);
  for (const rn_header *file = includes->files + 1; file < includes->files + includes->file_count;
       file++)
    if (in_dialect(&self, file) == file && is_in_memory(&self, file)) add_header(&self, file);
  for (size_t i = 0; i < includes->spelling_count; i++)
    add_spelling(&self, &includes->spellings[i]);
  const size_t first[] = {implicit, includes->pre_includes};
  for (size_t i = 0; i < RN_COUNT(first); i++)
    if (first[i] != RN_NOWHERE)
      rn_strings_add(&overlay->pre_includes, "%s", name_of(&self, &includes->files[first[i]]).text);
  add_folders(&self);

  bool failed = overlay->source.failed || overlay->headers.names.failed ||
                overlay->pre_includes.failed || overlay->folders.failed || overlay->mirrors.failed;
  return failed ? rn_fail_memory() : REIN_OK;
}

void rn_overlay_free(rn_overlay *overlay) {
  rn_text_free(&overlay->source);
  rn_headers_free(&overlay->headers);
  rn_strings_free(&overlay->pre_includes);
  rn_strings_free(&overlay->folders);
  rn_text_free(&overlay->mirrors);
}
