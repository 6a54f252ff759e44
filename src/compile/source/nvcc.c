#include "compile/source/nvcc.h"

#include <stdlib.h>

#include "compile/common/diagnose.h"
#include "compile/source/dependencies.h"
#include "compile/source/nvcc_folder.h"
#include "compile/source/options.h"
#include "image/text.h"
#include "ptx/cxx_name.h"
#include "ptx/cxx_spelling.h"
#include "ptx/lookup.h"
#include "toolkit/helper.h"
#include "toolkit/tool_version.h"

#define OUTPUT "output"
#define NAME_VARIABLE "__rein_name_"
#define MOST_TARGETS 128

/* These characters mean nothing special to a shell. */
#define SAFE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _-+=,./:"

typedef struct run {
  const rn_tool *nvcc;
  const rn_request *request;
  rn_code_form form;
  rn_nvcc_folder folder;
  rn_text log;
  rn_bytes output, ptx, rule;
} run;

static void run_end(run *self) {
  rn_nvcc_folder_remove(&self->folder);
  rn_text_free(&self->log);
  rn_bytes_free(&self->output);
  rn_bytes_free(&self->ptx);
  rn_bytes_free(&self->rule);
}

/* These options only make NVRTC laxer or faster, so nvcc does without them. */
static bool is_for_nvrtc_alone(rn_option option) {
  static const char *const names[] = {"default-device",
                                      "device-as-default-execution-space",
                                      "device-int128",
                                      "device-float128",
                                      "builtin-move-forward",
                                      "builtin-initializer-list",
                                      "minimal",
                                      "modify-stack-limit",
                                      "no-source-include",
                                      "no-cache",
                                      "pch",
                                      "create-pch",
                                      "use-pch",
                                      "pch-dir",
                                      "pch-verbose",
                                      "pch-messages",
                                      "instantiate-templates-in-pch"};
  for (size_t i = 0; i < RN_COUNT(names); i++)
    if (rn_option_is(option, names[i])) return true;
  return false;
}

static rein_status write_words(const run *self, rn_strings *words) {
  static const char *const phases[] = {
      [REIN_IMAGE_PTX] = "-ptx", [REIN_IMAGE_CUBIN] = "-cubin", [REIN_IMAGE_LTO_IR] = "-fatbin"};
  /* Many projects' builds turn on the two extensions, which only let more programs compile. */
  rn_strings_add_each(words, "",
                      REIN_STRINGS(self->nvcc->path, phases[self->form.output],
                                   (RN_NVCC_SOURCE ".cu"), "-o", OUTPUT, "--keep", "--no-compress",
                                   "-Xcompiler", ("@" RN_NVCC_HOST_ARGUMENTS),
                                   "--expt-relaxed-constexpr", "--extended-lambda",
                                   "-Wno-deprecated-gpu-targets", RN_NVCC_AS_WRITTEN));
  rn_form_write_options(&self->form, words);
  rn_option option;
  for (size_t index = 0; rn_option_next(self->request->options, &index, &option);) {
    rn_span text = option.value;
    if (option.kind != RN_OPTION_OTHER || !text.size || is_for_nvrtc_alone(option)) continue;
    if (strspn(text.data, SAFE_CHARACTERS) < text.size)
      return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                     "nvcc would hand the option \"%.200s\" to a shell; only macros, folders and "
                     "headers may have characters other than letters, digits and \"_-+=,./:\"",
                     text.data);
    rn_strings_add(words, "%.*s", (int)text.size, text.data);
  }
  return words->failed ? rn_fail_memory() : REIN_OK;
}

/* Taking an address instantiates a template. In a variable of the device, PTX also shows whose
 * address it is, but the variable would then be part of the code. */
static void write_epilogue(const run *self, rn_text *epilogue) {
  const rn_strings *names = self->request->names;
  rn_text_printf(epilogue, "#line 2 \"" RN_NAMES_FILE "\"\n");
  for (size_t i = 0; i < names->count; i++)
    rn_text_printf(epilogue, "%sconst void *" NAME_VARIABLE "%zu = (const void *)%s%s;\n",
                   self->form.names_only ? "__device__ " : "", i,
                   strchr("&(", names->items[i][strspn(names->items[i], " ")]) ? "" : "&",
                   names->items[i]);
}

