#include "compile/source/nvrtc.h"

#include "compile/common/diagnose.h"
#include "compile/source/options.h"
#include "toolkit/tool_load.h"

typedef void *nvrtc_program;
enum { NVRTC_OUT_OF_MEMORY = 1, NVRTC_INVALID_OPTION = 5, NVRTC_BUILTINS_FAILED = 7 };

#define MOST_TARGETS 128

/* Two of CUB's headers nearly fill the default of 256 MiB. Only what is used takes memory. */
#define PCH_HEAP_BYTES RN_GIB
#define NO_PCH_WARNING "20283"

#define NVRTC_FUNCTIONS(X)                                                                         \
  X(Version, (int *major, int *minor))                                                             \
  X(GetNumSupportedArchs, (int *count))                                                            \
  X(GetSupportedArchs, (int *targets))                                                             \
  X(CreateProgram, (nvrtc_program * program, const char *text, const char *name, int header_count, \
                    const char *const *headers, const char *const *header_names))                  \
  X(DestroyProgram, (nvrtc_program * program))                                                     \
  X(AddNameExpression, (nvrtc_program program, const char *name))                                  \
  X(CompileProgram, (nvrtc_program program, int count, const char *const *options))                \
  X(GetLoweredName, (nvrtc_program program, const char *name, const char **symbol))

/* Each has nvrtcGetNAMESize and nvrtcGetNAME. */
#define NVRTC_OUTPUTS(X) X(ProgramLog) X(PTX) X(CUBIN) X(LTOIR)

typedef struct nvrtc {
#define DECLARE(name, parameters) int(*name) parameters;
  NVRTC_FUNCTIONS(DECLARE)
#undef DECLARE
#define DECLARE(name) rn_tool_output name;
  NVRTC_OUTPUTS(DECLARE)
#undef DECLARE
  int (*SetPCHHeapSize)(size_t size); /* NULL before 12.8 */
  int major, minor;
  int targets[MOST_TARGETS], target_count;
} nvrtc;

/* NVRTC opens its builtins by bare name, which works only if they are on the loader's path or
 * already loaded. Where they are not beside it, the compilation says so. */
static void preload_builtins(const rn_tool *tool, const nvrtc *api) {
  char path[PATH_MAX];
  RN_AT_EXIT(rn_text_free) rn_text ignored = {0};
  rn_format(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d",
            (int)(strrchr(tool->path, '/') - tool->path), tool->path, api->major, api->minor);
  rn_library_open(path, &ignored);
}

static rein_status bind(void *library, const rn_tool *tool, void *table) {
  nvrtc *api = table;
#define BIND(name, parameters) REIN_TRY(rn_tool_bind(library, tool, "nvrtc" #name, &api->name));
  NVRTC_FUNCTIONS(BIND)
#undef BIND
#define BIND(name) REIN_TRY(rn_tool_bind_output(library, tool, "nvrtcGet" #name, "", &api->name));
  NVRTC_OUTPUTS(BIND)
#undef BIND
  if (api->Version(&api->major, &api->minor) || api->GetNumSupportedArchs(&api->target_count) ||
      api->target_count > MOST_TARGETS || api->GetSupportedArchs(api->targets))
    return RN_FAIL(REIN_ERROR_NO_COMPILER, "\"%s\" does not list its targets", tool->path);
  api->SetPCHHeapSize = (int (*)(size_t))rn_library_symbol(library, "nvrtcSetPCHHeapSize");
  preload_builtins(tool, api);
  return REIN_OK;
}

typedef struct run {
  const nvrtc *api;
  const rn_tool *tool;
  const rn_request *request;
  rn_code_form form;
  rn_pch *pch;
  nvrtc_program program;
} run;

static void run_end(run *self) {
  if (self->program) self->api->DestroyProgram(&self->program);
}

