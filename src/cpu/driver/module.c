#include "cpu/driver/module.h"

#include <rein/function.h>

#include "cpu/driver/jit.h"
#include "cpu/driver/queue.h"

/* CUDA 13.0 numbers its function attributes below this. Those for clusters read 0. */
#define ATTRIBUTE_LIMIT 16

typedef struct sw_module {
  rn_sw_object object;
  rn_sw_context *context;
  rn_cpu_program *program;
  rn_link functions;
} sw_module;

static void retire_module(rn_sw_object *object) {
  rn_sw_retire_all(&((sw_module *)object)->functions);
}

static void destroy_module(rn_sw_object *object) {
  sw_module *module = (sw_module *)object;
  if (module->program) rn_cpu_program_free(module->program);
}

static const rn_sw_class module_class = {
    .name = "module", .retire = retire_module, .destroy = destroy_module};
const rn_sw_class rn_sw_function_class = {.name = "function"};

#define MODULE(name, handle)                                                                       \
  RN_SW_FIND(sw_module, name, handle, &module_class);                                              \
  REIN_TRY(rn_sw_context_status(name->context))

static rein_status compile(sw_module *module, const char *text, rn_sw_jit *jit) {
  rn_sw_jit_step step;
  rn_sw_jit_begin(&step);
  size_t size = strlen(text);
  rein_status status = rn_sw_check_is_ptx(text, size);
  if (status == REIN_OK)
    status = rn_cpu_program_load(module->context, text, size, &module->program);
  if (status == REIN_ERROR_UNDEFINED_SYMBOL || status == REIN_ERROR_DUPLICATE_SYMBOL)
    status = REIN_ERROR_INVALID_PTX;
  return rn_sw_jit_end(jit, &step, status);
}

rein_status rn_sw_cuModuleLoadDataEx(rn_cu_module *module, const void *image, unsigned count,
                                     int *options, void **values) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(module);
  RN_SW_REQUIRE(image);
  rn_sw_jit jit;
  REIN_TRY(rn_sw_jit_read(count, options, values, &jit));
  RN_SW_NEW(sw_module, self, &module_class);
  self->context = context;
  rn_list_init(&self->functions);

  context->loads++;
  rn_unlock(&rn_sw_mutex);
  rein_status status = compile(self, image, &jit);
  rn_lock(&rn_sw_mutex);
  context->loads--;
  rn_sw_advance();

  if (status == REIN_OK) status = rn_sw_context_status(context);
  if (status == REIN_OK)
    *module = rn_sw_publish(self, &context->owned);
  else
    rn_sw_release(self);
  return status;
}

rein_status rn_sw_cuModuleUnload(rn_cu_module module) {
  RN_SW_ENTER();
  RN_SW_FIND(sw_module, self, module, &module_class);
  /* Queued work may still use its code and its variables. */
  rn_sw_stream *barrier = self->context->barrier;
  if (!rn_sw_stream_idle(barrier)) REIN_TRY(rn_sw_enqueue(barrier, &(rn_sw_work){.kept = self}));
  rn_sw_retire(self);
  return rn_sw_context_status(barrier->context);
}

rein_status rn_sw_cuModuleGetLoadingMode(int *mode) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(mode);
  *mode = RN_CU_MODULE_EAGER_LOADING;
  return REIN_OK;
}

rein_status rn_sw_cuModuleGetFunction(rn_cu_function *function, rn_cu_module module,
                                      const char *name) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(function);
  RN_SW_REQUIRE(name);
  MODULE(self, module);
  const rn_cpu_kernel *kernel = rn_cpu_program_kernel(self->program, name);
  if (!kernel) return RN_SW_FAIL(REIN_ERROR_NOT_FOUND, "the module has no kernel \"%s\"", name);
  if (kernel->unsupported)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED,
                      "kernel `%s` uses %s, which is unsupported on this device", name,
                      kernel->unsupported);
  RN_LIST_EACH (rn_sw_function, known, &self->functions, object.sibling) {
    if (known->kernel != kernel) continue;
    *function = rn_sw_handle(known);
    return REIN_OK;
  }
  RN_SW_NEW(rn_sw_function, made, &rn_sw_function_class);
  made->context = self->context;
  made->module = module;
  made->kernel = kernel;
  made->dynamic_shared_limit = RN_MAX(RN_CPU_SHARED_BYTES - (int)kernel->static_shared_bytes, 0);
  made->carveout = -1;
  *function = rn_sw_publish(made, &self->functions);
  return REIN_OK;
}