static rein_status start(run *self) {
  RN_AT_EXIT(rn_strings_free) rn_strings words = {0};
  RN_AT_EXIT(rn_text_free) rn_text epilogue = {0};
  REIN_TRY(write_words(self, &words));
  write_epilogue(self, &epilogue);
  if (epilogue.failed) return rn_fail_memory();
  REIN_TRY(rn_nvcc_folder_make(&self->folder, self->request, epilogue.data));

  /* The helper removes the folder when its channel is closed, so the files are read first. */
  RN_AT_EXIT(rn_program_close) rn_program nvcc = RN_PROGRAM_INIT;
  REIN_TRY(rn_helper_run(&words, self->folder.path, &nvcc, &self->log));
  REIN_TRY(rn_nvcc_folder_read(&self->folder, OUTPUT, &self->output));
  REIN_TRY(rn_nvcc_folder_read(&self->folder, RN_NVCC_RULE, &self->rule));
  return rn_nvcc_folder_read(&self->folder,
                             self->form.output == REIN_IMAGE_PTX ? OUTPUT : RN_NVCC_SOURCE ".ptx",
                             &self->ptx);
}

static rein_status fit_target(run *self) {
  RN_AT_EXIT(rn_text_free) rn_text list = {0};
  int targets[MOST_TARGETS];
  size_t count = 0;
  REIN_TRY(rn_nvcc_ask(self->nvcc->path, "--list-gpu-code", &list));
  for (const char *at = list.data; count < MOST_TARGETS && at && (at = strstr(at, "sm_"));)
    targets[count++] = (int)strtol(at += strlen("sm_"), NULL, 10);
  if (!count)
    return RN_FAIL(REIN_ERROR_NO_COMPILER, "\"%s\" does not list its targets", self->nvcc->path);
  return rn_form_fit_target(&self->form, targets, count, self->nvcc->path,
                            "use the nvcc of an older toolkit");
}

static bool says(const run *self, const char *words) {
  return strstr(rn_text_string(&self->log), words);
}

/* nvcc's exit status is not known here, but nvcc reports each step that it could not finish. */
static rein_status check(const run *self) {
  const char *name = self->request->name;
  rn_span log = {rn_text_string(&self->log), self->log.size}, cause = rn_log_first_error(log);
  bool died = says(self, RN_HELPER_DIED);
  if (self->output.size && self->ptx.size && !died) return REIN_OK;
  if (died || !log.size)
    rn_error_set(REIN_ERROR_COMPILER_CRASHED, "nvcc crashed or was killed on \"%s\": %.*s", name,
                 (int)cause.size, cause.data);
  else if (says(self, RN_HELPER_CANNOT_RUN))
    rn_error_set(REIN_ERROR_NO_COMPILER, "%.*s; install nvcc again", (int)cause.size, cause.data);
  else if (says(self, "host compiler properties") || says(self, "unsupported GNU version"))
    rn_error_set(REIN_ERROR_NO_COMPILER,
                 "\"%s\" has no host compiler that it can use for \"%s\"; install g++, or name one "
                 "in NVCC_CCBIN. It said: %.*s",
                 self->nvcc->path, name, (int)cause.size, cause.data);
  else
    rn_error_set(says(self, "nvcc fatal") ? REIN_ERROR_INVALID_VALUE : REIN_ERROR_INVALID_SOURCE,
                 "\"%s\" does not compile with nvcc: %.*s", name, (int)cause.size, cause.data);
  return rn_error_attach_log(log, name);
}

static rein_status compile(run *self) {
  REIN_TRY(start(self));
  if (self->output.size || !says(self, "Unsupported gpu architecture")) return check(self);
  run_end(self);
  REIN_TRY(fit_target(self));
  REIN_TRY(start(self));
  return check(self);
}

/* From a line such as: .global .align 8 .u64 __rein_name_0 = generic(_ZN3lib5tableE); */
static rein_status read_names(const run *self, rn_text *pairs) {
  const rn_strings *names = self->request->names;
  for (size_t i = 0; i < names->count; i++) {
    char lead[64];
    rn_format(lead, sizeof lead, NAME_VARIABLE "%zu = ", i);
    const char *symbol = strstr(self->ptx.data, lead);
    if (!symbol)
      return RN_FAIL(REIN_ERROR_INVALID_SOURCE, "\"%s\" has no kernel or variable called \"%s\"",
                     self->request->name, names->items[i]);
    symbol += strlen(lead);
    if (rn_span_starts(rn_span_of_string(symbol), "generic(")) symbol += strlen("generic(");
    rn_text_append(pairs, names->items[i], strlen(names->items[i]) + 1);
    rn_text_append(pairs, symbol, rn_cxx_word_size(symbol));
    rn_text_append(pairs, "", 1);
  }
  return pairs->failed ? rn_fail_memory() : REIN_OK;
}

