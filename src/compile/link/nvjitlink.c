#include "compile/link/nvjitlink.h"

#include "compile/cache/cache.h"
#include "compile/common/diagnose.h"
#include "compile/common/jobs.h"
#include "compile/link/driver_link.h"
#include "compile/link/resolve.h"
#include "image/cubin.h"
#include "image/text.h"
#include "toolkit/tool_load.h"

enum { INPUT_CUBIN = 1, INPUT_PTX, INPUT_LTO_IR, INPUT_FATBIN, INPUT_LIBRARY = 6 };
enum { ERROR_OUTDATED_LIBRARY = 14 };

#define READER "nvJitLink"

typedef struct nvjitlink {
  int (*create)(void **handle, uint32_t count, const char *const *options);
  int (*destroy)(void **handle);
  int (*add)(void *handle, int type, const void *data, size_t size, const char *name);
  int (*complete)(void *handle);
  rn_tool_output cubin, ptx, info_log, error_log;
  bool makes_relocatable, has_own_cache;
} nvjitlink;

static bool accepts(const nvjitlink *api, const char *option) {
  const char *options[] = {"-arch=sm_80", option};
  void *handle = NULL;
  int result = api->create(&handle, RN_COUNT(options), options);
  if (handle) api->destroy(&handle);
  return result == 0;
}

static rein_status bind(void *library, const rn_tool *tool, void *table) {
  nvjitlink *api = table;
  const struct {
    const char *name;
    void *function;
    rn_tool_output *output;
  } entries[] = {{"Create", &api->create, NULL},        {"Destroy", &api->destroy, NULL},
                 {"AddData", &api->add, NULL},          {"Complete", &api->complete, NULL},
                 {"GetLinkedCubin", NULL, &api->cubin}, {"GetLinkedPtx", NULL, &api->ptx},
                 {"GetInfoLog", NULL, &api->info_log},  {"GetErrorLog", NULL, &api->error_log}};
  char name[64], suffix[16];
  rn_format(suffix, sizeof suffix, "_%d_0", tool->major);
  for (size_t i = 0; i < RN_COUNT(entries); i++) {
    rn_format(name, sizeof name, "__nvJitLink%s%s", entries[i].name,
              entries[i].output ? "" : suffix);
    REIN_TRY(entries[i].output ? rn_tool_bind_output(library, tool, name, suffix, entries[i].output)
                               : rn_tool_bind(library, tool, name, entries[i].function));
  }
  api->makes_relocatable = accepts(api, "-r");
  api->has_own_cache = accepts(api, "-no-cache");
  return REIN_OK;
}

typedef struct session {
  const nvjitlink *api;
  rn_build *build;
  void *handle;
  rn_bytes log;
} session;

static void session_end(session *self) {
  if (self->handle) self->api->destroy(&self->handle);
  rn_bytes_free(&self->log);
}

static rein_status load(const rn_build *build, const nvjitlink **api) {
  const void *table = NULL;
  REIN_TRY(rn_tool_load(&build->nvjitlink, bind, sizeof **api, &table));
  *api = table;
  return REIN_OK;
}

static rein_status read_log(session *self, const rn_tool_output *log) {
  rn_bytes_free(&self->log);
  return rn_tool_read_text(log, self->handle, &self->log);
}

