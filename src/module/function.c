/* Functions: a module's kernels, with what a launch needs to know about them. */
#include <rein/args.h>

#include "base/alloc.h"
#include "base/environment.h"
#include "module/signature.h"
#include "ptx/cxx_name.h"
#include "ptx/overlap.h"
#include "runtime/device/feature.h"
#include "runtime/limit.h"

static rn_mutex opt_in_lock = RN_MUTEX_INIT;

static rein_status destroy(rn_object *object) {
  rn_function *function = (rn_function *)object;
  rn_module *module = function->module;
  rn_free(function->symbol);
  rn_free(function->name);
  rn_free(function->c_types);
  rn_free(function->params);
  rn_free(function);
  return RN_RELEASE(module);
}

static void describe(rn_object *object, rn_text *text) {
  const rn_function *function = (rn_function *)object;
  rn_function_signature(function, text);
  rn_text_printf(text, ", on %s", rn_function_context(function)->device->name);
}

static rein_status settle(rn_object *object) {
  return rn_resource_settle(&((rn_function *)object)->module->object);
}

static const rn_class function_class = {
    .kind = RN_KIND_function, .destroy = destroy, .describe = describe, .settle = settle};

/* The driver shows the end of the list only by failing, which compute-sanitizer reports as an
 * error. So it is asked for no more than the image lists, if that lists the kernel at all. */
static rein_status ask_driver_for_params(rn_function *function, size_t most) {
  rn_context *context = rn_function_context(function);
  for (size_t capacity = 0, offset, size; function->param_count < most; function->param_count++) {
    rein_status status =
        context->driver->cuFuncGetParamInfo(function->raw, function->param_count, &offset, &size);
    if (status == REIN_ERROR_INVALID_VALUE) return REIN_OK; /* past the last */
    REIN_TRY(rn_context_result(context, status, "cuFuncGetParamInfo"));
    if (!RN_RESERVE(function->params, capacity, function->param_count + 1)) return rn_fail_memory();
    function->params[function->param_count] =
        (rn_param){.offset = (uint32_t)offset, .size = (uint32_t)size};
  }
  return REIN_OK;
}

static bool same_layout(const rn_function *function, const rn_symbol *symbol) {
  if (function->param_count != symbol->param_count) return false;
  for (size_t i = 0; i < function->param_count; i++)
    if (function->params[i].size != symbol->params[i].size) return false;
  return true;
}

/* The driver has the last word on the layout, but only the image knows types. */
static rein_status read_params(rn_function *function) {
  const rn_symbol *symbol = rn_interface_find(function->module->interface, function->symbol);
  if (rn_function_context(function)->driver->cuFuncGetParamInfo) {
    REIN_TRY(ask_driver_for_params(function, symbol ? symbol->param_count : SIZE_MAX));
    function->knows_params = true;
    if (symbol && same_layout(function, symbol))
      for (size_t i = 0; i < function->param_count; i++)
        function->params[i].type = symbol->params[i].type;
  } else if (symbol) {
    function->params = rn_memdup(symbol->params, symbol->param_count * sizeof(rn_param));
    if (!function->params) return rn_fail_memory();
    function->param_count = symbol->param_count;
    function->knows_params = true;
  }
  return REIN_OK;
}

#define KIND(name) (1U << REIN_ARG_##name)
#define INTEGERS (KIND(SIGNED) | KIND(UNSIGNED))
#define POINTERS (KIND(BUFFER) | KIND(ADDRESS))

#define WIDEST_SCALAR 8