/* `*symbol` is NULL if the code has no one symbol of that name. */
static rein_status find(const rn_interface *code, const char *name, const rn_symbol **symbol) {
  rein_status status = REIN_ERROR_NOT_FOUND;
  {
    RN_DIVERTED(attempt);
    for (int pass = 0; pass < 2 && status == REIN_ERROR_NOT_FOUND; pass++)
      status = rn_interface_look_up(code, pass ? RN_SYMBOL_VARIABLE : RN_SYMBOL_KERNEL, name, "",
                                    symbol);
  }
  return status == REIN_ERROR_OUT_OF_MEMORY ? rn_fail_memory() : REIN_OK;
}

static rein_status ask_for_names(const run *self, rn_text *pairs) {
  RN_AT_EXIT(run_end)
  run probe = {.nvcc = self->nvcc, .request = self->request, .form = self->form};
  probe.form.names_only = true;
  probe.form.output = REIN_IMAGE_PTX;
  REIN_TRY(compile(&probe));
  return read_names(&probe, pairs);
}

/* A name can mostly be recognised among the symbols. One with a typedef or an enumerator takes a
 * second run, in which a static name has another symbol that reads the same. */
static rein_status collect_names(run *self, rn_text *pairs) {
  const rn_strings *names = self->request->names;
  RN_AT_EXIT(rn_interface_free) rn_interface code = {0};
  RN_AT_EXIT(rn_text_free) rn_text asked = {0};
  if (names->count)
    REIN_TRY(rn_ptx_scan(self->ptx.data, self->ptx.size, self->request->name, &code));
  for (size_t i = 0; i < names->count; i++) {
    const rn_symbol *symbol;
    REIN_TRY(find(&code, names->items[i], &symbol));
    if (!symbol && !asked.size) REIN_TRY(ask_for_names(self, &asked));
    const char *lowered = symbol ? symbol->name : rn_pairs_get(&asked, names->items[i]);
    if (!rn_interface_find(&code, lowered)) {
      RN_AT_EXIT(rn_cxx_name_free) rn_cxx_name readable = {0};
      REIN_TRY(rn_cxx_name_read(lowered, &readable));
      REIN_TRY(find(&code, readable.text.data, &symbol));
    }
    rn_pairs_add(pairs, names->items[i], symbol ? symbol->name : lowered);
  }
  return REIN_OK;
}

/* A relative path is in nvcc's folder: a file from memory, unless a mirror's link leads out. */
static void collect_files(const run *self, rn_strings *files) {
  RN_AT_EXIT(rn_strings_free) rn_strings all = {0};
  if (self->rule.size) rn_dependencies_read_rule(self->rule.data, &all);
  for (size_t i = 0; i < all.count; i++) {
    const char *path = all.items[i], *mirror, *home, *inside;
    if (*path == '/') rn_strings_add(files, "%s", path);
    for (size_t at = 0;
         *path != '/' && rn_pairs_next(&self->request->overlay->mirrors, &at, &mirror, &home);)
      if ((inside = strstr(path, mirror)) && strchr(inside += strlen(mirror), '/'))
        rn_strings_add(files, "%s%s", home, inside);
  }
  files->failed |= all.failed || !all.count;
}

rein_status rn_nvcc_compile(const rn_tool *nvcc, const rn_request *request, rn_product *product,
                            rn_strings *files) {
  RN_AT_EXIT(run_end) run self = {.nvcc = nvcc, .request = request, .form = request->form};
  rn_text *names = &product->notes[RN_NOTE_LOWERED_NAMES];
  if (self.form.names_only) return ask_for_names(&self, names);
  REIN_TRY(compile(&self));
  rn_product_add_log(product, request, (rn_span){self.log.data, self.log.size});
  if (self.form.output == REIN_IMAGE_CUBIN)
    REIN_TRY(rn_product_add_types(product, &self.ptx, request->name));
  rn_ptx_make_ascii(&self.ptx);
  REIN_TRY(collect_names(&self, names));
  collect_files(&self, files);
  product->code = self.output;
  self.output = (rn_bytes){0};
  return rn_product_check(product);
}
