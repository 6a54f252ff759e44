#include "compile/nvrtc.h"

#include "compile/diagnose.h"
#include "compile/jit.h"
#include "compile/tool_load.h"
#include "image/symbols.h"
#include "image/text.h"

typedef void *nvrtc_program;
enum { NVRTC_OUT_OF_MEMORY = 1, NVRTC_INVALID_OPTION = 5, NVRTC_BUILTINS_FAILED = 7 };

#define MOST_TARGETS 128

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
  preload_builtins(tool, api);
  return REIN_OK;
}

typedef struct run {
  const nvrtc *api;
  const rn_nvrtc_job *job;
  const char *name;
  rein_target target;
  rein_image_kind output;
  nvrtc_program program;
} run;

static void run_end(run *self) {
  if (self->program) self->api->DestroyProgram(&self->program);
}

/* For a GPU that NVRTC does not know, PTX for the nearest older one lets the driver finish. */
static rein_status settle_target(run *self) {
  const nvrtc *api = self->api;
  int wanted = rn_target_number(self->target), nearest = 0;
  for (int i = 0; i < api->target_count; i++)
    if (api->targets[i] <= wanted) nearest = RN_MAX(nearest, api->targets[i]);
  if (nearest == wanted) return REIN_OK;
  if (nearest == 0)
    return RN_FAIL(
        REIN_ERROR_NOT_SUPPORTED,
        "NVRTC %d.%d compiles for sm_%d and later, not for sm_%d; use an older one, such "
        "as `pip install nvidia-cuda-nvrtc-cu12`",
        api->major, api->minor, api->targets[0], wanted);
  self->target = nearest;
  self->output = REIN_IMAGE_PTX;
  return REIN_OK;
}

static void write_options(const run *self, rn_strings *options) {
  const rn_nvrtc_job *job = self->job;
  const rein_jit_desc *jit = job->jit;
  rn_strings_add(options, "-arch=%s_%d%s", self->output == REIN_IMAGE_PTX ? "compute" : "sm",
                 rn_target_number(self->target), rn_target_suffix(self->target));
  /* From 12.9 it would otherwise start the driver, to use the driver's cache. */
  if (self->api->major * 100 + self->api->minor >= 1209) rn_strings_add(options, "--no-cache");
  if (job->relocatable) rn_strings_add(options, "-rdc=true");
  if (self->output == REIN_IMAGE_LTO_IR) rn_strings_add(options, "-dlto");
  if (jit->debug_info || jit->line_info)
    rn_strings_add(options, jit->debug_info ? "-G" : "-lineinfo");
  if (jit->max_registers) rn_strings_add(options, "-maxrregcount=%u", jit->max_registers);
  if (self->output == REIN_IMAGE_CUBIN) {
    if (jit->verbose) rn_strings_add(options, "--ptxas-options=-v");
    if (jit->optimization != REIN_OPTIMIZE_O4 && !jit->debug_info)
      rn_strings_add(options, "--ptxas-options=-O%d", rn_jit_level(jit));
  }
  for (size_t i = 0; i < job->source->options.count; i++)
    rn_strings_add(options, "%s", job->source->options.items[i]);
  for (size_t i = 0; i < job->includes->folders.count; i++)
    rn_strings_add(options, "--include-path=%s", job->includes->folders.items[i]);
  const rn_text *cuda = &job->cuda_headers->list;
  for (size_t at = 0; at < cuda->size; at += strlen(cuda->data + at) + 1)
    rn_strings_add(options, "--include-path=%s", cuda->data + at);
}

static rein_status fail_compilation(const run *self, int result, rn_span log) {
  if (result == NVRTC_OUT_OF_MEMORY) return rn_fail_memory();
  rn_span cause = rn_log_first_error(log);
  if (result == NVRTC_BUILTINS_FAILED) {
    rn_error_set(REIN_ERROR_NO_COMPILER,
                 "NVRTC cannot load libnvrtc-builtins.so.%d.%d, which belongs beside \"%s\"; "
                 "install NVRTC again",
                 self->api->major, self->api->minor, self->job->tool->path);
  } else {
    rn_error_set(result == NVRTC_INVALID_OPTION ? REIN_ERROR_INVALID_VALUE
                                                : REIN_ERROR_INVALID_SOURCE,
                 "\"%s\" does not compile: %.*s", self->name, (int)cause.size, cause.data);
    if (rn_span_contains(cause, "open source file"))
      rn_error_append_header_help(self->job->tool, self->job->cuda_headers);
  }
  return rn_error_attach_log(log, self->name);
}