/* `mode` ends with NULL. */
static rein_status begin(session *self, rein_target target, const char *const *mode) {
  REIN_TRY(load(self->build, &self->api));
  const rein_jit_desc *jit = &self->build->jit;
  RN_AT_EXIT(rn_strings_free) rn_strings options = {0};
  rn_strings_add(&options, "-arch=%s", RN_TARGET_NAME(target));
  rn_strings_add_each(&options, "", mode);
  if (self->api->has_own_cache) rn_strings_add(&options, "-no-cache");
  if (jit->max_registers) rn_strings_add(&options, "-maxrregcount=%u", jit->max_registers);
  if (jit->optimization != REIN_OPTIMIZE_O4 && !jit->debug_info)
    rn_strings_add(&options, "-Xptxas=-O%d", rn_jit_level(jit));
  if (jit->debug_info || jit->line_info)
    rn_strings_add(&options, jit->debug_info ? "-g" : "-lineinfo");
  if (jit->verbose) rn_strings_add(&options, "-verbose");
  if (options.failed) return rn_fail_memory();
  if (!self->api->create(&self->handle, (uint32_t)options.count, rn_strings_items(&options)))
    return REIN_OK;
  if (self->handle) REIN_TRY(read_log(self, &self->api->error_log));
  rn_error_set(REIN_ERROR_NOT_SUPPORTED,
               "\"%s\" cannot link for %s; check the target, or install an nvJitLink that knows it",
               self->build->nvjitlink.path, RN_TARGET_NAME(target));
  return rn_error_attach_log(rn_span_of(self->log), NULL);
}

static int input_type(const rn_unit *unit) {
  switch (unit->kind) {
  case REIN_IMAGE_PTX: return INPUT_PTX;
  case REIN_IMAGE_CUBIN: return INPUT_CUBIN;
  case REIN_IMAGE_LIBRARY: return INPUT_LIBRARY;
  default: return unit->target ? INPUT_FATBIN : INPUT_LTO_IR;
  }
}

static rein_status add(session *self, const rn_link_input *input) {
  const rn_unit *unit = &input->unit;
  const rn_bytes *assembled = &input->assembled.code;
  const rn_bytes *code = assembled->size ? assembled : &unit->bytes;
  int type = assembled->size ? INPUT_CUBIN : input_type(unit);
  int result = self->api->add(self->handle, type, code->data, code->size, unit->name);
  if (result == 0) return REIN_OK;
  REIN_TRY(read_log(self, &self->api->error_log));
  return rn_fail_unit(type == INPUT_PTX ? REIN_ERROR_INVALID_PTX : REIN_ERROR_NOT_SUPPORTED, unit,
                      READER, rn_span_of(self->log));
}

/* `name` is that of the only input, or NULL. */
static rein_status complete(session *self, const char *name, bool wants_ptx, rn_bytes *code,
                            rn_product *notes) {
  const nvjitlink *api = self->api;
  int result = api->complete(self->handle);
  REIN_TRY(read_log(self, &api->error_log));
  if (result == ERROR_OUTDATED_LIBRARY) {
    rn_error_set(REIN_ERROR_NOT_SUPPORTED, "an input is newer than \"%s\"; update nvJitLink",
                 self->build->nvjitlink.path);
    return rn_error_attach_log(rn_span_of(self->log), name);
  }
  if (result) return rn_link_fail(self->build, REIN_ERROR_LINK_FAILED, rn_span_of(self->log));
  rn_log_append(&notes->notes[RN_NOTE_ERROR_LOG], rn_span_of(self->log), name);
  REIN_TRY(read_log(self, &api->info_log));
  rn_log_append(&notes->notes[RN_NOTE_INFO_LOG], rn_span_of(self->log), name);
  REIN_TRY(wants_ptx ? rn_tool_read_text(&api->ptx, self->handle, code)
                     : rn_tool_read(&api->cubin, self->handle, code));
  return code->size ? rn_product_check(notes)
                    : RN_FAIL(REIN_ERROR_LINK_FAILED, READER " gave no code and no cause");
}

static rein_status assemble(rn_build *build, rn_link_input *input) {
  RN_AT_EXIT(session_end) session self = {.build = build};
  REIN_TRY(begin(&self, rn_target_for_unit(build->jit.target, &input->unit), REIN_STRINGS("-r")));
  REIN_TRY(add(&self, input));
  REIN_TRY(complete(&self, input->unit.name, false, &input->assembled.code, &input->assembled));
  if (rn_cubin_is_relocatable(rn_span_of(input->assembled.code))) return REIN_OK;
  rn_product_free(&input->assembled); /* the link compiles it instead */
  return REIN_OK;
}

