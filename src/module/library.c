/* Libraries. Devices differ in the code that suits them, so each gets a CUlibrary of its own. */
#include <rein/library.h>

#include "base/alloc.h"
#include "module/load.h"
#include "module/module.h"
#include "ptx/lookup.h"

/* The library on one device. Its modules hold it too. */
typedef struct edition {
  rn_object object;
  struct edition *next;
  rn_device *device;
  rn_image *image;
  rn_cu_library raw;
  rn_mutex lock; /* over the logs in `load`, which a driver that loads lazily may write late */
  rn_load load;
} edition;

typedef struct rn_library {
  rn_object object;
  rn_image *image;
  rein_jit_desc jit;
  rn_mutex lock;
  edition *editions; /* only grows */
} rn_library;

static rein_status unload(const rn_device *device, rn_cu_library raw) {
  if (!raw || atomic_load(&device->fatal) != REIN_OK) return REIN_OK;
  const rn_driver *driver = device->driver;
  int mode = RN_CU_STREAM_CAPTURE_MODE_RELAXED;
  bool relaxed = driver->cuThreadExchangeStreamCaptureMode(&mode) == REIN_OK;
  rein_status status = driver->cuLibraryUnload(raw);
  if (relaxed) driver->cuThreadExchangeStreamCaptureMode(&mode);
  if (status == REIN_ERROR_DEINITIALIZED) return REIN_OK;
  return rn_device_result(device, status, "cuLibraryUnload");
}

static rein_status destroy_edition(rn_object *object) {
  edition *self = (edition *)object;
  rein_status status = unload(self->device, self->raw);
  rn_load_free(&self->load);
  RN_DROP(self->image);
  rn_free(self);
  return status;
}

static const rn_class edition_class = {.destroy = destroy_edition};

/* A reference to some context of the device, or NULL. */
static rn_context *any_context(rn_device *device) {
  RN_LOCKED(&device->lock);
  RN_LIST_EACH (rn_context, context, &device->contexts, link) {
    if (!rn_context_lost(context) && rn_object_try_retain(&context->object)) return context;
  }
  return NULL;
}

/* Unloading waits for the device, as it does for a module. So the reference goes by way of a
 * module, whose disposal is put off until that holds nobody up. */
static rein_status let_go(edition *self) {
  rn_context *context = any_context(self->device);
  rn_module *holder = NULL;
  if (context) holder = rn_module_borrow(context, NULL, &self->load.unit.interface, &self->object);
  rein_status status = RN_RELEASE(self);
  status = RN_AND_THEN(status, RN_RELEASE(holder));
  return RN_AND_THEN(status, RN_RELEASE(context));
}

static rein_status destroy(rn_object *object) {
  rn_library *library = (rn_library *)object;
  rein_status status = RN_RELEASE(library->image);
  for (edition *each = library->editions, *next; each; each = next) {
    next = each->next;
    status = RN_AND_THEN(status, let_go(each));
  }
  rn_free(library);
  return status;
}

static void describe(rn_object *object, rn_text *text) {
  const rn_library *library = (rn_library *)object;
  rn_text_printf(text, "from \"%s\", kernels: ", library->image->contents.name);
  rn_list_names(&library->image->interface, RN_SYMBOL_KERNEL, text);
}

static const rn_class library_class = {
    .kind = RN_KIND_library, .destroy = destroy, .describe = describe};

rein_status rein_library_create(rein_image image, const rein_jit_desc *jit, rein_library *library) {
  RN_OUTPUT(library);
  RN_PIN(image, source, image);
  if (source->contents.kind == REIN_IMAGE_SOURCE) return rn_fail_source(source->contents.name);
  rein_jit_desc options;
  REIN_TRY(rn_jit_check(jit, &options));
  rn_library *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_object_init(&self->object, &library_class);
  self->image = RN_RETAIN(source);
  self->jit = options;
  self->lock = (rn_mutex)RN_MUTEX_INIT;
  return RN_PUBLISH(self, library);
}

