#include "compile/compile_source.h"

#include <unistd.h>

#include "base/file.h"
#include "base/file_system.h"
#include "base/log.h"
#include "base/path.h"
#include "base/thread.h"
#include "compile/source/declarations.h"
#include "compile/source/dependencies.h"
#include "compile/source/failure.h"
#include "compile/source/file_names.h"
#include "compile/source/nvcc.h"
#include "compile/source/options.h"
#include "compile/worker/pool.h"
#include "image/symbols.h"
#include "ptx/cxx_name.h"

/* With fewer bytes of headers, a precompiled header saves less than it costs to make. */
#define LEAST_BYTES_TO_PRECOMPILE (2 * RN_MIB)

#define TYPE_PROBE "__rein_type_of"

typedef struct compilation {
  const rn_source_job *job;
  const rn_input *source;
  rn_dialect dialect;
  rn_tool nvcc;
  size_t implicit; /* the file that brings what nvcc includes unasked */
  bool wants_integers, wants_cxx;
  rn_overlay overlay;
  rn_dependencies dependencies;
  uint64_t began_ns;

  /* Of all the dialects' failures, the one that tells most. */
  rn_error_slot failure;
  size_t failure_errors;
  bool failure_is_nvccs;
} compilation;

static void compilation_free(compilation *self) {
  rn_overlay_free(&self->overlay);
  rn_dependencies_free(&self->dependencies);
  rn_error_discard(&self->failure);
}

static bool mentions(const rn_includes *includes, const char *words) {
  for (const rn_header *file = includes->files; file < includes->files + includes->file_count;
       file++)
    if (file->text && file->kind != RN_HEADER_STAND_IN && strstr(file->text, words)) return true;
  return false;
}

static bool has_stand_ins(const rn_includes *includes) {
  for (size_t i = 0; i < includes->keyed_count; i++)
    if (includes->files[i].kind == RN_HEADER_STAND_IN) return true;
  return false;
}

/* Whether the log of the failure that is kept has these words. */
static bool log_contains(const compilation *self, const char *words) {
  const rn_error_slot *failure = &self->failure;
  return strstr(failure->whole_log ? failure->whole_log : failure->record.log, words);
}

/* nvcc's headers often bring <stdint.h> along, but a source that does without it may define
 * uint64_t otherwise. So only one that has missed such a name gets it. */
static rein_status add_implicit_headers(compilation *self) {
  char text[128];
  self->wants_integers |= log_contains(self, "_t\" is undefined") ||
                          log_contains(self, "member \"uint") || log_contains(self, "member \"int");
  rn_format(text, sizeof text, "#include \"implicit.h\"\n%s%s",
            self->wants_integers ? "#include \"c/stdint.h\"\n" : "",
            self->wants_cxx ? "#include \"cxx/implicit.h\"\n" : "");
  return rn_includes_add_stand_in(self->job->includes, text, &self->implicit);
}

/* Zero unless precompiling would pay, and rein can tell when the result is out of date. */
static rn_pch_hint hint_for_pch(const compilation *self, const rn_request *request) {
  const rn_includes *includes = self->job->includes;
  const rn_strings *options = request->options;
  rn_pch_hint hint = {.may_make = !self->source->no_pch && !request->form.names_only,
                      .batch_size = self->job->batch_size};
  if (includes->header_bytes < LEAST_BYTES_TO_PRECOMPILE || includes->is_incomplete ||
      includes->is_unpredictable || request->form.jit.debug_info || request->form.names_only ||
      rn_options_have(options, "pch") || rn_options_have(options, "create-pch") ||
      rn_options_have(options, "use-pch") || mentions(includes, "__BASE_FILE__"))
    return hint;
  RN_AT_EXIT(rn_text_free) rn_text prefix = {0};
  RN_AT_EXIT(rn_strings_free) rn_strings form = {0};
  char here[PATH_MAX] = "";
  hint.prefix_size = rn_header_prefix(self->overlay.source.data, &prefix);
  rn_form_write_options(&request->form, &form);
  if (prefix.failed || form.failed || !(prefix.size || self->overlay.pre_includes.count) ||
      !getcwd(here, sizeof here))
    return hint;
  hint.key = includes->headers_key;
  rn_key_add(&hint.key, prefix.data, prefix.size);
  rn_key_add_number(&hint.key, self->dialect);
  rn_key_add_string(&hint.key, here);
  rn_key_add_strings(&hint.key, &form);
  rn_key_add_strings(&hint.key, options);
  return hint;
}

