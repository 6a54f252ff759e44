#include "array.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rein/args.h>

#include "command.h"

static const struct {
  const char *name;
  cli_element element;
} elements[] = {{"i8", {'i', 1}},  {"i16", {'i', 2}},  {"i32", {'i', 4}}, {"i64", {'i', 8}},
                {"u8", {'u', 1}},  {"u16", {'u', 2}},  {"u32", {'u', 4}}, {"u64", {'u', 8}},
                {"f16", {'f', 2}}, {"bf16", {'V', 2}}, {"f32", {'f', 4}}, {"f64", {'f', 8}}};
#define ELEMENT_COUNT (sizeof elements / sizeof *elements)

cli_element cli_element_named(const char *name, size_t length) {
  for (size_t i = 0; i < ELEMENT_COUNT; i++)
    if (strlen(elements[i].name) == length && strncmp(name, elements[i].name, length) == 0)
      return elements[i].element;
  return (cli_element){0};
}

bool cli_can_print(cli_element element) {
  for (size_t i = 0; i < ELEMENT_COUNT; i++)
    if (elements[i].element.kind == element.kind && elements[i].element.size == element.size)
      return true;
  return element.kind == 'b';
}

bool cli_layout_parse(const char *text, size_t length, cli_layout *layout) {
  const char *end = text + length;
  *layout = (cli_layout){0};
  for (const char *cross; (cross = memchr(text, 'x', (size_t)(end - text))); text = cross + 1)
    if (layout->rank == CLI_MAX_RANK ||
        !cli_read_unsigned(text, (size_t)(cross - text), INT64_MAX, &layout->shape[layout->rank++]))
      return false;
  layout->element = cli_element_named(text, (size_t)(end - text));
  return layout->element.kind;
}

bool cli_layout_size(const cli_layout *layout, size_t *size) {
  *size = layout->element.size;
  for (size_t i = 0; i < layout->rank; i++)
    if (__builtin_mul_overflow(*size, layout->shape[i], size)) return false;
  return true;
}

cli_layout cli_layout_flat(cli_element element, size_t size) {
  return (cli_layout){element, 1, {size / element.size}};
}

static double float_of(cli_element element, uint64_t bits) {
  float single;
  double wide;
  if (element.size == 8) {
    memcpy(&wide, &bits, sizeof wide);
    return wide;
  }
  if (element.kind == 'f' && element.size == 2) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    wide = exponent == 31 ? (fraction != 0 ? NAN : INFINITY)
           : exponent     ? ldexp(1024 + fraction, exponent - 25)
                          : ldexp(fraction, -24);
    return bits >> 15 ? -wide : wide;
  }
  memcpy(&single, &(uint32_t){(uint32_t)(element.size == 2 ? bits << 16 : bits)}, sizeof single);
  return single;
}

static uint64_t bits_of(cli_element element, const char *text) {
  if (element.size == 4) return rein_arg_f32(strtof(text, NULL)).value;
  double value = strtod(text, NULL);
  return (element.size == 8     ? rein_arg_f64
          : element.kind == 'f' ? rein_arg_f16
                                : rein_arg_bf16)(value)
      .value;
}

static void print_float(cli_element element, uint64_t bits, bool json) {
  enum { MOST_DIGITS = 17 };
  double value = float_of(element, bits);
  char text[40];
  if (!isfinite(value)) {
    printf(json ? "\"%s\"" : "%s", isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
    return;
  }
  /* Starting with the digits before the point keeps 100 from becoming 1e+02. */
  int digits = fabs(value) >= 1 && fabs(value) < 1e7 ? (int)log10(fabs(value)) + 1 : 1;
  do
    snprintf(text, sizeof text, "%.*g", digits, value);
  while (bits_of(element, text) != bits && digits++ < MOST_DIGITS);
  fputs(text, stdout);
}

static void print_element(cli_element element, const char *bytes, bool json) {
  uint64_t bits = 0;
  unsigned unused = (unsigned)(64 - 8 * element.size);
  memcpy(&bits, bytes, element.size);
  if (element.kind == 'i')
    printf("%" PRId64, (int64_t)(bits << unused) >> unused);
  else if (element.kind == 'u' || element.kind == 'b')
    printf("%" PRIu64, bits);
  else
    print_float(element, bits, json);
}

void cli_print_array(const cli_layout *layout, const char *bytes, size_t size, bool json) {
  size_t count = size / layout->element.size,
         row = layout->rank ? layout->shape[layout->rank - 1] : 1;
  if (json) putchar('[');
  for (size_t i = 0; i < count; i++) {
    if (i > 0) fputs(json ? ", " : i % row ? " " : "\n", stdout);
    print_element(layout->element, bytes + i * layout->element.size, json);
  }
  putchar(json ? ']' : '\n');
}
