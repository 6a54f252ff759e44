#include <rein/linker.h>

#include "base/process.h"
#include "compile/build.h"
#include "compile/targets.h"
#include "image/cubin.h"
#include "image/symbols.h"
#include "object/descriptor_output.h"

typedef struct input_list {
  rn_input *items;
  size_t count, capacity;
} input_list;

typedef struct rn_linker {
  rn_object object;
  rn_context *context; /* may be NULL */
  rein_jit_desc jit;
  rn_mutex lock;
  input_list inputs;
  bool completed;
} rn_linker;

static void input_list_free(input_list *inputs) {
  for (size_t i = 0; i < inputs->count; i++)
    rn_input_free(&inputs->items[i]);
  rn_free(inputs->items);
}

static rein_status destroy(rn_object *object) {
  rn_linker *linker = (rn_linker *)object;
  rn_context *context = linker->context;
  input_list_free(&linker->inputs);
  rn_free(linker);
  return RN_RELEASE(context);
}

static void describe(rn_object *object, rn_text *text) {
  rn_linker *linker = (rn_linker *)object;
  RN_LOCKED(&linker->lock);
  size_t count = linker->inputs.count;
  rn_text_printf(text, "for %s on %s, O%d, ", RN_TARGET_NAME(linker->jit.target),
                 linker->context ? linker->context->device->name : "no device",
                 rn_jit_level(&linker->jit));
  if (linker->completed)
    rn_text_printf(text, "completed");
  else
    rn_text_printf(text, "%zu input%s", count, count == 1 ? "" : "s");
}

static const rn_class linker_class = {
    .kind = RN_KIND_linker, .destroy = destroy, .describe = describe};

rein_status rein_linker_create(rein_context context, const rein_linker_desc *desc,
                               rein_linker *linker) {
  RN_OUTPUT(linker);
  REIN_TRY(rn_process_use());
  RN_AT_EXIT(rn_unpin) rn_pin pin = {0};
  if (context.id) REIN_TRY(rn_handle_pin(context.id, RN_KIND_context, &pin));
  rn_context *owner = pin.object;
  if (owner) REIN_TRY(rn_context_check(owner));
  rein_jit_desc jit;
  REIN_TRY(rn_jit_read(desc, owner, &jit));

  rn_linker *made = rn_alloc(sizeof *made);
  if (!made) return rn_fail_memory();
  *made =
      (rn_linker){.context = owner ? RN_RETAIN(owner) : NULL, .jit = jit, .lock = RN_MUTEX_INIT};
  rn_object_init(&made->object, &linker_class);
  return RN_PUBLISH(made, linker);
}

/* The lock is held. */
static rein_status check_open(const rn_linker *linker) {
  if (!linker->completed) return REIN_OK;
  return RN_FAIL(REIN_ERROR_ILLEGAL_STATE, "%s has been completed; create another",
                 RN_NAME(linker));
}

/* Takes over `input` on success. */
static rein_status append(rn_linker *linker, rn_input *input) {
  RN_LOCKED(&linker->lock);
  input_list *inputs = &linker->inputs;
  REIN_TRY(check_open(linker));
  if (inputs->count == REIN_LINKER_INPUT_LIMIT)
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "%s has %d inputs, which is the limit",
                   RN_NAME(linker), REIN_LINKER_INPUT_LIMIT);
  if (!RN_RESERVE(inputs->items, inputs->capacity, inputs->count + 1)) return rn_fail_memory();
  inputs->items[inputs->count++] = *input;
  *input = (rn_input){0};
  return REIN_OK;
}

static rn_name next_name(rn_linker *linker) {
  RN_LOCKED(&linker->lock);
  rn_name name;
  rn_format(name.text, sizeof name.text, "input %zu", linker->inputs.count);
  return name;
}

