#include "launch/arguments.h"

#include <inttypes.h>

#include "memory/buffer.h"
#include "memory/texture/accessor.h"
#include "module/signature.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "narrow arguments are the low bytes of a value");

static bool takes_scalar(const rn_param *param, const rein_arg *arg) {
  return (uint32_t)arg->kind <= REIN_ARG_BYTES && !arg->reserved &&
         param->scalar_kinds >> arg->kind & 1;
}

static bool takes_buffer(const rn_param *param, const rn_function *function) {
  return RN_LIKELY(param->pointing != RN_NOT_A_POINTER) || !atomic_load(&function->is_strict);
}

/* PTX calls a C int unsigned, so an integer fits if either reading of the parameter holds it. */
static bool holds_value(const rn_param *param, const rein_arg *arg) {
  unsigned sign_bit = 8 * param->size - 1;
  return arg->kind > REIN_ARG_UNSIGNED || arg->value >> sign_bit <= 1 ||
         (arg->kind == REIN_ARG_SIGNED && ~arg->value >> sign_bit == 0);
}

static const char *const arg_nouns[] = {
    [REIN_ARG_SIGNED] = "an integer",
    [REIN_ARG_UNSIGNED] = "an integer",
    [REIN_ARG_F16] = "an f16",
    [REIN_ARG_BF16] = "a bf16",
    [REIN_ARG_F32] = "a float",
    [REIN_ARG_F64] = "a double",
    [REIN_ARG_BUFFER] = "a buffer",
    [REIN_ARG_ADDRESS] = "an address",
    [REIN_ARG_TEXTURE] = "a texture",
    [REIN_ARG_SURFACE] = "a surface",
    [REIN_ARG_TENSOR_MAP] = "a tensor map of 128 bytes",
};

static const char *noun_of(const rn_param *param) {
  if (param->type == RN_PARAM_INTEGER)
    return param->pointing == RN_NOT_A_POINTER ? "integer" : "integer or pointer";
  return param->type == RN_PARAM_FLOAT ? "float" : "value";
}

/* Ends the message of a mismatch. */
RN_COLD static rein_status name_c_type(const rn_param *param, const char *remedy) {
  if (param->c_type) rn_error_append(" (%.200s)", param->c_type);
  rn_error_append("%s", remedy);
  return REIN_ERROR_ARGUMENT_MISMATCH;
}

RN_COLD static rein_status fail_type(const rein_arg *arg, const rn_param *param) {
  const char *remedy = "";
  if (param->type != RN_PARAM_INTEGER && param->size == 4 && arg->kind != REIN_ARG_BUFFER &&
      (arg->kind == REIN_ARG_F64 || param->type == RN_PARAM_FLOAT))
    remedy = "; cast it to float, or write the constant as 2.0f";
  rn_error_set(REIN_ERROR_ARGUMENT_MISMATCH, "it is %s, but the parameter is ",
               arg_nouns[arg->kind]);
  if (param->pointing == RN_A_POINTER)
    rn_error_append("a pointer");
  else
    rn_error_append("%s %u-byte %s", param->size == 8 ? "an" : "a", param->size, noun_of(param));
  return name_c_type(param, remedy);
}

RN_COLD static rein_status fail_range(const rein_arg *arg, const rn_param *param) {
  bool negative = arg->kind == REIN_ARG_SIGNED && (int64_t)arg->value < 0;
  rn_error_set(REIN_ERROR_ARGUMENT_MISMATCH, "%s%" PRIu64 " does not fit the %u-bit parameter",
               negative ? "-" : "", negative ? -arg->value : arg->value, 8 * param->size);
  return name_c_type(param, "");
}

static rein_status check_bytes(const rein_arg *arg, const rn_param *param) {
  if (arg->value == 0) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "its data is NULL");
  if (arg->extent == param->size) return REIN_OK;
  rn_error_set(REIN_ERROR_ARGUMENT_MISMATCH, "it has %" PRIu64 " bytes, but the parameter has %u",
               arg->extent, param->size);
  return name_c_type(param, "");
}