static rein_status run(compilation *self, const rn_request *request, rn_product *product) {
  if (self->dialect == RN_DIALECT_NVCC)
    return rn_nvcc_compile(&self->nvcc, request, product, &self->dependencies.files);
  rn_pch_hint hint = hint_for_pch(self, request);
  return rn_workers_compile(self->job->nvrtc, request, &hint, product);
}

static rein_status attempt(compilation *self, rn_dialect dialect, rn_product *product) {
  const rn_source_job *job = self->job;
  bool has_line_tables =
      job->form.jit.debug_info || (job->form.jit.line_info && !job->implies_lines);
  self->dialect = dialect;
  rn_product_free(product);
  rn_overlay_free(&self->overlay);
  if (dialect == RN_DIALECT_IMPLICIT) REIN_TRY(add_implicit_headers(self));
  REIN_TRY(rn_overlay_make(job->includes, dialect,
                           dialect == RN_DIALECT_IMPLICIT ? self->implicit : RN_NOWHERE,
                           dialect == RN_DIALECT_NVCC && has_line_tables, &self->overlay));
  const rn_request request = {job->form, self->source->contents.name, &self->source->options,
                              &self->source->names, &self->overlay};
  return run(self, &request, product);
}

static rein_status attempt_with_nvcc(compilation *self, rn_product *product) {
  REIN_TRY(rn_tool_choose(RN_TOOL_NVCC, self->job->nvcc_criteria, &self->nvcc));
  /* A header that was saved a moment ago must not look as if it changed during the compilation. */
  rn_sleep_ns(RN_FILE_CLOCK_LAG_NS);
  self->began_ns = rn_file_clock_ns();
  return attempt(self, RN_DIALECT_NVCC, product);
}

/* The attempt with the fewest errors has come closest to what the user meant. Where NVRTC stops at
 * host code, a header or an option, its log says nothing of the rest, so nvcc's failure is kept if
 * there is one. */
static void keep_best_failure(compilation *self, rn_dialect dialect, rn_failure kind, size_t errors,
                              rn_error_slot *failure) {
  bool is_nvccs = dialect == RN_DIALECT_NVCC, is_unread = !is_nvccs && kind > RN_FAILURE_WANTS_LINK;
  bool is_first = self->failure.record.status == REIN_OK;
  if (is_nvccs && failure->record.status != REIN_ERROR_INVALID_SOURCE) errors = SIZE_MAX - 1;
  if (is_nvccs && !*self->nvcc.path) errors = SIZE_MAX;
  if (is_unread) errors = SIZE_MAX;
  bool is_decisive = kind == RN_FAILURE_WANTS_LINK || (kind == RN_FAILURE_FINAL && !is_nvccs) ||
                     failure->record.status == REIN_ERROR_OUT_OF_MEMORY;
  if (!is_first && !is_decisive && errors >= self->failure_errors) {
    rn_error_discard(failure);
    return;
  }
  rn_error_discard(&self->failure);
  self->failure = *failure;
  self->failure_errors = errors;
  self->failure_is_nvccs = is_nvccs;
}

/* `*kind` is written only on failure. */
static bool succeeds(compilation *self, rn_dialect dialect, rn_product *product, rn_failure *kind) {
  rn_error_slot failure;
  rn_error_divert(&failure);
  rein_status status = dialect == RN_DIALECT_NVCC ? attempt_with_nvcc(self, product)
                                                  : attempt(self, dialect, product);
  size_t errors = rn_failure_error_count();
  if (status != REIN_OK) *kind = rn_failure_kind();
  rn_error_undivert(&failure);
  if (status == REIN_OK) {
    rn_error_discard(&failure);
    return true;
  }
  rn_log(REIN_LOG_DEBUG, "in the dialect '%c': %s", dialect, failure.record.message);
  keep_best_failure(self, dialect, *kind, errors, &failure);
  return false;
}

