#include "cpu/driver/module.h"

#include "cpu/driver/queue.h"

static void close_module(rn_sw_object *object) {
  rn_sw_close_handles(&((rn_sw_module *)object)->functions);
}

static void destroy_module(rn_sw_object *object) {
  rn_map_free(&((rn_sw_module *)object)->by_name);
  rn_cpu_program_free(((rn_sw_module *)object)->program);
}

const rn_sw_class rn_sw_module_class = {
    .name = "module", .close = close_module, .destroy = destroy_module};

#define MODULE(name, handle)                                                                       \
  RN_SW_FIND(rn_sw_module, name, handle, &rn_sw_module_class);                                     \
  REIN_TRY(rn_sw_context_status(name->context))

static rein_status compile(const void *owner, rn_sw_image image, rn_sw_code *code,
                           char **ptx_copy) {
  RN_AT_EXIT(rn_unit_free) rn_unit unpacked = {0};
  const char *text;
  REIN_TRY(rn_sw_image_ptx(image, &unpacked, &text));
  if (ptx_copy && !(*ptx_copy = rn_strdup(text))) return rn_fail_memory();
  code->ptx_target = rn_sw_ptx_target(text);
  rein_status status =
      rn_cpu_program_load_copy(owner, image.original, text, strlen(text), &code->program);
  bool is_about_symbol =
      status == REIN_ERROR_UNDEFINED_SYMBOL || status == REIN_ERROR_DUPLICATE_SYMBOL;
  return is_about_symbol ? REIN_ERROR_INVALID_PTX : status;
}

rein_status rn_sw_compile(const void *owner, rn_sw_image image, rn_sw_jit *jit, rn_sw_code *code,
                          char **ptx_copy) {
  *code = (rn_sw_code){0};
  rn_sw_jit_step step;
  rn_sw_jit_begin(&step);
  return rn_sw_jit_end(jit, &step, compile(owner, image, code, ptx_copy));
}

static rein_status add_functions(rn_sw_module *module, int ptx_target) {
  size_t cursor = 0;
  for (const rn_cpu_kernel *kernel; (kernel = rn_cpu_program_next(module->program, &cursor));) {
    void **place = rn_map_place(&module->by_name, kernel->name, strlen(kernel->name));
    if (!place) return rn_sw_fail_memory();
    RN_SW_NEW(rn_sw_function, function, &rn_sw_function_class);
    *place = function;
    function->context = module->context;
    function->module = rn_sw_handle(module);
    function->kernel = kernel;
    function->own.ptx_target = ptx_target;
    rn_sw_open_handle(function, &module->functions);
  }
  return REIN_OK;
}

rein_status rn_sw_module_new(rn_sw_context *context, rn_sw_code code, rn_sw_module **module) {
  rn_sw_module *self = *module = rn_sw_new(&rn_sw_module_class, sizeof *self);
  if (!self) {
    rn_cpu_program_free(code.program);
    return rn_sw_fail_memory();
  }
  self->context = context;
  self->program = code.program;
  rn_list_init(&self->functions);
  rn_sw_open_handle(self, &context->owned);
  rein_status status = rn_sw_context_status(context);
  if (status == REIN_OK) status = add_functions(self, code.ptx_target);
  if (status != REIN_OK) rn_sw_close_handle(self);
  return status;
}

static rein_status load(rn_cu_module *module, rn_sw_image image, unsigned count, int *options,
                        void **values) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(module);
  RN_SW_CHECK(image.data || image.path, "the image is NULL");
  rn_sw_jit jit;
  REIN_TRY(rn_sw_jit_read(count, options, values, &jit));

  /* Compiling is slow, so it runs without the lock. The context cannot end while `loads` is set. */
  rn_sw_code code;
  context->loads++;
  rn_unlock(&rn_sw_mutex);
  rein_status status = rn_sw_compile(context, image, &jit, &code, NULL);
  rn_lock(&rn_sw_mutex);
  context->loads--;
  rn_sw_advance();
  REIN_TRY(status);

  rn_sw_module *self;
  REIN_TRY(rn_sw_module_new(context, code, &self));
  *module = rn_sw_handle(self);
  return REIN_OK;
}