bool rn_nvrtc_failure_wants_link(void) {
  const char *log = rein_last_error_log();
  return strstr(log, "device-side kernel launch") || strstr(log, "Unresolved extern") ||
         strstr(log, "separate compilation");
}

static rein_status compile(run *self, rn_product *product) {
  const nvrtc *api = self->api;
  const rn_input *source = self->job->source;
  const rn_headers *headers = &self->job->includes->headers;
  RN_AT_EXIT(rn_strings_free) rn_strings options = {0};
  write_options(self, &options);
  if (options.failed ||
      api->CreateProgram(&self->program, source->contents.bytes.data, self->name,
                         (int)headers->names.count, rn_strings_items(&headers->texts),
                         rn_strings_items(&headers->names)))
    return rn_fail_memory();
  int result = 0;
  for (size_t i = 0; !result && i < source->names.count; i++)
    result = api->AddNameExpression(self->program, source->names.items[i]);
  if (!result)
    result = api->CompileProgram(self->program, (int)options.count, rn_strings_items(&options));

  RN_AT_EXIT(rn_bytes_free) rn_bytes log = {0};
  REIN_TRY(rn_tool_read_text(&api->ProgramLog, self->program, &log));
  if (result) return fail_compilation(self, result, rn_span_of(log));
  bool warns = rn_span_contains(rn_span_of(log), "warning");
  if (warns) rn_log_append(&product->notes[RN_NOTE_ERROR_LOG], rn_span_of(log), self->name);
  if (!warns || self->job->jit->verbose)
    rn_log_append(&product->notes[RN_NOTE_INFO_LOG], rn_span_of(log), self->name);
  return REIN_OK;
}

static rein_status collect_names(const run *self, rn_text *pairs) {
  const rn_strings *names = &self->job->source->names;
  for (size_t i = 0; i < names->count; i++) {
    const char *symbol;
    if (self->api->GetLoweredName(self->program, names->items[i], &symbol))
      return RN_FAIL(REIN_ERROR_INVALID_SOURCE, "\"%s\" has no kernel or variable called \"%s\"",
                     self->name, names->items[i]);
    rn_text_append(pairs, names->items[i], strlen(names->items[i]) + 1);
    rn_text_append(pairs, symbol, strlen(symbol) + 1);
  }
  return REIN_OK;
}

/* A cubin forgets its parameters' types; the PTX that it was made from has them. */
static rein_status collect_types(const run *self, rn_text *types) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes ptx = {0};
  RN_AT_EXIT(rn_interface_free) rn_interface interface = {0};
  REIN_TRY(rn_tool_read_text(&self->api->PTX, self->program, &ptx));
  rn_ptx_make_ascii(&ptx);
  REIN_TRY(rn_ptx_scan(ptx.data, ptx.size, self->name, &interface));
  rn_types_write(&interface, types);
  return REIN_OK;
}

static rein_status collect_code(const run *self, rn_product *product) {
  const nvrtc *api = self->api;
  if (self->output == REIN_IMAGE_PTX)
    REIN_TRY(rn_tool_read_text(&api->PTX, self->program, &product->code));
  else
    REIN_TRY(rn_tool_read(self->output == REIN_IMAGE_CUBIN ? &api->CUBIN : &api->LTOIR,
                          self->program, &product->code));
  if (product->code.size == 0)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "NVRTC made no code of \"%s\"; choose the target and LTO with rein's own "
                   "options, not with NVRTC's",
                   self->name);
  if (self->output != REIN_IMAGE_CUBIN) return REIN_OK;
  return collect_types(self, &product->notes[RN_NOTE_PARAM_TYPES]);
}

rein_status rn_nvrtc_compile(const rn_nvrtc_job *job, rn_product *product) {
  const void *api;
  REIN_TRY(rn_tool_load(job->tool, bind, sizeof(nvrtc), &api));
  RN_AT_EXIT(run_end)
  run self = {api, job, job->source->contents.name, job->jit->target, job->output, NULL};
  REIN_TRY(settle_target(&self));
  REIN_TRY(compile(&self, product));
  REIN_TRY(collect_names(&self, &product->notes[RN_NOTE_LOWERED_NAMES]));
  REIN_TRY(collect_code(&self, product));
  return rn_product_check(product);
}