static rein_status fit_target(run *self) {
  const nvrtc *api = self->api;
  char title[32];
  rn_format(title, sizeof title, "NVRTC %d.%d", api->major, api->minor);
  return rn_form_fit_target(&self->form, api->targets, (size_t)api->target_count, title,
                            "use an older one, such as `pip install nvidia-cuda-nvrtc-cu12`");
}

static void write_options(const run *self, rn_strings *options) {
  static const char *const leads[] = {[RN_OPTION_OTHER] = "",
                                      [RN_OPTION_DEFINE] = "--define-macro=",
                                      [RN_OPTION_UNDEFINE] = "--undefine-macro="};
  const rn_overlay *overlay = self->request->overlay;
  rn_form_write_options(&self->form, options);
  if (self->api->major > 12 || self->api->minor >= 9) {
    /* It would otherwise start the driver, to use the driver's cache. */
    rn_strings_add(options, "--no-cache");
    if (self->form.names_only) rn_strings_add(options, "--fdevice-syntax-only");
  }
  if (self->pch) {
    rn_strings_add(options, "--%s-pch=%s", self->pch->is_new ? "create" : "use", self->pch->path);
    rn_strings_add(options, "--diag-suppress=" NO_PCH_WARNING);
  }
  rn_option option;
  for (size_t index = 0; rn_option_next(self->request->options, &index, &option);)
    if (leads[option.kind])
      rn_strings_add(options, "%s%.*s", leads[option.kind], (int)option.value.size,
                     option.value.data);
  rn_strings_add_all(options, "--pre-include=", &overlay->pre_includes);
  rn_strings_add_all(options, "--include-path=", &overlay->folders);
}

/* Left to itself, NVRTC would precompile the #define lines after the headers too, and those are
 * what differs between one source and the next. */
static void write_source(const run *self, rn_text *text) {
  const rn_text *source = &self->request->overlay->source;
  size_t prefix_size = self->pch ? self->pch->prefix_size : 0;
  rn_text_append(text, source->data, prefix_size);
  if (self->pch)
    rn_text_printf(text, "#pragma nv_hdrstop\n#line %zu\n",
                   rn_c_line_at(source->data, prefix_size));
  rn_text_append(text, source->data + prefix_size, source->size - prefix_size);
}

/* NVRTC gives a precompiled header one line of its log. The headers' warnings take its place, so
 * that the log reads the same with and without. Any other mention of the file means trouble. */
static void write_log(const run *self, const char *given, rn_text *log) {
  rn_pch *pch = self->pch;
  const char *mention = pch ? strstr(given, pch->is_new ? ": creating precompiled header file"
                                                        : ": using precompiled header file")
                            : NULL;
  if (mention) {
    const char *line = mention;
    while (line > given && line[-1] != '\n')
      line--;
    if (pch->is_new) rn_text_append(pch->log, given, (size_t)(line - given));
    rn_text_join(log, pch->log);
    given = mention + strcspn(mention, "\n");
    given += *given != '\0';
  }
  rn_text_append(log, given, strlen(given));
  if (pch)
    pch->is_suspect =
        strstr(given, pch->path) || strstr(given, "PCH") || strstr(given, "mapped memory");
}

static rein_status fail_compilation(const run *self, int result, rn_span log) {
  if (result == NVRTC_OUT_OF_MEMORY) return rn_fail_memory();
  rn_span cause = rn_log_first_error(log);
  if (result == NVRTC_BUILTINS_FAILED)
    rn_error_set(REIN_ERROR_NO_COMPILER,
                 "NVRTC cannot load libnvrtc-builtins.so.%d.%d, which belongs beside \"%s\"; "
                 "install NVRTC again",
                 self->api->major, self->api->minor, self->tool->path);
  else
    rn_error_set(result == NVRTC_INVALID_OPTION ? REIN_ERROR_INVALID_VALUE
                                                : REIN_ERROR_INVALID_SOURCE,
                 "\"%s\" does not compile: %.*s", self->request->name, (int)cause.size, cause.data);
  return rn_error_attach_log(log, self->request->name);
}