/* Whether a dialect of NVRTC's takes the source. If not, `*kind` is why the last one did not. */
static bool nvrtc_succeeds(compilation *self, rn_product *product, rn_failure *kind) {
  const rn_includes *includes = self->job->includes;
  if (succeeds(self, self->job->first, product, kind)) return true;
  if (*kind != RN_FAILURE_IN_SOURCE) return false;
  if (self->dialect == RN_DIALECT_PLAIN && succeeds(self, RN_DIALECT_IMPLICIT, product, kind))
    return true;
  /* libcu++ takes a second to read, and has an int64_t of its own, so it comes last. */
  self->wants_cxx =
      log_contains(self, "\"std\" has no member") || mentions(includes, "namespace std");
  if (*kind == RN_FAILURE_IN_SOURCE && self->wants_cxx &&
      succeeds(self, RN_DIALECT_IMPLICIT, product, kind))
    return true;
  if (*kind == RN_FAILURE_IN_SOURCE && has_stand_ins(includes) &&
      succeeds(self, RN_DIALECT_MINIMAL, product, kind))
    return true;
  return false;
}

static rein_status try_each_dialect(compilation *self, rn_product *product) {
  const rn_source_job *job = self->job;
  rn_failure kind = RN_FAILURE_IN_SOURCE;
  if (job->first != RN_DIALECT_NVCC && nvrtc_succeeds(self, product, &kind)) return REIN_OK;
  if (self->source->compiler != REIN_COMPILER_NVRTC && kind != RN_FAILURE_FINAL &&
      kind != RN_FAILURE_WANTS_LINK && succeeds(self, RN_DIALECT_NVCC, product, &kind))
    return REIN_OK;
  rein_status status = rn_error_adopt(&self->failure);
  rn_failure_explain(job->includes, self->failure_is_nvccs ? NULL : job->nvrtc);
  return status;
}

/* What the key leaves out must be recorded, or else the product is not for the cache. */
static void record_dependencies(compilation *self, rn_text *records) {
  const rn_includes *includes = self->job->includes;
  rn_dependencies *extra = &self->dependencies;
  extra->by_nvcc = self->dialect == RN_DIALECT_NVCC;
  if (!extra->by_nvcc && (includes->is_incomplete || !rn_includes_are_unchanged(includes))) {
    rn_log(REIN_LOG_INFO, "\"%s\" is not cached: %s", self->source->contents.name,
           includes->is_incomplete ? "a macro names a header, or an #include is hard to follow"
                                   : "CUDA's headers have just changed");
    rn_dependencies_forbid_caching(records);
    return;
  }
  if (!extra->by_nvcc && self->dialect != RN_DIALECT_IMPLICIT) return;
  for (size_t i = 0; i < includes->file_count; i++) {
    const rn_header *file = &includes->files[i];
    bool is_on_disk = file->kind == RN_HEADER_USER || file->kind == RN_HEADER_CUDA;
    if (!extra->by_nvcc && is_on_disk && i >= includes->keyed_count)
      rn_strings_add(&extra->files, "%s", file->path);
    if (extra->by_nvcc && file->has_computed_include && file->kind != RN_HEADER_CUDA)
      rn_strings_add(&extra->folders, "%.*s.", rn_path_folder_size(file->path), file->path);
  }
  for (size_t i = 0; i < includes->user_folder_count; i++)
    rn_strings_add(&extra->folders, "%s", includes->folders[i].path);
  if (includes->is_incomplete) rn_dependencies_watch_neighbours(extra);
  rn_dependencies_record(extra, self->began_ns, self->job->nvcc_criteria, records);
}

/* The symbol of a template that is instantiated with a kernel's type spells that type out. If
 * the compiler refuses, the kernels that it did not complain of are added to `left`. */
