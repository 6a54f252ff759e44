/* Checking a launch's arguments against the kernel's parameters. */
#include <inttypes.h>

#include "exec/launch.h"
#include "memory/buffer.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "narrow arguments are the low bytes of a value");

typedef struct arg_rule {
  const char *noun;
  uint32_t size; /* 0 if it depends on the argument */
  rn_param_type refused;
} arg_rule;

static const arg_rule rules[] = {
    [REIN_ARG_SIGNED] = {"an integer", 0, RN_PARAM_FLOAT},
    [REIN_ARG_UNSIGNED] = {"an integer", 0, RN_PARAM_FLOAT},
    [REIN_ARG_F16] = {"an f16", 2, RN_PARAM_INTEGER},
    [REIN_ARG_BF16] = {"a bf16", 2, RN_PARAM_INTEGER},
    [REIN_ARG_F32] = {"a float", 4, RN_PARAM_INTEGER},
    [REIN_ARG_F64] = {"a double", 8, RN_PARAM_INTEGER},
    [REIN_ARG_BUFFER] = {"a buffer", 8, RN_PARAM_FLOAT},
    [REIN_ARG_ADDRESS] = {"an address", 8, RN_PARAM_FLOAT},
};

RN_COLD static rein_status fail_type(const rein_arg *arg, const rn_param *param) {
  static const char *const nouns[] = {[RN_PARAM_UNTYPED] = "value",
                                      [RN_PARAM_INTEGER] = "integer or pointer",
                                      [RN_PARAM_FLOAT] = "float"};
  const char *remedy = "";
  if (param->type != RN_PARAM_INTEGER && param->size == 4 &&
      (arg->kind == REIN_ARG_F64 || param->type == RN_PARAM_FLOAT))
    remedy = "; cast it to float, or write the constant as 2.0f";
  return RN_FAIL(REIN_ERROR_ARGUMENT_MISMATCH, "it is %s, but the parameter is a %u-byte %s%s",
                 rules[arg->kind].noun, param->size, nouns[param->type], remedy);
}

/* PTX calls a C int unsigned, so a value fits if either reading of the parameter holds it. */
static rein_status check_integer(const rein_arg *arg, const rn_param *param) {
  if (param->size == 8) return REIN_OK;
  if (param->size != 4 && param->size != 2 && param->size != 1) return fail_type(arg, param);
  unsigned bits = 8 * param->size;
  bool negative = arg->kind == REIN_ARG_SIGNED && (int64_t)arg->value < 0;
  if (RN_LIKELY(negative ? ~arg->value >> (bits - 1) == 0 : arg->value >> bits == 0))
    return REIN_OK;
  return RN_FAIL(REIN_ERROR_ARGUMENT_MISMATCH, "%s%" PRIu64 " does not fit the %u-bit parameter",
                 negative ? "-" : "", negative ? -arg->value : arg->value, bits);
}

static rein_status check_bytes(const rein_arg *arg, const rn_param *param) {
  if (arg->value == 0) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "its data is NULL");
  if (arg->extent == param->size) return REIN_OK;
  return RN_FAIL(REIN_ERROR_ARGUMENT_MISMATCH, "it has %" PRIu64 " bytes, but the parameter has %u",
                 arg->extent, param->size);
}

static rein_status bind_buffer(rn_arguments *arguments, rn_context *context, const rein_arg *arg,
                               uint64_t *value) {
  rn_pin *pin = &arguments->pins[arguments->buffer_count];
  REIN_TRY(rn_handle_pin(arg->value, RN_KIND_buffer, pin));
  const rn_buffer *buffer = pin->object;
  arguments->buffers[arguments->buffer_count++] = buffer->owner;
  *value = buffer->address + arg->extent;
  return rn_buffer_check(buffer, context, arg->extent, 0, RN_READ);
}

static rein_status bind_one(rn_arguments *arguments, const rn_function *function,
                            const rein_arg *arg, size_t index) {
  const rn_param *param = &function->params[index];
  if (RN_UNLIKELY(arg->kind < REIN_ARG_SIGNED || arg->kind > REIN_ARG_BYTES || arg->reserved))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "it is not a valid rein_arg (kind %d); make it with a rein_arg_* function",
                   arg->kind);
  if (arg->kind == REIN_ARG_BYTES) {
    arguments->params[index] = (void *)(uintptr_t)arg->value;
    return check_bytes(arg, param);
  }

  const arg_rule *rule = &rules[arg->kind];
  bool is_bf16_for_f16 = arg->kind == REIN_ARG_BF16 && param->type == RN_PARAM_FLOAT;
  if (RN_UNLIKELY(param->type == rule->refused || (rule->size && rule->size != param->size) ||
                  is_bf16_for_f16))
    return fail_type(arg, param);
  arguments->values[index] = arg->value;
  arguments->params[index] = &arguments->values[index];
  if (arg->kind == REIN_ARG_BUFFER)
    return bind_buffer(arguments, function->module->resource.context, arg,
                       &arguments->values[index]);
  return rule->size ? REIN_OK : check_integer(arg, param);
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
  REIN_TRY(rn_function_require_params(function));
  if (RN_UNLIKELY(count != function->param_count)) return fail_count(function, count);
  if (RN_UNLIKELY(count > REIN_MAX_ARGS))
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED,
                   "kernel \"%s\" has %zu parameters, and a checked launch takes at most %d; use "
                   "rein_launch_unchecked",
                   function->name, count, REIN_MAX_ARGS);
  if (count > 0) RN_REQUIRE(args);

  for (size_t i = 0; i < count; i++) {
    rein_status status = bind_one(arguments, function, &args[i], i);
    if (RN_UNLIKELY(status != REIN_OK)) {
      rn_error_prefix("argument %zu of %zu to kernel \"%s\": ", i + 1, count, function->name);
      return status;
    }
  }
  return REIN_OK;
}

void rn_arguments_unpin(rn_arguments *arguments) {
  for (size_t i = 0; i < arguments->buffer_count; i++)
    rn_unpin(&arguments->pins[i]);
}