/* The kinds of argument that a parameter takes, by its type and size. Any takes bytes. */
static const uint16_t accepted_kinds[][WIDEST_SCALAR + 1] = {
    [RN_PARAM_UNTYPED] = {[1] = INTEGERS,
                          [2] = INTEGERS | KIND(F16) | KIND(BF16),
                          [4] = INTEGERS | KIND(F32),
                          [8] = INTEGERS | KIND(F64) | POINTERS},
    [RN_PARAM_INTEGER] =
        {[1] = INTEGERS, [2] = INTEGERS, [4] = INTEGERS, [8] = INTEGERS | POINTERS},
    [RN_PARAM_FLOAT] = {[2] = KIND(F16), [4] = KIND(F32), [8] = KIND(F64)},
};

static void note_scalar_kinds(rn_function *function) {
  for (size_t i = 0; i < function->param_count; i++) {
    rn_param *param = &function->params[i];
    param->scalar_kinds =
        param->size <= WIDEST_SCALAR ? accepted_kinds[param->type][param->size] : 0;
  }
}

static rein_status get_attribute(const rn_function *function, rein_function_attribute_id id,
                                 int *value) {
  return RN_CALL(rn_function_context(function), cuFuncGetAttribute, value, id, function->raw);
}

static rein_status read_limits(rn_function *function) {
  int dynamic_shared_bytes;
  REIN_TRY(
      get_attribute(function, REIN_FUNCTION_MAX_THREADS_PER_BLOCK, &function->max_block_threads));
  REIN_TRY(
      get_attribute(function, REIN_FUNCTION_SHARED_SIZE_BYTES, &function->static_shared_bytes));
  REIN_TRY(
      get_attribute(function, REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES, &dynamic_shared_bytes));
  atomic_init(&function->dynamic_shared_bytes, dynamic_shared_bytes);
  if (!rn_device_has(rn_function_context(function)->device, REIN_FEATURE_CLUSTER_LAUNCH))
    return REIN_OK;
  int must_be_set, width;
  REIN_TRY(get_attribute(function, REIN_FUNCTION_CLUSTER_SIZE_MUST_BE_SET, &must_be_set));
  REIN_TRY(get_attribute(function, REIN_FUNCTION_REQUIRED_CLUSTER_WIDTH, &width));
  function->needs_cluster = must_be_set || width;
  return REIN_OK;
}

static rein_status find_kernel(const rn_module *module, const char *symbol, void *result) {
  rn_function *function = result;
  REIN_TRY(
      RN_CALL(module->resource.context, cuModuleGetFunction, &function->raw, module->raw, symbol));
  function->symbol = rn_strdup(symbol);
  function->name = rn_strdup(RN_READABLE(symbol));
  return function->symbol && function->name ? REIN_OK : rn_fail_memory();
}

static rn_kernel *new_kernel(const rn_function *function, size_t param_bytes) {
  size_t name_size = strlen(function->name) + 1;
  rn_kernel *kernel =
      rn_alloc(sizeof *kernel + function->param_count * sizeof(uint32_t) + name_size);
  if (!kernel) return NULL;
  kernel->module = &function->module->object;
  kernel->raw = function->raw;
  kernel->overlaps_start = function->overlaps_start;
  kernel->name = memcpy(kernel->param_sizes + function->param_count, function->name, name_size);
  kernel->param_count = (uint32_t)function->param_count;
  kernel->param_bytes = (uint32_t)param_bytes;
  for (size_t i = 0; i < function->param_count; i++)
    kernel->param_sizes[i] = function->params[i].size;
  return kernel;
}

/* All handles to a module's kernel share the record, so that a batched stream sees the same work
 * however often its user looks the kernel up in that module. */
static rein_status share_kernel(rn_function *function) {
  size_t param_bytes = 0;
  for (size_t i = 0; i < function->param_count; i++)
    param_bytes += rn_align_up(function->params[i].size, RN_HELD_PARAM_ALIGNMENT);
  if (!function->knows_params || function->needs_cluster || function->param_count > REIN_MAX_ARGS ||
      param_bytes > RN_MOST_HELD_PARAM_BYTES)
    return REIN_OK;
  RN_LOCKED(&function->module->lock);
  rn_pointer_entry *entry = rn_pointer_map_add(&function->module->kernels, function->raw);
  if (entry && !entry->value) entry->value = new_kernel(function, param_bytes);
  function->kernel = entry ? entry->value : NULL;
  return function->kernel ? REIN_OK : rn_fail_memory();
}