/* The device's edition. If there is none, `offered` becomes it, unless that is NULL too. */
static edition *find_edition(rn_library *library, const rn_device *device, edition *offered) {
  RN_LOCKED(&library->lock);
  for (edition *each = library->editions; each; each = each->next)
    if (each->device == device) return each;
  if (!offered) return NULL;
  offered->next = library->editions;
  return library->editions = RN_RETAIN(offered);
}

/* A driver that loads lazily refuses a cubin only when it is asked for the module. */
static rein_status load_library(rn_load *load, rn_context *context, void *argument) {
  edition *self = argument;
  rn_cu_library raw;
  rn_cu_module module;
  REIN_TRY(RN_CALL(context, cuLibraryLoadData, &raw, load->unit.bytes.data, load->arrays.options,
                   load->arrays.values, load->arrays.count, NULL, NULL, 0));
  rein_status status = rn_load_has_fallback(load, &self->image->contents)
                           ? RN_CALL(context, cuLibraryGetModule, &module, raw)
                           : REIN_OK;
  if (status != REIN_OK) return RN_AND_THEN(status, unload(self->device, raw));
  self->raw = raw;
  return REIN_OK;
}

static rein_status load_edition(edition *self, rn_context *context, const rein_jit_desc *jit) {
  REIN_TRY(rn_load_begin(&self->load, context, jit));
  return rn_load_run(&self->load, context, &self->image->contents, &self->image->interface,
                     load_library, self);
}

/* It compiles with no lock held, so of two racing threads one throws its work away. */
static rein_status get_edition(rn_library *library, rn_context *context, edition **found) {
  REIN_TRY(rn_context_check(context));
  if ((*found = find_edition(library, context->device, NULL))) return REIN_OK;
  RN_OWNED edition *made = rn_alloc(sizeof *made);
  if (!made) return rn_fail_memory();
  rn_object_init(&made->object, &edition_class);
  made->device = context->device;
  made->image = RN_RETAIN(library->image);
  made->lock = (rn_mutex)RN_MUTEX_INIT;
  REIN_TRY(load_edition(made, context, &library->jit));
  *found = find_edition(library, context->device, made);
  return REIN_OK;
}

static rein_status get_module(edition *self, rn_context *context, rn_cu_module *raw) {
  RN_ENTER(context);
  RN_LOCKED(&self->lock);
  rein_status status = RN_CALL(context, cuLibraryGetModule, raw, self->raw);
  return status == REIN_OK ? REIN_OK : rn_load_explain(&self->load, status);
}

rein_status rein_library_module(rein_library library, rein_context context, rein_module *module) {
  RN_OUTPUT(module);
  RN_PIN(library, self, library);
  RN_PIN(context, owner, context);
  edition *code;
  rn_cu_module raw;
  REIN_TRY(get_edition(self, owner, &code));
  REIN_TRY(get_module(code, owner, &raw));
  RN_OWNED rn_module *made =
      rn_module_borrow(owner, raw, &code->load.unit.interface, &code->object);
  if (!made) return rn_fail_memory();
  REIN_TRY(rn_object_set_label(&made->object, self->image->contents.name));
  return RN_PUBLISH(RN_RETAIN(made), module);
}

rein_status rein_library_function(rein_library library, rein_context context, const char *name,
                                  rein_function *function) {
  RN_OUTPUT(function);
  RN_REQUIRE(name);
  REIN_SCOPED(rein_module, module);
  REIN_TRY(rein_library_module(library, context, &module));
  return rein_module_function(module, name, function);
}

rein_status rein_library_image(rein_library library, rein_image *image) {
  RN_OUTPUT(image);
  RN_PIN(library, self, library);
  return RN_PUBLISH(RN_RETAIN(self->image), image);
}

rein_status rein_library_raw(rein_library library, rein_context context, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(library, self, library);
  RN_PIN(context, owner, context);
  edition *code;
  REIN_TRY(get_edition(self, owner, &code));
  *raw = code->raw;
  return REIN_OK;
}