static rein_status ask_for_c_params(compilation *self, const rn_strings *kernels, rn_text *c_params,
                                    rn_strings *left) {
  RN_AT_EXIT(rn_strings_free) rn_strings names = {0};
  RN_AT_EXIT(rn_product_free) rn_product answer = {0};
  for (size_t i = 0; i < kernels->count; i++)
    rn_strings_add(&names, TYPE_PROBE "<decltype(%s)>", kernels->items[i]);
  if (names.failed) return rn_fail_memory();
  rn_request request = {self->job->form, self->source->contents.name, &self->source->options,
                        &names, &self->overlay};
  request.form.output = REIN_IMAGE_PTX;
  request.form.names_only = true;
  rein_status status;
  {
    RN_DIVERTED(attempt); /* a kernel that cannot be named only goes without its types */
    status = run(self, &request, &answer);
    for (size_t i = 0; status != REIN_OK && i < kernels->count; i++) {
      char quoted[256];
      rn_format(quoted, sizeof quoted, "\"%s\"", kernels->items[i]);
      if (!strstr(rein_last_error_log(), quoted)) rn_strings_add(left, "%s", kernels->items[i]);
    }
  }
  if (status != REIN_OK) return status == REIN_ERROR_OUT_OF_MEMORY ? rn_fail_memory() : REIN_OK;

  const char *name, *symbol;
  size_t offset = 0;
  for (size_t i = 0; rn_pairs_next(&answer.notes[RN_NOTE_LOWERED_NAMES], &offset, &name, &symbol);
       i++) {
    RN_AT_EXIT(rn_cxx_name_free) rn_cxx_name readable = {0};
    REIN_TRY(rn_cxx_name_read(symbol, &readable));
    readable.text.data[readable.name_size - 1] = '\0';
    const char *list = strchr(readable.text.data, '(');
    if (list) rn_pairs_add(c_params, kernels->items[i], list);
  }
  return REIN_OK;
}

/* Asks the compiler for the C types of the extern "C" kernels whose text does not show them. The
 * others are not stored, since each build reads them from the text. */
static rein_status add_hidden_c_params(compilation *self, rn_product *product) {
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  RN_OWNED rn_image *image = NULL;
  RN_AT_EXIT(rn_text_free) rn_text shown = {0};
  RN_AT_EXIT(rn_strings_free) rn_strings undetermined = {0};
  REIN_TRY(rn_contents_copy(rn_span_of(product->code), self->source->contents.name, REIN_IMAGE_NONE,
                            &contents));
  REIN_TRY(rn_image_create(&contents, &image));
  rn_types_apply(&image->interface, &product->notes[RN_NOTE_PARAM_TYPES]);
  REIN_TRY(rn_declarations_read(self->job->includes, &image->interface, &shown, &undetermined));
  if (!undetermined.count) return REIN_OK;

  rn_text_printf(&self->overlay.source,
                 "\n\ntemplate <class> __global__ void " TYPE_PROBE "() {}\n");
  if (self->overlay.source.failed) return rn_fail_memory();
  RN_AT_EXIT(rn_strings_free) rn_strings left = {0};
  RN_AT_EXIT(rn_strings_free) rn_strings given_up = {0};
  rn_text *c_params = &product->notes[RN_NOTE_C_PARAMS];
  REIN_TRY(ask_for_c_params(self, &undetermined, c_params, &left));
  if (!left.count || left.count == undetermined.count) return REIN_OK;
  return ask_for_c_params(self, &left, c_params, &given_up);
}

rein_status rn_source_compile(const rn_source_job *job, rn_product *product) {
  RN_AT_EXIT(compilation_free)
  compilation self = {
      .job = job, .source = job->includes->source, .began_ns = job->includes->began_ns};
  REIN_TRY(try_each_dialect(&self, product));
  char here[PATH_MAX];
  if (job->implies_lines && getcwd(here, sizeof here)) rn_make_files_relative(&product->code, here);
  REIN_TRY(add_hidden_c_params(&self, product));
  rn_text_append(&product->notes[RN_NOTE_DIALECTS], &(char){(char)self.dialect}, 1);
  record_dependencies(&self, &product->notes[RN_NOTE_DEPENDENCIES]);
  return rn_product_check(product);
}
