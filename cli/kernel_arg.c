#include "kernel_arg.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "command.h"

typedef struct arg_type arg_type;
struct arg_type {
  const char *name;
  cli_status (*parse)(const arg_type *type, const char *value, cli_kernel_arg *arg);
  uint64_t max; /* of an integer; for a float, the bits of its infinity */
  rein_arg (*round)(const char *text);
};

static cli_status parse_unsigned(const arg_type *type, const char *value, cli_kernel_arg *arg) {
  uint64_t number;
  value += *value == '+';
  if (!cli_read_unsigned(value, strlen(value), type->max, &number))
    return cli_usage("--arg %s: %s takes a whole number from 0 to %" PRIu64, arg->text, type->name,
                     type->max);
  arg->number = rein_arg_uint(number);
  return CLI_DONE;
}

static cli_status parse_signed(const arg_type *type, const char *value, cli_kernel_arg *arg) {
  uint64_t magnitude;
  bool negative = *value == '-';
  value += negative || *value == '+';
  if (!cli_read_unsigned(value, strlen(value), type->max + negative, &magnitude))
    return cli_usage("--arg %s: %s takes a whole number from -%" PRIu64 " to %" PRIu64, arg->text,
                     type->name, type->max + 1, type->max);
  arg->number = rein_arg_int((int64_t)(negative ? 0 - magnitude : magnitude));
  return CLI_DONE;
}

static rein_arg round_to_f16(const char *text) {
  return rein_arg_f16(strtod(text, NULL));
}

static rein_arg round_to_bf16(const char *text) {
  return rein_arg_bf16(strtod(text, NULL));
}

static rein_arg round_to_f32(const char *text) {
  return rein_arg_f32(strtof(text, NULL));
}

static rein_arg round_to_f64(const char *text) {
  return rein_arg_f64(strtod(text, NULL));
}

static cli_status parse_float(const arg_type *type, const char *value, cli_kernel_arg *arg) {
  char *end;
  errno = 0;
  double exact = strtod(value, &end);
  bool beyond_double = errno == ERANGE;
  if (end == value || *end || isspace((unsigned char)*value))
    return cli_usage("--arg %s: %s takes a number such as 2.5 or 1e-3", arg->text, type->name);
  arg->number = type->round(value);
  uint64_t magnitude = arg->number.value & (type->max | (type->max - 1));
  if (magnitude == type->max && (isfinite(exact) || beyond_double))
    return cli_usage("--arg %s: too large for %s; write inf to mean it", arg->text, type->name);
  if (magnitude == 0 && (exact != 0 || beyond_double))
    return cli_usage("--arg %s: too small for %s, where it would be 0", arg->text, type->name);
  return CLI_DONE;
}

static cli_status parse_in(const arg_type *type, const char *value, cli_kernel_arg *arg) {
  if (!*value) return cli_usage("--arg %s: expected %s:PATH", arg->text, type->name);
  arg->input = strdup(value);
  return arg->input ? CLI_DONE : cli_fail_memory();
}

static cli_status parse_bytes(const arg_type *type, const char *value, cli_kernel_arg *arg) {
  arg->is_buffer = false;
  return parse_in(type, value, arg);
}

/* A buffer with a type may be only printed, and so needs no path. */
static cli_status parse_out(const arg_type *type, const char *value, cli_kernel_arg *arg) {
  uint64_t size;
  size_t length = strcspn(value, ":");
  arg->output = value[length] ? value + length + 1 : NULL;
  bool has_path = arg->output && *arg->output;
  if (cli_layout_parse(value, length, &arg->layout) && (has_path || !arg->output))
    return cli_layout_size(&arg->layout, &arg->size)
               ? CLI_DONE
               : cli_usage("--arg %s: the shape is too large", arg->text);
  arg->layout = (cli_layout){0};
  if (!has_path || !cli_read_unsigned(value, length, SIZE_MAX, &size))
    return cli_usage("--arg %s: expected %s:BYTES:PATH, where BYTES is a whole number or a shape "
                     "such as 4x256xf32",
                     arg->text, type->name);
  arg->size = size;
  return CLI_DONE;
}

static bool prefix_is_file(char *text, char *colon) {
  struct stat file;
  *colon = '\0';
  bool found = stat(text, &file) == 0 && !S_ISDIR(file.st_mode);
  *colon = ':';
  return found;
}

/* Either path may hold colons, so the input is the one prefix that names a file. */
static cli_status parse_inout(const arg_type *type, const char *value, cli_kernel_arg *arg) {
  arg->input = strdup(value);
  if (!arg->input) return cli_fail_memory();
  char *first = strchr(arg->input, ':'), *split = NULL;
  for (char *colon = first; colon; colon = strchr(colon + 1, ':')) {
    if (!prefix_is_file(arg->input, colon)) continue;
    if (split)
      return cli_usage("--arg %s: the input could be '%.*s' or '%.*s'; rename one of them",
                       arg->text, (int)(split - arg->input), value, (int)(colon - arg->input),
                       value);
    split = colon;
  }
  if (!split) split = first;
  if (!split || split == arg->input || !split[1])
    return cli_usage("--arg %s: expected %s:PATH:PATH", arg->text, type->name);
  *split = '\0';
  arg->output = value + (split - arg->input) + 1;
  return CLI_DONE;
}

static const arg_type types[] = {
    {"i8", parse_signed, INT8_MAX, NULL},
    {"i16", parse_signed, INT16_MAX, NULL},
    {"i32", parse_signed, INT32_MAX, NULL},
    {"i64", parse_signed, INT64_MAX, NULL},
    {"u8", parse_unsigned, UINT8_MAX, NULL},
    {"u16", parse_unsigned, UINT16_MAX, NULL},
    {"u32", parse_unsigned, UINT32_MAX, NULL},
    {"u64", parse_unsigned, UINT64_MAX, NULL},
    {"f16", parse_float, 0x7c00, round_to_f16},
    {"bf16", parse_float, 0x7f80, round_to_bf16},
    {"f32", parse_float, 0x7f800000, round_to_f32},
    {"f64", parse_float, 0x7ff0000000000000, round_to_f64},
    {"bytes", parse_bytes, 0, NULL},
    {"in", parse_in, 0, NULL},
    {"out", parse_out, 0, NULL},
    {"inout", parse_inout, 0, NULL},
};

cli_status cli_parse_kernel_arg(const char *text, cli_kernel_arg *arg) {
  arg->text = text;
  size_t length = strcspn(text, ":");
  arg->layout.element = cli_element_named(text, length);
  arg->is_buffer = !arg->layout.element.kind;
  for (const arg_type *type = types; type < types + sizeof types / sizeof *types; type++)
    if (text[length] && strlen(type->name) == length && strncmp(text, type->name, length) == 0)
      return type->parse(type, text + length + 1, arg);
  return cli_usage(
      "--arg %s: expected a type and a value, such as i32:7, f32:2.5, bytes:PATH, in:PATH, "
      "out:BYTES:PATH or inout:PATH:PATH",
      text);
}
