/* Loading and linking from files, fatbins, objects and archives, by way of the PTX inside. */
#include "base/error.h"
#include "cpu/engine.h"
#include "image/containers.h"
#include "image/unit.h"
#include "shims/libcuda/adapters.h"

/* How nvcc's host code points to a fatbin. */
#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
typedef struct fatbin_wrapper {
  uint32_t magic, version;
  const char *fatbin;
} fatbin_wrapper;

/* Ends a diversion, and gives its failure as a driver would. */
static rein_status conclude(rn_error_slot *slot, rein_status status) {
  rn_error_undivert(slot);
  if (status > REIN_ERROR_UNKNOWN) status = REIN_ERROR_INVALID_IMAGE;
  if (status != REIN_OK) rn_sw_explain(status, "%s", slot->record.message);
  rn_error_discard(slot);
  return status;
}
#define AS_DRIVER(step)                                                                            \
  __extension__({                                                                                  \
    rn_error_slot slot_;                                                                           \
    rn_error_divert(&slot_);                                                                       \
    conclude(&slot_, step);                                                                        \
  })

static rein_status take_ptx(const rn_contents *contents, size_t bundle, rn_unit *unit) {
  if (contents->kind == REIN_IMAGE_SOURCE) return rn_fail_source(contents->name);
  rn_choice choice = {.consumer = {.target = RN_CPU_TARGET, .ptx_version = RN_CPU_PTX_VERSION}};
  return rn_unit_choose(contents, bundle, &choice, unit);
}

static rein_status read_file(const char *path, rn_unit *unit) {
  RN_REQUIRE(path);
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  REIN_TRY(rn_contents_read_file(path, &contents));
  return take_ptx(&contents, 0, unit);
}

static bool starts_with(const char *image, const char *magic) {
  return image && strncmp(image, magic, strlen(magic)) == 0;
}

/* Replaces a fatbin with its PTX, which `unit` then owns. The driver's calls give no size. */
static rein_status unpack(const void **image, rn_unit *unit) {
  const char *bytes =
      starts_with(*image, WRAPPER_MAGIC) ? ((const fatbin_wrapper *)*image)->fatbin : *image;
  if (!starts_with(bytes, RN_FATBIN_MAGIC)) return REIN_OK;
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  REIN_TRY(rn_contents_copy((rn_span){bytes, rn_fatbin_stated_size(bytes)}, "fatbin",
                            REIN_IMAGE_NONE, &contents));
  REIN_TRY(take_ptx(&contents, 0, unit));
  *image = unit->bytes.data;
  return REIN_OK;
}

#define UNIT(name) RN_AT_EXIT(rn_unit_free) rn_unit name = {0}

rein_status rn_sw_cuModuleLoadDataEx_any(rn_cu_module *module, const void *image, unsigned count,
                                         int *options, void **values) {
  UNIT(unit);
  REIN_TRY(AS_DRIVER(unpack(&image, &unit)));
  return rn_sw_cuModuleLoadDataEx(module, image, count, options, values);
}

rein_status rn_sw_cuModuleLoadData(rn_cu_module *module, const void *image) {
  return rn_sw_cuModuleLoadDataEx_any(module, image, 0, NULL, NULL);
}

rein_status rn_sw_cuModuleLoadFatBinary(rn_cu_module *module, const void *image) {
  return rn_sw_cuModuleLoadData(module, image);
}

rein_status rn_sw_cuModuleLoad(rn_cu_module *module, const char *path) {
  UNIT(unit);
  REIN_TRY(AS_DRIVER(read_file(path, &unit)));
  return rn_sw_cuModuleLoadData(module, unit.bytes.data);
}

rein_status rn_sw_cuLibraryLoadData_any(rn_cu_library *library, const void *image, int *options,
                                        void **values, unsigned count, int *library_options,
                                        void **library_values, unsigned library_count) {
  UNIT(unit);
  REIN_TRY(AS_DRIVER(unpack(&image, &unit)));
  return rn_sw_cuLibraryLoadData(library, image, options, values, count, library_options,
                                 library_values, library_count);
}

rein_status rn_sw_cuLibraryLoadFromFile(rn_cu_library *library, const char *path, int *options,
                                        void **values, unsigned count, int *library_options,
                                        void **library_values, unsigned library_count) {
  UNIT(unit);
  REIN_TRY(AS_DRIVER(read_file(path, &unit)));
  return rn_sw_cuLibraryLoadData(library, unit.bytes.data, options, values, count, library_options,
                                 library_values, library_count);
}

/* Every member of an archive is linked, needed or not. */
static rein_status add_contents(rn_cu_link link, const rn_contents *contents) {
  for (size_t i = 0; i < RN_MAX(contents->bundle_count, 1); i++) {
    UNIT(unit);
    REIN_TRY(AS_DRIVER(take_ptx(contents, i, &unit)));
    REIN_TRY(rn_sw_cuLinkAddData(link, RN_CU_JIT_INPUT_PTX, unit.bytes.data, unit.bytes.size,
                                 unit.name, 0, NULL, NULL));
  }
  return REIN_OK;
}

rein_status rn_sw_cuLinkAddData_any(rn_cu_link link, int type, void *data, size_t size,
                                    const char *name, unsigned count, int *options, void **values) {
  if (type == RN_CU_JIT_INPUT_PTX || !data)
    return rn_sw_cuLinkAddData(link, type, data, size, name, count, options, values);
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  REIN_TRY(AS_DRIVER(
      rn_contents_copy((rn_span){data, size}, name ? name : "input", REIN_IMAGE_NONE, &contents)));
  return add_contents(link, &contents);
}

/* The contents say what kind the file is, and no option of an input changes anything here. */
rein_status rn_sw_cuLinkAddFile(rn_cu_link link, int type, const char *path, unsigned count,
                                int *options, void **values) {
  (void)type, (void)count, (void)options, (void)values;
  RN_SW_REQUIRE(path);
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  REIN_TRY(AS_DRIVER(rn_contents_read_file(path, &contents)));
  return add_contents(link, &contents);
}
