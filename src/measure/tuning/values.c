#include "measure/tuning/values.h"

#include <math.h>
#include <stdlib.h>

#include "base/format.h"
#include "measure/tuning/expression.h"

#define MAGNITUDES_SAMPLED 1024

static double read_f64(const char *at) {
  double value;
  memcpy(&value, at, sizeof value);
  return value;
}

static double read_f32(const char *at) {
  float value;
  memcpy(&value, at, sizeof value);
  return value;
}

static double read_bf16(const char *at) {
  return read_f32((const char[]){0, 0, at[0], at[1]});
}

static double read_f16(const char *at) {
  uint16_t bits;
  memcpy(&bits, at, sizeof bits);
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                     : exponent == 0 ? fraction * 0x1p-24
                                     : (1024 + fraction) * 0x1p-25 * (1 << exponent);
  return bits >> 15 ? -magnitude : magnitude;
}

/* Each default lets through what another order of additions does, which is a few units in the last
 * place for the narrow formats, and more where long sums are kept. */
static const struct float_format {
  rein_format format;
  size_t size;
  double (*read)(const char *at);
  double tolerance;
  const char *types; /* without any count of components, between spaces */
} float_formats[] = {
    {REIN_FORMAT_F64, 8, read_f64, 1e-9, " double cuDoubleComplex "},
    {REIN_FORMAT_F32, 4, read_f32, 1e-4, " float cuComplex cuFloatComplex "},
    {REIN_FORMAT_TF32, 4, read_f32, 5e-3, ""},
    {REIN_FORMAT_F16, 2, read_f16, 5e-3, " __half half nv_half "},
    {REIN_FORMAT_BF16, 2, read_bf16, 4e-2, " __nv_bfloat nv_bfloat "},
};

static rein_format format_named(rn_span word) {
  char spaced[32];
  while (word.size && strchr("0123456789", word.data[word.size - 1]))
    word.size--;
  rn_format(spaced, sizeof spaced, " %.*s ", (int)word.size, word.data);
  for (size_t i = 0; i < RN_COUNT(float_formats); i++)
    if (strstr(float_formats[i].types, spaced)) return float_formats[i].format;
  return 0;
}

/* A template other than complex may hold integers beside its floats. */
rein_format rn_format_pointed_to(const char *c_type) {
  const char *end = c_type + strcspn(c_type, "*[");
  if (memchr(c_type, '<', (size_t)(end - c_type)) && !strstr(c_type, "complex<")) return 0;
  if (*end == '*' && strchr(end + 1, '*')) return 0;
  for (const char *at = c_type; at < end;) {
    size_t size = rn_identifier_size(at);
    rein_format format = size ? format_named((rn_span){at, size}) : 0;
    if (format) return format;
    at += RN_MAX(size, 1);
  }
  return 0;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A median, since one huge value must not excuse errors in all the rest. */
static double typical_magnitude(const char *values, size_t count, const struct float_format *as) {
  double magnitudes[MAGNITUDES_SAMPLED];
  size_t found = 0, stride = count / MAGNITUDES_SAMPLED + 1;
  for (size_t i = 0; i < count && found < MAGNITUDES_SAMPLED; i++) {
    double magnitude = fabs(as->read(values + i * as->size));
    if (magnitude == 0 || !isfinite(magnitude)) continue;
    magnitudes[found++] = magnitude;
    i += stride - 1;
  }
  qsort(magnitudes, found, sizeof *magnitudes, compare);
  return found ? magnitudes[(found - 1) / 2] : 0;
}

static bool is_close(double got, double expected, rein_tolerance tolerance) {
  if (!isfinite(got) || !isfinite(expected))
    return got == expected || (isnan(got) && isnan(expected));
  return fabs(got - expected) <= tolerance.absolute + tolerance.relative * fabs(expected);
}

static bool floats_agree(const char *got, const char *expected, size_t count,
                         const struct float_format *as, const rein_tolerance *given,
                         char *difference, size_t capacity) {
  rein_tolerance tolerance =
      given
          ? *given
          : (rein_tolerance){as->tolerance, as->tolerance * typical_magnitude(expected, count, as)};
  for (size_t i = 0; i < count; i++) {
    double a = as->read(got + i * as->size), b = as->read(expected + i * as->size);
    if (a == b || is_close(a, b, tolerance)) continue;
    rn_format(difference, capacity, "element %zu is %.9g, not %.9g", i, a, b);
    return false;
  }
  return true;
}

bool rn_values_agree(const char *got, const char *expected, size_t size, rein_format format,
                     const rein_tolerance *tolerance, char *difference, size_t capacity) {
  size_t at = 0;
  for (const struct float_format *as = float_formats; as < float_formats + RN_COUNT(float_formats);
       as++) {
    if (as->format != format) continue;
    if (!floats_agree(got, expected, size / as->size, as, tolerance, difference, capacity))
      return false;
    at = size - size % as->size;
  }
  if (memcmp(got + at, expected + at, size - at) == 0) return true;
  while (got[at] == expected[at])
    at++;
  rn_format(difference, capacity, "byte %zu is 0x%02x, not 0x%02x%s", at, (unsigned char)got[at],
            (unsigned char)expected[at], format ? "" : "; if it holds floats, give its type");
  return false;
}