rein_status rn_sw_cuModuleLoadDataEx(rn_cu_module *module, const void *image, unsigned count,
                                     int *options, void **values) {
  return load(module, (rn_sw_image){.data = image}, count, options, values);
}

rein_status rn_sw_cuModuleLoadData(rn_cu_module *module, const void *image) {
  return rn_sw_cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}

rein_status rn_sw_cuModuleLoadFatBinary(rn_cu_module *module, const void *image) {
  return rn_sw_cuModuleLoadData(module, image);
}

rein_status rn_sw_cuModuleLoad(rn_cu_module *module, const char *path) {
  return load(module, (rn_sw_image){.path = path}, 0, NULL, NULL);
}

void rn_sw_module_unload(rn_sw_module *module) {
  rn_sw_stream *barrier = module->context->barrier;
  rn_sw_close_handle(rn_sw_retain(module));
  if (!rn_sw_stream_idle(barrier) &&
      rn_sw_enqueue(barrier, &(rn_sw_work){.command = RN_SW_EMPTY_COMMAND, .retained = module}) !=
          REIN_OK)
    (void)rn_sw_stream_wait(barrier);
  rn_sw_release(module);
}

rein_status rn_sw_cuModuleUnload(rn_cu_module module) {
  RN_SW_ENTER();
  RN_SW_FIND(rn_sw_module, self, module, &rn_sw_module_class);
  if (self->of_library)
    return RN_SW_FAIL(REIN_ERROR_NOT_PERMITTED, "the module is unloaded with its library");
  rein_status status = rn_sw_context_status(self->context);
  rn_sw_module_unload(self);
  return status;
}

rein_status rn_sw_cuModuleGetLoadingMode(int *mode) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(mode);
  *mode = RN_CU_MODULE_EAGER_LOADING;
  return REIN_OK;
}

rein_status rn_sw_module_function(const rn_sw_module *module, const char *name,
                                  rn_sw_function **function) {
  *function = rn_map_get(&module->by_name, name, strlen(name));
  if (*function) return rn_sw_check_supported((*function)->kernel);
  return RN_SW_FAIL(REIN_ERROR_NOT_FOUND, "the module has no kernel \"%s\"", name);
}

rein_status rn_sw_cuModuleGetFunction(rn_cu_function *function, rn_cu_module module,
                                      const char *name) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(function);
  RN_SW_REQUIRE(name);
  MODULE(self, module);
  rn_sw_function *found;
  REIN_TRY(rn_sw_module_function(self, name, &found));
  *function = rn_sw_handle(found);
  return REIN_OK;
}

rein_status rn_sw_cuModuleGetFunctionCount(unsigned *count, rn_cu_module module) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(count);
  MODULE(self, module);
  *count = (unsigned)rn_sw_list_handles(&self->functions, NULL, 0);
  return REIN_OK;
}

rein_status rn_sw_cuModuleEnumerateFunctions(rn_cu_function *functions, unsigned count,
                                             rn_cu_module module) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(functions);
  MODULE(self, module);
  rn_sw_list_handles(&self->functions, functions, count);
  return REIN_OK;
}

rein_status rn_sw_cuModuleGetGlobal(rn_cu_address *address, size_t *size, rn_cu_module module,
                                    const char *name) {
  RN_SW_ENTER();
  MODULE(self, module);
  return rn_sw_module_global(self, name, address, size);
}

rein_status rn_sw_module_global(const rn_sw_module *module, const char *name,
                                rn_cu_address *address, size_t *size) {
  RN_SW_REQUIRE(name);
  RN_SW_CHECK(address || size, "both outputs are NULL");
  RN_SW_CHECK(!rn_cpu_program_kernel(module->program, name), "\"%s\" is a kernel", name);
  uint64_t base, bytes;
  if (!rn_cpu_program_variable(module->program, name, &base, &bytes))
    return RN_SW_FAIL(REIN_ERROR_NOT_FOUND, "the module has no variable \"%s\"", name);
  if (address) *address = base;
  if (size) *size = bytes;
  return REIN_OK;
}