rein_status rein_module_function(rein_module module, const char *name, rein_function *function) {
  RN_OUTPUT(function);
  RN_REQUIRE(name);
  RN_PIN(module, owner, module);
  RN_ENTER(owner->resource.context);
  RN_OWNED rn_function *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_object_init(&self->object, &function_class);
  self->module = RN_RETAIN(owner);
  self->context = owner->resource.context;
  atomic_init(&self->is_strict, rn_env_flag("REIN_STRICT", false));
  REIN_TRY(rn_module_find(owner, RN_SYMBOL_KERNEL, name, find_kernel, self));
  REIN_TRY(read_params(self));
  REIN_TRY(rn_function_read_c_types(self));
  note_scalar_kinds(self);
  REIN_TRY(read_limits(self));
  self->overlaps_start =
      rn_device_has(owner->resource.context->device, REIN_FEATURE_DEPENDENT_LAUNCH) &&
      rn_kernel_overlaps_start(owner->interface, self->symbol);
  REIN_TRY(share_kernel(self));
  return RN_PUBLISH(RN_RETAIN(self), function);
}

rein_status rn_function_require_params(const rn_function *function) {
  if (RN_LIKELY(function->knows_params)) return REIN_OK;
  rein_status status = rn_driver_fail_missing(rn_function_context(function)->driver,
                                              "cuFuncGetParamInfo", "finding them");
  rn_error_prefix("the image does not list the parameters of kernel \"%s\", and ", function->name);
  rn_error_append(", or use rein_launch_unchecked");
  return status;
}

rein_status rn_function_required_cluster(const rn_function *function, unsigned sizes[3]) {
  RN_ENTER(rn_function_context(function));
  for (int axis = 0, size; axis < 3; axis++) {
    REIN_TRY(get_attribute(function, REIN_FUNCTION_REQUIRED_CLUSTER_WIDTH + axis, &size));
    sizes[axis] = (unsigned)size;
  }
  return REIN_OK;
}