static rein_status bind_buffer(rn_arguments *arguments, rn_context *context, const rein_arg *arg,
                               void **pointer) {
  size_t index = arguments->buffer_count;
  REIN_TRY(rn_handle_pin(arg->value, RN_KIND_buffer, &arguments->pins[index]));
  arguments->buffer_count++;
  const rn_buffer *buffer = arguments->pins[index].object;
  arguments->buffers[index] = buffer->owner;
  arguments->addresses[index] = buffer->address + arg->extent;
  *pointer = &arguments->addresses[index];
  return rn_buffer_check(buffer, context, arg->extent, 0, RN_READ);
}

static void add_used(rn_arguments *arguments, rn_resource *resource, rn_pin pin) {
  arguments->pins[arguments->buffer_count] = pin;
  arguments->buffers[arguments->buffer_count++] = resource;
}

/* Out of line, so that other launches pay nothing for it. */
__attribute__((noinline)) static rein_status bind_accessor(rn_arguments *arguments,
                                                           rn_context *context, const rein_arg *arg,
                                                           const rn_param *param, void **pointer) {
  bool is_map = arg->kind == REIN_ARG_TENSOR_MAP;
  if (param->type == RN_PARAM_FLOAT ||
      param->size != (is_map ? sizeof(rn_cu_tensor_map) : sizeof(rn_cu_texture)))
    return fail_type(arg, param);
  rn_kind kind = is_map                          ? RN_KIND_tensor_map
                 : arg->kind == REIN_ARG_TEXTURE ? RN_KIND_texture
                                                 : RN_KIND_surface;
  rn_pin pin;
  REIN_TRY(rn_handle_pin(arg->value, kind, &pin));
  rn_accessor *accessor = pin.object;
  add_used(arguments, &accessor->resource, pin);
  add_used(arguments, accessor->memory, (rn_pin){0});
  *pointer = is_map ? (void *)&accessor->map : &accessor->id;
  return rn_same_context(&accessor->object, accessor->resource.context, context);
}

/* Replaces the handle at `place` with what the device knows its object by. */
static rein_status bind_member(rn_arguments *arguments, const rn_function *function,
                               rein_arg_kind kind, char *place) {
  static const rn_param word = {.size = sizeof(uint64_t), .type = RN_PARAM_INTEGER};
  if (kind != REIN_ARG_BUFFER && kind != REIN_ARG_TEXTURE && kind != REIN_ARG_SURFACE)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "kind %d is no buffer, texture or surface", kind);
  rein_arg arg = {.kind = kind};
  memcpy(&arg.value, place, sizeof arg.value);
  if (!arg.value) return REIN_OK;
  /* Each later argument may take two places, unchecked. */
  if (arguments->buffer_count + 2 * function->param_count > RN_MOST_USED)
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "the launch has more than %zu handles",
                   arguments->buffer_count);
  rn_context *context = rn_function_context(function);
  void *bound;
  REIN_TRY(kind == REIN_ARG_BUFFER ? bind_buffer(arguments, context, &arg, &bound)
                                   : bind_accessor(arguments, context, &arg, &word, &bound));
  memcpy(place, bound, sizeof arg.value);
  return REIN_OK;
}

__attribute__((noinline)) static rein_status bind_struct(rn_arguments *arguments,
                                                         const rn_function *function,
                                                         const rein_arg *arg, const rn_param *param,
                                                         void **pointer) {
  const rein_struct_layout *layout = (const rein_struct_layout *)(uintptr_t)arg->extent;
  RN_REQUIRE(layout);
  if (layout->handle_count) RN_REQUIRE(layout->handles);
  REIN_TRY(check_bytes(&(rein_arg){.value = arg->value, .extent = layout->size}, param));
  if ((uint64_t)param->offset + param->size > sizeof arguments->structs)
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED,
                   "a struct with handles must end within the first %zu bytes of the parameters",
                   sizeof arguments->structs);
  char *copy = *pointer = arguments->structs + param->offset;
  memcpy(copy, (const void *)(uintptr_t)arg->value, param->size);
  for (size_t i = 0; i < layout->handle_count; i++) {
    const rein_handle_member *member = &layout->handles[i];
    rein_status status =
        (uint64_t)member->offset + sizeof(uint64_t) > param->size
            ? RN_FAIL(REIN_ERROR_INVALID_VALUE, "it lies outside the struct")
            : bind_member(arguments, function, member->kind, copy + member->offset);
    if (status == REIN_OK) continue;
    rn_error_prefix("its member at byte %u: ", member->offset);
    return status;
  }
  return REIN_OK;
}

