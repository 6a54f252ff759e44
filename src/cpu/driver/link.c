/* Linking gives PTX text, which is the only image that this device loads. */
#include "ptx/link.h"
#include "cpu/driver/context.h"
#include "cpu/driver/image.h"
#include "cpu/driver/jit.h"
#include "cpu/engine.h"

typedef struct sw_link {
  rn_sw_object object;
  rn_sw_jit jit;
  rn_arena arena; /* the inputs' names and text */
  rn_ptx_input *inputs;
  size_t count, capacity;
  rn_text image;
  bool busy; /* a thread is working on it without the lock */
} sw_link;

static void destroy_link(rn_sw_object *object) {
  sw_link *link = (sw_link *)object;
  rn_arena_free(&link->arena);
  rn_free(link->inputs);
  rn_text_free(&link->image);
}

static const rn_sw_class link_class = {.name = "link", .destroy = destroy_link};

rein_status rn_sw_cuLinkCreate(unsigned count, int *options, void **values, rn_cu_link *link) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_REQUIRE(link);
  rn_sw_jit jit;
  REIN_TRY(rn_sw_jit_read(count, options, values, &jit));
  RN_SW_NEW(sw_link, self, &link_class);
  self->jit = jit;
  *link = rn_sw_open_handle(self, NULL);
  return REIN_OK;
}

rein_status rn_sw_cuLinkDestroy(rn_cu_link link) {
  RN_SW_ENTER();
  RN_SW_FIND(sw_link, self, link, &link_class);
  rn_sw_close_handle(self);
  return REIN_OK;
}

static rein_status begin_step(sw_link *link, rn_sw_jit_step *step) {
  if (link->busy) return RN_SW_FAIL(REIN_ERROR_ILLEGAL_STATE, "another thread is using the link");
  link->busy = true;
  rn_sw_retain(link);
  rn_unlock(&rn_sw_mutex);
  rn_sw_jit_begin(step);
  return REIN_OK;
}

static rein_status end_step(sw_link *link, rn_sw_jit_step *step, rein_status status) {
  status = rn_sw_jit_end(&link->jit, step, status);
  rn_lock(&rn_sw_mutex);
  link->busy = false;
  rn_sw_release(link);
  return status;
}

/* A program that nvcc linked has NVIDIA's device runtime among its inputs, with no name. */
static bool is_device_runtime(const rn_interface *interface) {
  for (size_t i = 0; i < interface->count; i++) {
    const char *stem = rn_device_runtime_stem(interface->symbols[i].name);
    if (stem && strcmp(stem, "LaunchDeviceV2") == 0 &&
        interface->symbols[i].linkage == RN_LINKAGE_VISIBLE)
      return true;
  }
  return false;
}

static rein_status add_ptx(sw_link *link, const char *text, size_t size, const char *name) {
  size = strnlen(text, size);
  rn_interface interface = {0};
  rein_status status = rn_ptx_scan(text, size, name, &interface);
  bool is_left_out = is_device_runtime(&interface);
  rn_interface_free(&interface);
  if (status != REIN_OK || is_left_out) return status;
  rn_ptx_input input = {rn_arena_copy(&link->arena, name, strlen(name)),
                        rn_arena_copy(&link->arena, text, size), size};
  if (!input.name || !input.text || !RN_RESERVE(link->inputs, link->capacity, link->count + 1))
    return rn_fail_memory();
  link->inputs[link->count++] = input;
  return REIN_OK;
}

/* The contents say what kind the image is. Every member of an archive is linked, needed or not,
 * but for NVIDIA's device runtime, in whose place the engine has its own. */
static rein_status add_bundles(sw_link *link, rn_sw_image image, size_t size, const char *name) {
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  REIN_TRY(rn_sw_image_open(image, size, name, &contents));
  for (size_t i = 0; i < RN_MAX(contents.bundle_count, 1); i++) {
    if (i < contents.bundle_count && rn_is_device_runtime(&contents.bundles[i])) continue;
    RN_AT_EXIT(rn_unit_free) rn_unit unit = {0};
    REIN_TRY(rn_sw_bundle_ptx(&contents, i, &unit));
    REIN_TRY(add_ptx(link, unit.bytes.data, unit.bytes.size, unit.name));
  }
  return REIN_OK;
}

static rein_status add_input(rn_cu_link link, int type, rn_sw_image image, size_t size,
                             const char *name, unsigned count, int *options, void **values) {
  RN_SW_ENTER();
  RN_SW_FIND(sw_link, self, link, &link_class);
  RN_SW_CHECK(image.path || (image.data && size), "the input is empty");
  RN_SW_CHECK(type >= RN_CU_JIT_INPUT_CUBIN && type <= RN_CU_JIT_INPUT_LIBRARY,
              "there is no input type %d", type);
  rn_sw_jit for_this_input;
  REIN_TRY(rn_sw_jit_read(count, options, values, &for_this_input));
  rn_sw_jit_step step;
  REIN_TRY(begin_step(self, &step));
  bool is_text = image.data && type == RN_CU_JIT_INPUT_PTX;
  return end_step(self, &step,
                  is_text ? add_ptx(self, image.data, size, name)
                          : add_bundles(self, image, size, name));
}

rein_status rn_sw_cuLinkAddData(rn_cu_link link, int type, void *data, size_t size,
                                const char *name, unsigned count, int *options, void **values) {
  return add_input(link, type, (rn_sw_image){.data = data}, size, name ? name : "the input", count,
                   options, values);
}

rein_status rn_sw_cuLinkAddFile(rn_cu_link link, int type, const char *path, unsigned count,
                                int *options, void **values) {
  return add_input(link, type, (rn_sw_image){.path = path}, 0, path, count, options, values);
}

static rein_status make_image(sw_link *link, void **image, size_t *size) {
  rn_text_free(&link->image);
  link->image = (rn_text){0};
  if (link->count)
    REIN_TRY(rn_ptx_link(link->inputs, link->count, &link->image));
  else
    rn_text_printf(&link->image, ".version 7.0\n.target sm_%d\n.address_size 64\n",
                   rn_cpu_model.target);
  if (link->image.failed) return rn_fail_memory();
  *image = link->image.data;
  if (size) *size = link->image.size + 1;
  return REIN_OK;
}

rein_status rn_sw_cuLinkComplete(rn_cu_link link, void **image, size_t *size) {
  RN_SW_ENTER();
  RN_SW_FIND(sw_link, self, link, &link_class);
  RN_SW_REQUIRE(image);
  rn_sw_jit_step step;
  REIN_TRY(begin_step(self, &step));
  return end_step(self, &step, make_image(self, image, size));
}