static rein_status compile(run *self, rn_product *product) {
  const nvrtc *api = self->api;
  const rn_request *request = self->request;
  const rn_headers *headers = &request->overlay->headers;
  RN_AT_EXIT(rn_strings_free) rn_strings options = {0};
  RN_AT_EXIT(rn_text_free) rn_text source = {0};
  write_options(self, &options);
  write_source(self, &source);
  if (options.failed || source.failed ||
      api->CreateProgram(&self->program, source.data, request->name, (int)headers->names.count,
                         rn_strings_items(&headers->texts), rn_strings_items(&headers->names)))
    return rn_fail_memory();
  int result = 0;
  for (size_t i = 0; !result && i < request->names->count; i++)
    result = api->AddNameExpression(self->program, request->names->items[i]);
  if (!result)
    result = api->CompileProgram(self->program, (int)options.count, rn_strings_items(&options));

  RN_AT_EXIT(rn_bytes_free) rn_bytes given = {0};
  RN_AT_EXIT(rn_text_free) rn_text log = {0};
  REIN_TRY(rn_tool_read_text(&api->ProgramLog, self->program, &given));
  write_log(self, given.data, &log);
  if (log.failed) return rn_fail_memory();
  if (result) return fail_compilation(self, result, (rn_span){log.data, log.size});
  rn_product_add_log(product, request, (rn_span){log.data, log.size});
  return REIN_OK;
}

static rein_status collect_names(const run *self, rn_text *pairs) {
  const rn_strings *names = self->request->names;
  for (size_t i = 0; i < names->count; i++) {
    const char *symbol;
    if (self->api->GetLoweredName(self->program, names->items[i], &symbol))
      return RN_FAIL(REIN_ERROR_INVALID_SOURCE, "\"%s\" has no kernel or variable called \"%s\"",
                     self->request->name, names->items[i]);
    rn_pairs_add(pairs, names->items[i], symbol);
  }
  return REIN_OK;
}

static rein_status collect_code(const run *self, rn_product *product) {
  const nvrtc *api = self->api;
  rein_image_kind output = self->form.output;
  if (output == REIN_IMAGE_PTX)
    REIN_TRY(rn_tool_read_text(&api->PTX, self->program, &product->code));
  else
    REIN_TRY(rn_tool_read(output == REIN_IMAGE_CUBIN ? &api->CUBIN : &api->LTOIR, self->program,
                          &product->code));
  if (product->code.size == 0)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "NVRTC made no code of \"%s\"; choose the target and LTO with rein's own "
                   "options, not with NVRTC's",
                   self->request->name);
  if (output != REIN_IMAGE_CUBIN) return REIN_OK;
  RN_AT_EXIT(rn_bytes_free) rn_bytes ptx = {0};
  REIN_TRY(rn_tool_read_text(&api->PTX, self->program, &ptx));
  return rn_product_add_types(product, &ptx, self->request->name);
}

/* Setting the size again would invalidate the precompiled headers that exist. A worker has one
 * thread and one NVRTC.
 */
static void size_pch_heap(const nvrtc *api) {
  static bool is_sized;
  if (!is_sized) api->SetPCHHeapSize(PCH_HEAP_BYTES);
  is_sized = true;
}

rein_status rn_nvrtc_compile(const rn_tool *tool, const rn_request *request, rn_pch *pch,
                             rn_product *product) {
  const void *api;
  REIN_TRY(rn_tool_load(tool, bind, sizeof(nvrtc), &api));
  RN_AT_EXIT(run_end) run self = {api, tool, request, request->form, NULL, NULL};
  if (pch && self.api->SetPCHHeapSize) {
    self.pch = pch;
    size_pch_heap(api);
  }
  REIN_TRY(fit_target(&self));
  REIN_TRY(compile(&self, product));
  REIN_TRY(collect_names(&self, &product->notes[RN_NOTE_LOWERED_NAMES]));
  if (!self.form.names_only) REIN_TRY(collect_code(&self, product));
  return rn_product_check(product);
}