static rein_status add_kind(rein_linker linker, rein_image_kind kind, rn_span data,
                            const char *name) {
  RN_PIN(linker, self, linker);
  RN_AT_EXIT(rn_input_free) rn_input input = {0};
  rn_name fallback = next_name(self);
  if (!name) name = fallback.text;
  REIN_TRY(rn_contents_copy(data, name, kind == REIN_IMAGE_PTX ? kind : REIN_IMAGE_NONE,
                            &input.contents));
  rein_image_kind found = input.contents.kind;
  if (found == REIN_IMAGE_SOURCE) return rn_fail_source(name);
  bool is_device_object = kind == REIN_IMAGE_OBJECT && found == REIN_IMAGE_CUBIN &&
                          rn_cubin_is_relocatable(rn_span_of(input.contents.bytes));
  if (found != kind && !is_device_object)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "\"%s\" is %s, not %s; add it with rein_linker_add_%s",
                   name, rn_image_kind_description(found), rn_image_kind_description(kind),
                   found == REIN_IMAGE_LTO_IR ? "image" : rein_image_kind_name(found));
  return append(self, &input);
}

rein_status rein_linker_add_ptx(rein_linker linker, const char *text, size_t size,
                                const char *name) {
  return add_kind(linker, REIN_IMAGE_PTX, (rn_span){text, size}, name);
}

#define DEFINE_ADD(suffix, kind)                                                                   \
  rein_status rein_linker_add_##suffix(rein_linker linker, const void *data, size_t size,          \
                                       const char *name) {                                         \
    return add_kind(linker, kind, (rn_span){data, size}, name);                                    \
  }
DEFINE_ADD(cubin, REIN_IMAGE_CUBIN)
DEFINE_ADD(fatbin, REIN_IMAGE_FATBIN)
DEFINE_ADD(object, REIN_IMAGE_OBJECT)
DEFINE_ADD(library, REIN_IMAGE_LIBRARY)

rein_status rein_linker_add_source(rein_linker linker, const rein_source *source,
                                   const rein_compile_desc *desc) {
  RN_PIN(linker, self, linker);
  RN_AT_EXIT(rn_input_free) rn_input input = {0};
  REIN_TRY(rn_input_from_source(source, next_name(self).text, desc, &input));
  return append(self, &input);
}

rein_status rein_linker_add_file(rein_linker linker, const char *path,
                                 const rein_compile_desc *desc) {
  RN_REQUIRE(path);
  RN_PIN(linker, self, linker);
  RN_AT_EXIT(rn_input_free) rn_input input = {0};
  REIN_TRY(rn_contents_read_file(path, &input.contents));
  REIN_TRY(rn_input_describe(&input, desc));
  return append(self, &input);
}

rein_status rein_linker_add_image(rein_linker linker, rein_image image,
                                  const rein_compile_desc *desc) {
  RN_PIN(linker, self, linker);
  RN_PIN(image, added, image);
  RN_AT_EXIT(rn_input_free) rn_input input = {0};
  const rn_contents *contents = &added->contents;
  REIN_TRY(rn_contents_copy(rn_span_of(contents->bytes), contents->name, contents->kind,
                            &input.contents));
  REIN_TRY(rn_input_describe(&input, desc));
  if (contents->kind == REIN_IMAGE_CUBIN) rn_types_write(&added->interface, &input.param_types);
  if (contents->kind != REIN_IMAGE_SOURCE) input.compiler = added->compiler;
  rn_text_join(&input.lowered_names, &added->interface.lowered_names);
  rn_text_join(&input.c_params, &added->interface.c_params);
  bool failed = input.param_types.failed || input.lowered_names.failed || input.c_params.failed;
  return failed ? rn_fail_memory() : append(self, &input);
}

rein_status rein_linker_input_count(rein_linker linker, size_t *count) {
  RN_OUTPUT(count);
  RN_PIN(linker, self, linker);
  RN_LOCKED(&self->lock);
  *count = self->inputs.count;
  return check_open(self);
}

rein_status rein_linker_input_name(rein_linker linker, size_t index, char *text, size_t capacity,
                                   size_t *length) {
  REIN_TRY(rn_text_output("", text, capacity, length));
  RN_PIN(linker, self, linker);
  RN_LOCKED(&self->lock);
  REIN_TRY(check_open(self));
  if (index >= self->inputs.count)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%s has no input %zu: the count is %zu", RN_NAME(self),
                   index, self->inputs.count);
  return rn_text_output(self->inputs.items[index].contents.name, text, capacity, length);
}

