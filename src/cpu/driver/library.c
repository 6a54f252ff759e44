#include "cpu/driver/library.h"

#include "cpu/driver/module.h"
#include "cpu/memory/address_space.h"

/* CUDA 13.0 numbers its library options below this. All are hints. */
#define OPTION_LIMIT 2

typedef struct sw_library {
  rn_sw_object object;
  char *text;
  rn_cpu_program *prototype; /* never runs: it describes the kernels where there is no context */
  rn_link kernels;           /* in the program's order */
  void **modules;            /* their handles; those that ended with their context are stale */
  size_t module_count, module_capacity;
  rn_map kernels_by_name;
} sw_library;

typedef struct sw_kernel {
  rn_sw_object object;
  sw_library *library;
  const rn_cpu_kernel *prototype;
  rn_sw_settings settings[RN_SW_MOST_DEVICES];
} sw_kernel;

static void close_library(rn_sw_object *object) {
  rn_sw_close_handles(&((sw_library *)object)->kernels);
}

static void destroy_library(rn_sw_object *object) {
  sw_library *library = (sw_library *)object;
  rn_cpu_program_free(library->prototype);
  rn_map_free(&library->kernels_by_name);
  rn_free(library->text);
  rn_free(library->modules);
}

static const rn_sw_class library_class = {
    .name = "library", .close = close_library, .destroy = destroy_library};
static const rn_sw_class kernel_class = {.name = "kernel"};

#define LIBRARY(name, handle) RN_SW_FIND(sw_library, name, handle, &library_class)
#define KERNEL(name, handle) RN_SW_FIND(sw_kernel, name, handle, &kernel_class)

static rein_status fill(sw_library *library, rn_sw_image image, rn_sw_jit *jit) {
  rn_sw_code code;
  rn_unlock(&rn_sw_mutex);
  rein_status status = rn_sw_compile(NULL, image, jit, &code, &library->text);
  rn_lock(&rn_sw_mutex);
  REIN_TRY(status);
  library->prototype = code.program;
  size_t cursor = 0;
  for (const rn_cpu_kernel *next; (next = rn_cpu_program_next(library->prototype, &cursor));) {
    void **place = rn_map_place(&library->kernels_by_name, next->name, strlen(next->name));
    if (!place) return rn_sw_fail_memory();
    RN_SW_NEW(sw_kernel, kernel, &kernel_class);
    *place = kernel;
    kernel->library = library;
    kernel->prototype = next;
    for (size_t device = 0; device < RN_COUNT(kernel->settings); device++)
      kernel->settings[device].ptx_target = code.ptx_target;
    rn_sw_open_handle(kernel, &library->kernels);
  }
  return REIN_OK;
}

static rein_status load(rn_cu_library *library, rn_sw_image image, int *options, void **values,
                        unsigned count, int *library_options, void **library_values,
                        unsigned library_count) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(library);
  RN_SW_CHECK(image.data || image.path, "the image is NULL");
  for (unsigned i = 0; i < library_count; i++)
    RN_SW_CHECK(library_options && library_values && (unsigned)library_options[i] < OPTION_LIMIT,
                "library option %u is not known", i);
  rn_sw_jit jit;
  REIN_TRY(rn_sw_jit_read(count, options, values, &jit));
  RN_SW_NEW(sw_library, self, &library_class);
  rn_list_init(&self->kernels);
  rein_status status = fill(self, image, &jit);
  rn_sw_open_handle(self, NULL);
  if (status == REIN_OK)
    *library = rn_sw_handle(self);
  else
    rn_sw_close_handle(self);
  return status;
}

rein_status rn_sw_cuLibraryLoadData(rn_cu_library *library, const void *image, int *options,
                                    void **values, unsigned count, int *library_options,
                                    void **library_values, unsigned library_count) {
  return load(library, (rn_sw_image){.data = image}, options, values, count, library_options,
              library_values, library_count);
}