/* Each input has a cache entry of its own, so that changing one input compiles only that one again.
 */
static rein_status assemble_through_cache(void *argument, size_t index) {
  rn_build *build = argument;
  rn_link_input *input = &build->link_inputs[index];
  if (input->unit.kind != REIN_IMAGE_PTX) return REIN_OK;
  rn_key key = build->options_key;
  rn_key_add_key(&key, build->nvjitlink.identity);
  rn_key_add_string(&key, input->unit.name);
  rn_key_add(&key, input->unit.bytes.data, input->unit.bytes.size);
  if (build->jit.no_cache || !rn_cache_load(key, &build->nvcc_criteria, &input->assembled)) {
    REIN_TRY(assemble(build, input));
    if (!build->jit.no_cache && input->assembled.code.size) rn_cache_store(key, &input->assembled);
  }
  rn_build_report_progress(build, input->origin);
  return REIN_OK;
}

static rein_status assemble_in_parallel(rn_build *build) {
  const nvjitlink *api;
  REIN_TRY(load(build, &api));
  size_t count = rn_link_count_inputs(build, REIN_IMAGE_PTX);
  if (build->link_input_count == 1 || count == 0) return REIN_OK;
  if (api->makes_relocatable)
    return rn_jobs_run(build->link_input_count, build->jit.threads, assemble_through_cache, build);
  if (count > 1 && build->jit.route == REIN_ROUTE_DEFAULT && rn_driver_links_in_parallel(build) &&
      !rn_link_count_inputs(build, REIN_IMAGE_LTO_IR))
    return RN_FAIL(REIN_ERROR_NOT_SUPPORTED, "\"%s\" compiles one input at a time",
                   build->nvjitlink.path);
  return REIN_OK;
}

static rein_status add_all(session *self, const char *const *mode, rn_product *product) {
  rn_build *build = self->build;
  REIN_TRY(begin(self, rn_link_target(build), mode));
  for (size_t i = 0; i < build->link_input_count; i++) {
    REIN_TRY(add(self, &build->link_inputs[i]));
    rn_product_add_notes(product, &build->link_inputs[i].assembled);
    rn_build_report_progress(build, build->link_inputs[i].origin);
  }
  return REIN_OK;
}

rein_status rn_nvjitlink_link(rn_build *build, rn_product *product) {
  REIN_TRY(assemble_in_parallel(build));
  RN_AT_EXIT(session_end) session self = {.build = build};
  bool has_ir = rn_link_count_inputs(build, REIN_IMAGE_LTO_IR);
  REIN_TRY(add_all(&self, REIN_STRINGS(has_ir ? "-lto" : NULL), product));
  return complete(&self, build->link_input_count == 1 ? build->link_inputs->unit.name : NULL, false,
                  &product->code, product);
}

/* It stops at PTX, which shows the parameters' types and what is still undefined. */
rein_status rn_nvjitlink_optimize(rn_build *build, rn_product *product) {
  if (rn_link_count_inputs(build, REIN_IMAGE_LTO_IR) < build->link_input_count) return REIN_OK;
  RN_AT_EXIT(session_end) session self = {.build = build};
  RN_AT_EXIT(rn_unit_free) rn_unit unit = {.name = "the optimised code", .kind = REIN_IMAGE_PTX};
  REIN_TRY(add_all(&self, REIN_STRINGS("-lto", "-ptx"), product));
  REIN_TRY(complete(&self, NULL, true, &unit.bytes, product));
  rn_ptx_make_ascii(&unit.bytes);
  rn_ptx_read_header(rn_span_of(unit.bytes), &unit.ptx_version, &unit.target);
  REIN_TRY(rn_ptx_scan(unit.bytes.data, unit.bytes.size, unit.name, &unit.interface));
  rn_link_free_inputs(build);
  return rn_link_add_input(build, &unit, RN_NO_ORIGIN);
}