rein_status rein_linker_options(rein_linker linker, rein_linker_desc *desc) {
  REIN_TRY(RN_DESCRIPTOR_OUTPUT(desc, NULL));
  RN_PIN(linker, self, linker);
  return RN_DESCRIPTOR_OUTPUT(desc, &self->jit);
}

static rein_status take_inputs(rn_linker *linker, input_list *inputs) {
  RN_LOCKED(&linker->lock);
  REIN_TRY(check_open(linker));
  *inputs = linker->inputs;
  linker->inputs = (input_list){0};
  linker->completed = true;
  if (inputs->count) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%s has no inputs; add one before completing it",
                 RN_NAME(linker));
}

static rein_status complete(rein_linker linker, rein_image *image) {
  RN_PIN(linker, self, linker);
  RN_AT_EXIT(input_list_free) input_list inputs = {0};
  REIN_TRY(take_inputs(self, &inputs));
  RN_REQUIRE(image);
  rn_image *linked;
  REIN_TRY(rn_build_image(self->context, &self->jit, inputs.items, inputs.count, RN_GOAL_LINKED,
                          &linked));
  return RN_PUBLISH(linked, image);
}

rein_status rein_linker_complete(rein_linker *linker, rein_image *image) {
  if (image) *image = (rein_image){0};
  RN_REQUIRE(linker);
  rein_status status = complete(*linker, image);
  RN_QUIETLY(rn_handle_release(&linker->id, RN_KIND_linker));
  return status;
}

static rein_status complete_fatbin(rein_linker linker, const rein_target *targets, size_t count,
                                   rein_image *image) {
  RN_PIN(linker, self, linker);
  RN_AT_EXIT(input_list_free) input_list inputs = {0};
  REIN_TRY(take_inputs(self, &inputs));
  RN_REQUIRE(image);
  if (count) RN_REQUIRE(targets);
  rn_image *fatbin;
  REIN_TRY(rn_build_fatbin(&self->jit, inputs.items, inputs.count,
                           count ? targets : &self->jit.target, RN_MAX(count, 1), &fatbin));
  return RN_PUBLISH(fatbin, image);
}

rein_status rein_linker_complete_fatbin(rein_linker *linker, const rein_target *targets,
                                        size_t count, rein_image *image) {
  if (image) *image = (rein_image){0};
  RN_REQUIRE(linker);
  rein_status status = complete_fatbin(*linker, targets, count, image);
  RN_QUIETLY(rn_handle_release(&linker->id, RN_KIND_linker));
  return status;
}

/* A compilation is a link of sources that may stop early. */
static rein_status compile(rein_context context, const rein_source *sources, size_t count,
                           const rein_compile_desc *desc, const rein_jit_desc *jit, bool wants_ptx,
                           rein_image *image) {
  RN_OUTPUT(image);
  RN_REQUIRE(sources);
  if (count == 0) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "there are no sources to compile");
  if (count > REIN_LINKER_INPUT_LIMIT)
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "%zu sources are more than the limit of %d", count,
                   REIN_LINKER_INPUT_LIMIT);
  REIN_SCOPED(rein_linker, linker);
  REIN_TRY(rein_linker_create(context, jit, &linker));
  for (size_t i = 0; i < count; i++)
    REIN_TRY(rein_linker_add_source(linker, &sources[i], desc));
  RN_PIN(linker, self, linker);
  const rn_input *inputs = self->inputs.items;
  rn_goal goal = wants_ptx                           ? RN_GOAL_PTX
                 : count == 1 && inputs->relocatable ? RN_GOAL_RELOCATABLE
                                                     : RN_GOAL_LINKED;
  rn_image *compiled;
  REIN_TRY(rn_build_image(self->context, &self->jit, inputs, count, goal, &compiled));
  return RN_PUBLISH(compiled, image);
}

rein_status rein_compile(rein_context context, const rein_source *sources, size_t count,
                         const rein_compile_desc *desc, const rein_jit_desc *jit,
                         rein_image *image) {
  return compile(context, sources, count, desc, jit, false, image);
}

rein_status rein_compile_ptx(rein_context context, const rein_source *source,
                             const rein_compile_desc *desc, const rein_jit_desc *jit,
                             rein_image *image) {
  return compile(context, source, 1, desc, jit, true, image);
}