rein_status rn_sw_cuModuleGetGlobal(rn_cu_address *address, size_t *size, rn_cu_module module,
                                    const char *name) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(name);
  RN_SW_CHECK(address || size, "both outputs are NULL");
  MODULE(self, module);
  RN_SW_CHECK(!rn_cpu_program_kernel(self->program, name), "\"%s\" is a kernel", name);
  uint64_t base, bytes;
  if (!rn_cpu_program_variable(self->program, name, &base, &bytes))
    return RN_SW_FAIL(REIN_ERROR_NOT_FOUND, "the module has no variable \"%s\"", name);
  if (address) *address = base;
  if (size) *size = bytes;
  return REIN_OK;
}

static int attribute_of(const rn_sw_function *function, int attribute) {
  const rn_cpu_kernel *kernel = function->kernel;
  switch (attribute) {
  case REIN_FUNCTION_MAX_THREADS_PER_BLOCK: return (int)kernel->max_block_threads;
  case REIN_FUNCTION_SHARED_SIZE_BYTES: return (int)kernel->static_shared_bytes;
  case REIN_FUNCTION_CONST_SIZE_BYTES: return (int)kernel->constant_bytes;
  case REIN_FUNCTION_LOCAL_SIZE_BYTES: return (int)kernel->local_bytes;
  case REIN_FUNCTION_NUM_REGS: return (int)kernel->registers;
  case REIN_FUNCTION_PTX_VERSION:
  case REIN_FUNCTION_BINARY_VERSION: return RN_CPU_TARGET;
  case REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES: return function->dynamic_shared_limit;
  case REIN_FUNCTION_PREFERRED_SHARED_MEMORY_CARVEOUT: return function->carveout;
  default: return 0;
  }
}

rein_status rn_sw_cuFuncGetAttribute(int *value, int attribute, rn_cu_function function) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(value);
  RN_SW_FIND(rn_sw_function, self, function, &rn_sw_function_class);
  RN_SW_CHECK(attribute >= 0 && attribute < ATTRIBUTE_LIMIT, "there is no attribute %d", attribute);
  *value = attribute_of(self, attribute);
  return REIN_OK;
}

rein_status rn_sw_cuFuncSetAttribute(rn_cu_function function, int attribute, int value) {
  RN_SW_ENTER();
  RN_SW_FIND(rn_sw_function, self, function, &rn_sw_function_class);
  if (attribute == REIN_FUNCTION_PREFERRED_SHARED_MEMORY_CARVEOUT) {
    RN_SW_CHECK(value >= -1 && value <= 100, "the carve-out is a percentage, or -1");
    self->carveout = value;
    return REIN_OK;
  }
  RN_SW_CHECK(attribute == REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              "attribute %d cannot be set", attribute);
  int most = RN_CPU_SHARED_BYTES_OPT_IN - (int)self->kernel->static_shared_bytes;
  RN_SW_CHECK(value >= 0 && value <= most, "the kernel can have %d bytes of dynamic shared memory",
              most);
  self->dynamic_shared_limit = value;
  return REIN_OK;
}

rein_status rn_sw_cuFuncGetParamInfo(rn_cu_function function, size_t index, size_t *offset,
                                     size_t *size) {
  RN_SW_ENTER();
  RN_SW_FIND(rn_sw_function, self, function, &rn_sw_function_class);
  RN_SW_REQUIRE(offset);
  RN_SW_CHECK(index < self->kernel->param_count, "the kernel has no parameter %zu", index);
  *offset = self->kernel->params[index].offset;
  if (size) *size = self->kernel->params[index].size;
  return REIN_OK;
}
