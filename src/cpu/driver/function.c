#include "cpu/driver/function.h"

#include <rein/function.h>

#include "ptx/cxx_name.h"

/* CUDA 13.0 numbers its function attributes below this. Those for clusters read 0. */
#define ATTRIBUTE_LIMIT 16
#define NO_CARVEOUT (-1)
#define LOADING_STATE_LOADED 1

static void destroy_function(rn_sw_object *object) {
  rn_free(((rn_sw_function *)object)->staged);
}

const rn_sw_class rn_sw_function_class = {.name = "function", .destroy = destroy_function};

#define FUNCTION(name, handle) RN_SW_FIND(rn_sw_function, name, handle, &rn_sw_function_class)

rein_status rn_sw_check_supported(const rn_cpu_kernel *kernel) {
  if (!kernel->unsupported) return REIN_OK;
  return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED,
                    "kernel `%s` uses %s, which is unsupported on this device",
                    RN_READABLE(kernel->name), kernel->unsupported);
}

#define SETTING(name, otherwise)                                                                   \
  (own->has_##name ? own->name : inherited && inherited->has_##name ? inherited->name : (otherwise))

static int attribute_of(const rn_cpu_kernel *kernel, const rn_sw_settings *own,
                        const rn_sw_settings *inherited, int attribute) {
  switch (attribute) {
  case REIN_FUNCTION_MAX_THREADS_PER_BLOCK: return (int)kernel->max_block_threads;
  case REIN_FUNCTION_SHARED_SIZE_BYTES: return (int)kernel->static_shared_bytes;
  case REIN_FUNCTION_CONST_SIZE_BYTES: return (int)kernel->constant_bytes;
  case REIN_FUNCTION_LOCAL_SIZE_BYTES: return (int)kernel->local_bytes;
  case REIN_FUNCTION_NUM_REGS: return (int)kernel->registers;
  case REIN_FUNCTION_PTX_VERSION: return own->ptx_target;
  case REIN_FUNCTION_BINARY_VERSION: return rn_cpu_model.target;
  case REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES:
    return SETTING(
        dynamic_shared_limit,
        RN_MAX((int)rn_cpu_model.block.shared_bytes - (int)kernel->static_shared_bytes, 0));
  case REIN_FUNCTION_PREFERRED_SHARED_MEMORY_CARVEOUT: return SETTING(carveout, NO_CARVEOUT);
  default: return 0;
  }
}

unsigned rn_sw_dynamic_shared_limit(const rn_sw_function *function) {
  return (unsigned)attribute_of(function->kernel, &function->own, function->inherited,
                                REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

rein_status rn_sw_get_attribute(const rn_cpu_kernel *kernel, const rn_sw_settings *own,
                                const rn_sw_settings *inherited, int attribute, int *value) {
  RN_SW_REQUIRE(value);
  RN_SW_CHECK(attribute >= 0 && attribute < ATTRIBUTE_LIMIT, "there is no attribute %d", attribute);
  *value = attribute_of(kernel, own, inherited, attribute);
  return REIN_OK;
}

rein_status rn_sw_set_attribute(const rn_cpu_kernel *kernel, rn_sw_settings *settings,
                                int attribute, int value) {
  if (attribute == REIN_FUNCTION_PREFERRED_SHARED_MEMORY_CARVEOUT) {
    RN_SW_CHECK(value >= NO_CARVEOUT && value <= 100, "the carve-out is a percentage, or -1");
    settings->carveout = value;
    settings->has_carveout = true;
    return REIN_OK;
  }
  RN_SW_CHECK(attribute == REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              "attribute %d cannot be set", attribute);
  int most = (int)rn_cpu_model.block.shared_bytes_opt_in - (int)kernel->static_shared_bytes;
  RN_SW_CHECK(value >= 0 && value <= most, "the kernel can have %d bytes of dynamic shared memory",
              most);
  settings->dynamic_shared_limit = value;
  settings->has_dynamic_shared_limit = true;
  return REIN_OK;
}

rein_status rn_sw_get_param(const rn_cpu_kernel *kernel, size_t index, size_t *offset,
                            size_t *size) {
  RN_SW_REQUIRE(offset);
  RN_SW_CHECK(index < kernel->param_count, "the kernel has no parameter %zu", index);
  *offset = kernel->params[index].offset;
  if (size) *size = kernel->params[index].size;
  return REIN_OK;
}

rein_status rn_sw_cuFuncGetAttribute(int *value, int attribute, rn_cu_function function) {
  RN_SW_ENTER();
  FUNCTION(self, function);
  return rn_sw_get_attribute(self->kernel, &self->own, self->inherited, attribute, value);
}

rein_status rn_sw_cuFuncSetAttribute(rn_cu_function function, int attribute, int value) {
  RN_SW_ENTER();
  FUNCTION(self, function);
  return rn_sw_set_attribute(self->kernel, &self->own, attribute, value);
}

rein_status rn_sw_cuFuncSetCacheConfig(rn_cu_function function, int preference) {
  RN_SW_ENTER();
  FUNCTION(self, function);
  return rn_sw_check_cache_preference(preference);
}

rein_status rn_sw_cuFuncIsLoaded(int *state, rn_cu_function function) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(state);
  FUNCTION(self, function);
  *state = LOADING_STATE_LOADED;
  return REIN_OK;
}

/* Its module has loaded it already. */
rein_status rn_sw_cuFuncLoad(rn_cu_function function) {
  RN_SW_ENTER();
  FUNCTION(self, function);
  return rn_sw_check_supported(self->kernel);
}

rein_status rn_sw_cuFuncGetParamInfo(rn_cu_function function, size_t index, size_t *offset,
                                     size_t *size) {
  RN_SW_ENTER();
  FUNCTION(self, function);
  return rn_sw_get_param(self->kernel, index, offset, size);
}

rein_status rn_sw_cuFuncGetName(const char **name, rn_cu_function function) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(name);
  FUNCTION(self, function);
  *name = self->kernel->name;
  return REIN_OK;
}

rein_status rn_sw_cuFuncGetModule(rn_cu_module *module, rn_cu_function function) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(module);
  FUNCTION(self, function);
  *module = self->module;
  return REIN_OK;
}
