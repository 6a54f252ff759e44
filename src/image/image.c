#include "image/image.h"

#include <strings.h>

#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "image/cubin.h"
#include "image/symbols.h"
#include "image/unit.h"
#include "ptx/cxx_name.h"

#define SAME(public, internal) _Static_assert((int)(public) == (int)(internal), #public)
SAME(REIN_SYMBOL_KERNEL, RN_SYMBOL_KERNEL);
SAME(REIN_SYMBOL_FUNCTION, RN_SYMBOL_FUNCTION);
SAME(REIN_SYMBOL_VARIABLE, RN_SYMBOL_VARIABLE);
SAME(REIN_PARAM_UNTYPED, RN_PARAM_UNTYPED);
SAME(REIN_PARAM_INTEGER, RN_PARAM_INTEGER);
SAME(REIN_PARAM_FLOAT, RN_PARAM_FLOAT);

static rein_status destroy(rn_object *object) {
  rn_image *image = (rn_image *)object;
  rn_contents_free(&image->contents);
  rn_interface_free(&image->interface);
  rn_text_free(&image->info_log);
  rn_text_free(&image->error_log);
  rn_strings_free(&image->headers);
  rn_free(image);
  return REIN_OK;
}

static void describe(rn_object *object, rn_text *text) {
  const rn_image *image = (rn_image *)object;
  const rn_contents *contents = &image->contents;
  size_t kernels = 0;
  for (size_t i = 0; i < image->interface.count; i++)
    kernels += image->interface.symbols[i].kind == RN_SYMBOL_KERNEL;
  rn_text_printf(text, "%s", rein_image_kind_name(contents->kind));
  if (contents->code_count == 1 && contents->codes->target)
    rn_text_printf(text, " for %s", RN_TARGET_NAME(contents->codes->target));
  rn_text_printf(text, ", %zu bytes, %zu kernel%s, from \"%s\"", contents->bytes.size, kernels,
                 kernels == 1 ? "" : "s", contents->name);
}

static const rn_class image_class = {
    .kind = RN_KIND_image, .destroy = destroy, .describe = describe};

static rein_status read_symbols(rn_image *image) {
  const rn_contents *contents = &image->contents;
  if (contents->kind == REIN_IMAGE_CUBIN)
    return rn_cubin_scan(rn_span_of(contents->bytes), contents->name, &image->interface);
  for (size_t i = 0; i < contents->bundle_count; i++) {
    RN_AT_EXIT(rn_unit_free) rn_unit unit = {0};
    REIN_TRY(rn_unit_inspect(contents, i, &unit));
    REIN_TRY(rn_interface_merge(&image->interface, &unit.interface));
  }
  return REIN_OK;
}

rein_status rn_image_create(rn_contents *contents, rn_image **image) {
  RN_OWNED rn_image *made = rn_alloc(sizeof *made);
  if (!made) {
    rn_contents_free(contents);
    return rn_fail_memory();
  }
  rn_object_init(&made->object, &image_class);
  made->contents = *contents;
  *contents = (rn_contents){0};
  REIN_TRY(read_symbols(made));
  *image = RN_RETAIN(made);
  return REIN_OK;
}

static rein_status publish(rn_contents *contents, rein_image *handle) {
  rn_image *image;
  REIN_TRY(rn_image_create(contents, &image));
  return RN_PUBLISH(image, handle);
}

rein_status rein_image_create(const void *data, size_t size, const char *name, rein_image *image) {
  RN_OUTPUT(image);
  REIN_TRY(rn_process_use());
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  REIN_TRY(
      rn_contents_copy((rn_span){data, size}, name ? name : "image", REIN_IMAGE_NONE, &contents));
  return publish(&contents, image);
}

rein_status rein_image_read(const char *path, rein_image *image) {
  RN_OUTPUT(image);
  RN_REQUIRE(path);
  REIN_TRY(rn_process_use());
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  REIN_TRY(rn_contents_read_file(path, &contents));
  return publish(&contents, image);
}

rein_status rein_image_write(rein_image image, const char *path) {
  RN_REQUIRE(path);
  RN_PIN(image, self, image);
  const char *extension = strrchr(path, '.');
  if (self->contents.kind == REIN_IMAGE_PTX && extension && strcasecmp(extension, ".cubin") == 0)
    rn_log(REIN_LOG_WARNING, "\"%s\" will hold PTX, not a cubin", path);
  return rn_file_write(path, self->contents.bytes.data, self->contents.bytes.size);
}

rein_status rein_image_get_kind(rein_image image, rein_image_kind *kind) {
  RN_OUTPUT(kind);
  RN_PIN(image, self, image);
  *kind = self->contents.kind;
  return REIN_OK;
}