rein_status rn_sw_cuLibraryLoadFromFile(rn_cu_library *library, const char *path, int *options,
                                        void **values, unsigned count, int *library_options,
                                        void **library_values, unsigned library_count) {
  return load(library, (rn_sw_image){.path = path}, options, values, count, library_options,
              library_values, library_count);
}

rein_status rn_sw_cuLibraryUnload(rn_cu_library library) {
  RN_SW_ENTER();
  LIBRARY(self, library);
  rn_sw_close_handle(rn_sw_retain(self)); /* first, as unloading may wait */
  for (size_t i = 0; i < self->module_count; i++) {
    rn_sw_module *module = rn_sw_find(self->modules[i], &rn_sw_module_class);
    if (module) rn_sw_module_unload(module);
  }
  rn_sw_release(self);
  return REIN_OK;
}

/* Also drops the handles of modules whose contexts have ended. */
static rn_sw_module *find_module(sw_library *library, const rn_sw_context *context) {
  for (size_t i = library->module_count; i-- > 0;) {
    rn_sw_module *module = rn_sw_find(library->modules[i], &rn_sw_module_class);
    if (!module)
      library->modules[i] = library->modules[--library->module_count];
    else if (module->context == context)
      return module;
  }
  return NULL;
}

/* The module's functions and the library's kernels are in the same order. */
static void inherit_settings(rn_sw_module *module, const sw_library *library) {
  const rn_link *kernel = &library->kernels;
  RN_LIST_EACH (rn_sw_function, function, &module->functions, object.sibling) {
    function->inherited =
        &RN_LIST_FIRST(sw_kernel, kernel, object.sibling)->settings[module->context->device];
    kernel = kernel->next;
  }
}

/* Loads the library into the context on first use. It keeps the lock meanwhile, because a launch
 * that comes here has already looked up its stream. */
static rein_status module_in(sw_library *library, rn_sw_context *context, rn_sw_module **module) {
  if (!context) REIN_TRY(rn_sw_context_find(NULL, &context));
  if ((*module = find_module(library, context))) return REIN_OK;
  if (!RN_RESERVE(library->modules, library->module_capacity, library->module_count + 1))
    return rn_sw_fail_memory();
  rn_sw_code code;
  REIN_TRY(rn_sw_compile(context,
                         (rn_sw_image){.data = library->text, .original = library->prototype},
                         &(rn_sw_jit){0}, &code, NULL));
  REIN_TRY(rn_sw_module_new(context, code, module));
  (*module)->of_library = true;
  inherit_settings(*module, library);
  library->modules[library->module_count++] = rn_sw_handle(*module);
  return REIN_OK;
}

rein_status rn_sw_function_find(rn_cu_function handle, rn_sw_context *context,
                                rn_sw_function **function) {
  if ((*function = rn_sw_find(handle, &rn_sw_function_class)))
    return rn_sw_check_supported((*function)->kernel);
  const sw_kernel *kernel = rn_sw_find(handle, &kernel_class);
  if (!kernel) return rn_sw_fail_handle(&rn_sw_function_class);
  rn_sw_module *module;
  REIN_TRY(module_in(kernel->library, context, &module));
  return rn_sw_module_function(module, kernel->prototype->name, function);
}

rein_status rn_sw_cuLibraryGetModule(rn_cu_module *module, rn_cu_library library) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(module);
  LIBRARY(self, library);
  rn_sw_module *found;
  REIN_TRY(module_in(self, NULL, &found));
  *module = rn_sw_handle(found);
  return REIN_OK;
}

rein_status rn_sw_cuLibraryGetGlobal(rn_cu_address *address, size_t *size, rn_cu_library library,
                                     const char *name) {
  RN_SW_ENTER();
  LIBRARY(self, library);
  rn_sw_module *module;
  REIN_TRY(module_in(self, NULL, &module));
  return rn_sw_module_global(module, name, address, size);
}