rein_status rn_function_allow_large_clusters(rn_function *function) {
  if (atomic_load(&function->allows_large_clusters)) return REIN_OK;
  rn_context *context = rn_function_context(function);
  RN_ENTER(context);
  REIN_TRY(RN_CALL(context, cuFuncSetAttribute, function->raw,
                   REIN_FUNCTION_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
  atomic_store(&function->allows_large_clusters, true);
  return REIN_OK;
}

uint64_t rn_function_most_shared(const rn_function *function) {
  int limit = rn_function_context(function)->device->max_shared_bytes;
  return (uint64_t)RN_MAX(limit - function->static_shared_bytes, 0);
}

rein_status rn_function_allow_shared(rn_function *function, uint64_t bytes) {
  if (RN_LIKELY(bytes <= (uint64_t)atomic_load(&function->dynamic_shared_bytes))) return REIN_OK;
  rn_context *context = rn_function_context(function);
  if (bytes > rn_function_most_shared(function))
    return RN_FAIL(
        REIN_ERROR_INVALID_VALUE,
        "kernel \"%s\" asks for %llu bytes of dynamic shared memory on top of %d static, "
        "but the limit for a block on %s is %d",
        function->name, (unsigned long long)bytes, function->static_shared_bytes,
        context->device->name, context->device->max_shared_bytes);

  RN_ENTER(context);
  /* Other handles to the kernel rely on what they have been granted, so it must never shrink. */
  RN_LOCKED(&opt_in_lock);
  int granted;
  REIN_TRY(get_attribute(function, REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES, &granted));
  if (granted < (int)bytes) {
    granted = (int)bytes;
    REIN_TRY(RN_CALL(context, cuFuncSetAttribute, function->raw,
                     REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES, granted));
  }
  atomic_store(&function->dynamic_shared_bytes, granted);
  return REIN_OK;
}

rein_status rein_function_name(rein_function function, const char **name) {
  RN_OUTPUT(name);
  RN_PIN(function, self, function);
  *name = self->symbol;
  return REIN_OK;
}

rein_status rein_function_param_count(rein_function function, size_t *count) {
  RN_OUTPUT(count);
  RN_PIN(function, self, function);
  REIN_TRY(rn_function_require_params(self));
  *count = self->param_count;
  return REIN_OK;
}

rein_status rein_function_param(rein_function function, size_t index, size_t *offset, size_t *size,
                                rein_param_type *type) {
  static const rein_param_type public_types[] = {[RN_PARAM_UNTYPED] = REIN_PARAM_UNTYPED,
                                                 [RN_PARAM_INTEGER] = REIN_PARAM_INTEGER,
                                                 [RN_PARAM_FLOAT] = REIN_PARAM_FLOAT};
  RN_SET(offset, 0);
  RN_SET(size, 0);
  RN_SET(type, 0);
  RN_PIN(function, self, function);
  REIN_TRY(rn_function_require_params(self));
  if (index >= self->param_count)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "kernel \"%s\" has %zu parameters, so there is none at index %zu", self->name,
                   self->param_count, index);
  RN_SET(offset, self->params[index].offset);
  RN_SET(size, self->params[index].size);
  RN_SET(type, public_types[self->params[index].type]);
  return REIN_OK;
}

rein_status rein_function_set_strict(rein_function function, bool strict) {
  RN_PIN(function, self, function);
  atomic_store(&self->is_strict, strict);
  return REIN_OK;
}

rein_status rein_function_attribute(rein_function function, rein_function_attribute_id id,
                                    int32_t *value) {
  RN_OUTPUT(value);
  RN_PIN(function, self, function);
  RN_ENTER(rn_function_context(self));
  rein_status status = get_attribute(self, id, value);
  if (status == REIN_ERROR_INVALID_VALUE)
    rn_error_prefix("there is no function attribute %d: ", id);
  return status;
}

/* Launches that are held must not see the change, and stored graphs would not. */
static void prepare_for_change(const rn_function *function) {
  rn_submit_held_work(function->context);
  rn_forget_module(function->context, &function->module->object);
}

rein_status rein_function_set_attribute(rein_function function, rein_function_attribute_id id,
                                        int32_t value) {
  RN_PIN(function, self, function);
  RN_ENTER(rn_function_context(self));
  if (id == REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES && value >= 0)
    return rn_function_allow_shared(self, (uint64_t)value);
  prepare_for_change(self);
  rein_status status = RN_CALL(rn_function_context(self), cuFuncSetAttribute, self->raw, id, value);
  if (status == REIN_ERROR_INVALID_VALUE)
    rn_error_prefix("attribute %d of kernel \"%s\" is read-only, or cannot be %d: ", id, self->name,
                    value);
  return status;
}

rein_status rein_function_set_cache_preference(rein_function function,
                                               rein_cache_preference preference) {
  RN_PIN(function, self, function);
  REIN_TRY(rn_check_cache_preference(preference));
  RN_ENTER(rn_function_context(self));
  prepare_for_change(self);
  return RN_CALL(rn_function_context(self), cuFuncSetCacheConfig, self->raw, preference);
}

rein_status rein_function_module(rein_function function, rein_module *module) {
  RN_OUTPUT(module);
  RN_PIN(function, self, function);
  return RN_PUBLISH(RN_RETAIN(self->module), module);
}

rein_status rein_function_raw(rein_function function, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(function, self, function);
  REIN_TRY(rn_context_check(rn_function_context(self)));
  *raw = self->raw;
  return REIN_OK;
}