/* Everything but a scalar that its parameter takes. */
static rein_status bind_other(rn_arguments *arguments, const rn_function *function,
                              const rein_arg *arg, const rn_param *param, void **pointer) {
  if (RN_UNLIKELY(arg->kind < REIN_ARG_SIGNED || arg->kind > REIN_ARG_STRUCT || arg->reserved))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "it is not a valid rein_arg (kind %d); make it with a rein_arg_* function",
                   arg->kind);
  if (arg->kind == REIN_ARG_STRUCT) return bind_struct(arguments, function, arg, param, pointer);
  if (arg->kind > REIN_ARG_BYTES)
    return bind_accessor(arguments, rn_function_context(function), arg, param, pointer);
  if (arg->kind != REIN_ARG_BYTES) return fail_type(arg, param);
  *pointer = (void *)(uintptr_t)arg->value;
  return check_bytes(arg, param);
}

static rein_status bind_one(rn_arguments *arguments, const rn_function *function,
                            const rein_arg *arg, const rn_param *param, void **pointer) {
  rn_context *context = rn_function_context(function);
  if (RN_UNLIKELY(!takes_scalar(param, arg)))
    return bind_other(arguments, function, arg, param, pointer);
  if (arg->kind == REIN_ARG_BUFFER)
    return takes_buffer(param, function) ? bind_buffer(arguments, context, arg, pointer)
                                         : fail_type(arg, param);
  *pointer = (void *)&arg->value;
  return holds_value(param, arg) ? REIN_OK : fail_range(arg, param);
}

RN_COLD static rein_status fail_count(const rn_function *function, size_t count) {
  RN_AT_EXIT(rn_text_free) rn_text signature = {0};
  rn_function_signature(function, &signature);
  return RN_FAIL(REIN_ERROR_ARGUMENT_MISMATCH,
                 "kernel \"%s\" takes %zu argument%s, but was given %zu; it is %s", function->name,
                 function->param_count, function->param_count == 1 ? "" : "s", count,
                 rn_text_string(&signature));
}

rein_status rn_arguments_bind(rn_arguments *arguments, const rn_function *function,
                              const rein_arg *args, size_t count) {
  arguments->buffer_count = 0;
  if (RN_UNLIKELY(!function->knows_params)) return rn_function_require_params(function);
  if (RN_UNLIKELY(count != function->param_count)) return fail_count(function, count);
  if (RN_UNLIKELY(count > REIN_MAX_ARGS))
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED,
                   "kernel \"%s\" has %zu parameters, and a checked launch takes at most %d; use "
                   "rein_launch_unchecked",
                   function->name, count, REIN_MAX_ARGS);
  if (count > 0) RN_REQUIRE(args);

  const rn_param *params = function->params;
  for (size_t i = 0; i < count; i++) {
    rein_status status = bind_one(arguments, function, &args[i], &params[i], &arguments->params[i]);
    if (RN_UNLIKELY(status != REIN_OK)) {
      rn_error_prefix("argument %zu of %zu to kernel \"%s\": ", i + 1, count, function->name);
      return status;
    }
  }
  return REIN_OK;
}

uint32_t rn_arguments_describe(const rn_arguments *arguments, const rein_arg *args, size_t count,
                               rn_cu_argument *buffers) {
  uint32_t found = 0;
  for (uint32_t i = 0; i < count; i++) {
    if (args[i].kind != REIN_ARG_BUFFER) continue;
    const rn_buffer *buffer =
        arguments->pins[(const uint64_t *)arguments->params[i] - arguments->addresses].object;
    RN_AT_EXIT(rn_text_free) rn_text label = {0};
    rn_object_append_label(&buffer->object, &label);
    rn_cu_argument *to = &buffers[found++];
    *to =
        (rn_cu_argument){i, buffer->owner != &buffer->resource, buffer->address, buffer->size, ""};
    rn_format(to->label, sizeof to->label, "%s", rn_text_string(&label));
  }
  return found;
}