rein_status rn_sw_cuLibraryGetManaged(rn_cu_address *address, size_t *size, rn_cu_library library,
                                      const char *name) {
  RN_SW_CHECK(address || size, "both outputs are NULL");
  rn_cu_address base;
  size_t bytes;
  REIN_TRY(rn_sw_cuLibraryGetGlobal(&base, &bytes, library, name));
  rn_cpu_region region;
  if (!rn_cpu_memory_find(base, &region) || region.kind != RN_CPU_MEMORY_MANAGED)
    return RN_SW_FAIL(REIN_ERROR_NOT_FOUND, "the variable \"%s\" is not managed", name);
  if (address) *address = base;
  if (size) *size = bytes;
  return REIN_OK;
}

rein_status rn_sw_cuLibraryGetKernel(rn_cu_kernel *kernel, rn_cu_library library,
                                     const char *name) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(kernel);
  RN_SW_REQUIRE(name);
  LIBRARY(self, library);
  sw_kernel *found = rn_map_get(&self->kernels_by_name, name, strlen(name));
  if (!found) return RN_SW_FAIL(REIN_ERROR_NOT_FOUND, "the library has no kernel \"%s\"", name);
  REIN_TRY(rn_sw_check_supported(found->prototype));
  *kernel = rn_sw_handle(found);
  return REIN_OK;
}

rein_status rn_sw_cuLibraryGetKernelCount(unsigned *count, rn_cu_library library) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(count);
  LIBRARY(self, library);
  *count = (unsigned)rn_sw_list_handles(&self->kernels, NULL, 0);
  return REIN_OK;
}

rein_status rn_sw_cuLibraryEnumerateKernels(rn_cu_kernel *kernels, unsigned count,
                                            rn_cu_library library) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(kernels);
  LIBRARY(self, library);
  rn_sw_list_handles(&self->kernels, kernels, count);
  return REIN_OK;
}

rein_status rn_sw_cuKernelGetFunction(rn_cu_function *function, rn_cu_kernel kernel) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(function);
  KERNEL(self, kernel);
  RN_SW_FUNCTION(found, (rn_cu_function)kernel, NULL);
  *function = rn_sw_handle(found);
  return REIN_OK;
}

rein_status rn_sw_cuKernelGetLibrary(rn_cu_library *library, rn_cu_kernel kernel) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(library);
  KERNEL(self, kernel);
  *library = rn_sw_handle(self->library);
  return REIN_OK;
}

rein_status rn_sw_cuKernelGetName(const char **name, rn_cu_kernel kernel) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(name);
  KERNEL(self, kernel);
  *name = self->prototype->name;
  return REIN_OK;
}

rein_status rn_sw_cuKernelGetParamInfo(rn_cu_kernel kernel, size_t index, size_t *offset,
                                       size_t *size) {
  RN_SW_ENTER();
  KERNEL(self, kernel);
  return rn_sw_get_param(self->prototype, index, offset, size);
}

rein_status rn_sw_cuKernelGetAttribute(int *value, int attribute, rn_cu_kernel kernel,
                                       rn_cu_device device) {
  RN_SW_ENTER();
  KERNEL(self, kernel);
  REIN_TRY(rn_sw_check_device(device));
  return rn_sw_get_attribute(self->prototype, &self->settings[device], NULL, attribute, value);
}

rein_status rn_sw_cuKernelSetAttribute(int attribute, int value, rn_cu_kernel kernel,
                                       rn_cu_device device) {
  RN_SW_ENTER();
  KERNEL(self, kernel);
  REIN_TRY(rn_sw_check_device(device));
  return rn_sw_set_attribute(self->prototype, &self->settings[device], attribute, value);
}

rein_status rn_sw_cuKernelSetCacheConfig(rn_cu_kernel kernel, int preference, rn_cu_device device) {
  RN_SW_ENTER();
  KERNEL(self, kernel);
  REIN_TRY(rn_sw_check_device(device));
  return rn_sw_check_cache_preference(preference);
}