rein_status rein_image_compiler(rein_image image, rein_compiler *compiler) {
  RN_OUTPUT(compiler);
  RN_PIN(image, self, image);
  *compiler = self->compiler;
  return REIN_OK;
}

rein_status rein_image_bytes(rein_image image, const void **data, size_t *size) {
  RN_SET(size, 0);
  RN_OUTPUT(data);
  RN_REQUIRE(size);
  RN_PIN(image, self, image);
  *data = self->contents.bytes.data;
  *size = self->contents.bytes.size;
  return REIN_OK;
}

rein_status rein_image_info_log(rein_image image, const char **log) {
  RN_OUTPUT(log);
  RN_PIN(image, self, image);
  *log = rn_text_string(&self->info_log);
  return REIN_OK;
}

rein_status rein_image_error_log(rein_image image, const char **log) {
  RN_OUTPUT(log);
  RN_PIN(image, self, image);
  *log = rn_text_string(&self->error_log);
  return REIN_OK;
}

rein_status rein_image_lowered_name(rein_image image, const char *name, const char **symbol) {
  RN_OUTPUT(symbol);
  RN_REQUIRE(name);
  RN_PIN(image, self, image);
  if ((*symbol = rn_pairs_get(&self->interface.lowered_names, name))) return REIN_OK;
  return RN_FAIL(REIN_ERROR_NOT_FOUND,
                 "%s has no symbol for \"%s\"; list it, spelled the same, among the `names` of the "
                 "compilation",
                 RN_NAME(self), name);
}

static rein_status check_index(const rn_image *image, const char *what, size_t index,
                               size_t count) {
  if (index < count) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%s has no %s %zu: the count is %zu", RN_NAME(image),
                 what, index, count);
}

rein_status rein_image_header_count(rein_image image, size_t *count) {
  RN_OUTPUT(count);
  RN_PIN(image, self, image);
  *count = self->headers.count;
  return REIN_OK;
}

rein_status rein_image_header_path(rein_image image, size_t index, const char **path) {
  RN_OUTPUT(path);
  RN_PIN(image, self, image);
  REIN_TRY(check_index(self, "header", index, self->headers.count));
  *path = self->headers.items[index];
  return REIN_OK;
}

rein_status rein_image_code_count(rein_image image, size_t *count) {
  RN_OUTPUT(count);
  RN_PIN(image, self, image);
  *count = self->contents.code_count;
  return REIN_OK;
}

rein_status rein_image_get_code(rein_image image, size_t index, rein_image_code *code) {
  RN_OUTPUT(code);
  RN_PIN(image, self, image);
  REIN_TRY(check_index(self, "code", index, self->contents.code_count));
  const rn_code *found = &self->contents.codes[index];
  *code = (rein_image_code){found->kind, found->target, found->ptx_version,
                            found->packing != RN_PACKING_NONE};
  return REIN_OK;
}

rein_status rein_image_symbol_count(rein_image image, size_t *count) {
  RN_OUTPUT(count);
  RN_PIN(image, self, image);
  *count = self->interface.count;
  return REIN_OK;
}

rein_status rein_image_get_symbol(rein_image image, size_t index, rein_image_symbol *symbol) {
  RN_OUTPUT(symbol);
  RN_PIN(image, self, image);
  REIN_TRY(check_index(self, "symbol", index, self->interface.count));
  const rn_symbol *found = &self->interface.symbols[index];
  *symbol =
      (rein_image_symbol){found->name, (rein_symbol_kind)found->kind,
                          found->linkage != RN_LINKAGE_UNDEFINED, found->param_count, found->size};
  return REIN_OK;
}

rein_status rein_symbol_readable_name(const char *symbol, char *text, size_t capacity,
                                      size_t *length) {
  REIN_TRY(rn_text_output("", text, capacity, length));
  RN_REQUIRE(symbol);
  REIN_TRY(rn_process_use());
  RN_AT_EXIT(rn_cxx_name_free) rn_cxx_name name = {0};
  REIN_TRY(rn_cxx_name_read(symbol, &name));
  return rn_text_output(name.text.data, text, capacity, length);
}

static void write_param(const rn_param *param, size_t *offset, size_t *size,
                        rein_param_type *type) {
  if (offset) *offset = param->offset;
  if (size) *size = param->size;
  if (type) *type = (rein_param_type)param->type;
}

rein_status rein_image_param(rein_image image, size_t symbol, size_t index, size_t *offset,
                             size_t *size, rein_param_type *type) {
  write_param(&(rn_param){0}, offset, size, type);
  RN_PIN(image, self, image);
  REIN_TRY(check_index(self, "symbol", symbol, self->interface.count));
  const rn_symbol *kernel = &self->interface.symbols[symbol];
  REIN_TRY(check_index(self, "parameter", index, kernel->param_count));
  write_param(&kernel->params[index], offset, size, type);
  return REIN_OK;
}
