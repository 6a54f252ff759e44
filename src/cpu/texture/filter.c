#include "cpu/texture/filter.h"

#include <math.h>

#include "base/macros.h"

typedef struct precision {
  int bits;           /* the significant ones of a result */
  int kept_bits;      /* of the largest texel in a square, with which the others are lined up */
  int least_exponent; /* of a normal value */
} precision;

static const precision single = {24, 28, -126}, half = {11, 15, -14}, srgb = {11, 8, -14};

static double power_of_two(int exponent) {
  uint64_t bits = (uint64_t)(exponent + 1023) << 52;
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static int exponent_of(double value, precision of) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return RN_MAX((int)(bits >> 52 & 0x7ff) - 1023, of.least_exponent);
}

/* The number `digits` * 2 ** `exponent`. */
typedef struct scaled {
  int64_t digits;
  int exponent;
} scaled;

static int64_t digits_at(scaled number, int exponent) {
  return number.digits >> RN_MIN(exponent - number.exponent, 63);
}

/* The texels are cut towards zero. Sums have exponents in steps of 4, and the one with the smaller
 * is cut downwards. */
static scaled add_square(scaled sum, const float values[4], const uint32_t weights[4], int top,
                         precision of) {
  int last = top - of.kept_bits + 1;
  double scale = power_of_two(-last);
  int step = -top & 3;
  scaled square = {0, last + step - 11};
  for (int i = 0; i < 4; i++)
    square.digits += (int64_t)(values[i] * scale) * (weights[i] << (3 - step));
  int exponent = RN_MAX(sum.exponent, square.exponent);
  return (scaled){digits_at(sum, exponent) + digits_at(square, exponent), exponent};
}

/* Each run of eight sRGB codes has the exponent of its last. */
static float srgb_scale(rn_texel_format format, const void *texel, unsigned channel) {
  uint8_t last = (uint8_t)(rn_stored_channel(format, texel, channel) | 7);
  return rn_float_of_word(rn_read_channel(format, &last, 0));
}

static uint32_t blend_floats(rn_texel_format format, const rn_footprint *taps,
                             const void *const texels[], unsigned channel) {
  const precision of = format.bits == 32 ? single : format.bits == 16 ? half : srgb;
  float values[RN_MOST_TAPS] = {0};
  float largest[RN_MOST_TAPS / 4] = {0}; /* of each square */
  double special = 0;
  uint32_t signs = 1U << 31;
  for (unsigned i = 0; i < taps->count; i++) {
    if (!(taps->used >> i & 1)) continue;
    uint32_t word = rn_read_channel(format, texels[i], channel);
    values[i] = rn_float_of_word(word);
    signs &= word;
    if (!isfinite(values[i])) special += values[i];
    if (!taps->weights[i] || fabsf(values[i]) < 0x1p-126F) values[i] = 0;
    float size = fabsf(values[i]);
    if (format.srgb && taps->weights[i]) size = srgb_scale(format, texels[i], channel);
    largest[i / 4] = RN_MAX(largest[i / 4], size);
  }
  if (isnan(special)) return format.bits == 32 ? 0x7fffffff : 0x7fffe000;
  if (isinf(special)) return rn_word_of_float((float)special);
  scaled total = {0, -1000};
  for (unsigned i = 0; i < taps->count; i += 4)
    total = add_square(total, values + i, taps->weights + i, exponent_of(largest[i / 4], of), of);
  if (!total.digits) return signs;
  double sum = (double)total.digits * power_of_two(total.exponent);
  int last = exponent_of(sum, of) - of.bits + 1;
  double size = (double)(int64_t)(fabs(sum) * power_of_two(-last) + 0.5) * power_of_two(last);
  return rn_word_of_float((float)copysign(size < 0x1p-126 ? 0 : size, sum));
}

/* A narrower fraction becomes one of 16 bits by repeating its own. */
static int32_t widen_fraction(uint32_t stored, unsigned bits) {
  if (bits == 10) return (int32_t)(stored << 6 | stored >> 4);
  return (int32_t)(stored * (UINT16_MAX / ((1U << bits) - 1)));
}

/* The result is a fraction of 16 bits. */
static uint32_t blend_fractions(rn_texel_format format, const rn_footprint *taps,
                                const void *const texels[], unsigned channel) {
  bool has_sign = format.kind == RN_TEXEL_SNORM;
  int32_t sum = 0;
  for (unsigned i = 0; i < taps->count; i++) {
    if (!(taps->used >> i & 1)) continue;
    uint32_t stored = rn_stored_channel(format, texels[i], channel);
    sum += (int32_t)taps->weights[i] *
           (has_sign ? (int32_t)stored : widen_fraction(stored, rn_channel_bits(format, channel)));
  }
  /* A signed byte's sum counts to 127 * 256, and the GPU stretches that with shifts. */
  if (has_sign && format.bits == 8)
    sum += ((sum >> 4) + (sum >> 12) + 4) >> 3;
  else
    sum = (sum + RN_FIXED_ONE / 2) >> 8;
  if (!has_sign) return rn_word_of_float((float)RN_MIN(sum, UINT16_MAX) / UINT16_MAX);
  return rn_word_of_float((float)RN_MAX(RN_MIN(sum, INT16_MAX), -INT16_MAX) / INT16_MAX);
}

static uint32_t blend_integers(rn_texel_format format, const rn_footprint *taps,
                               const void *const texels[], unsigned channel) {
  int64_t sum = RN_FIXED_ONE / 2;
  for (unsigned i = 0; i < taps->count; i++) {
    uint32_t stored = rn_stored_channel(format, texels[i], channel);
    sum += taps->weights[i] * (format.kind == RN_TEXEL_SIGNED ? (int32_t)stored : (int64_t)stored);
  }
  return (uint32_t)(sum >> 8);
}

static uint32_t blend(rn_texel_format format, const rn_footprint *taps, const void *const texels[],
                      unsigned channel) {
  if (format.kind <= RN_TEXEL_SIGNED) return blend_integers(format, taps, texels, channel);
  bool in_floats = format.kind == RN_TEXEL_FLOAT || rn_channel_is_srgb(format, channel);
  return (in_floats ? blend_floats : blend_fractions)(format, taps, texels, channel);
}

void rn_filter(rn_texel_format format, const rn_footprint *taps, const void *const texels[],
               uint32_t result[4]) {
  memset(result, 0, 4 * sizeof *result);
  for (unsigned channel = 0; channel < format.channels; channel++)
    result[channel] = taps->count == 1 ? rn_read_channel(format, texels[0], channel)
                                       : blend(format, taps, texels, channel);
}

/* Fractions pass through the filter's 16 bits. So does the texel beyond a cube's corner, which is
 * the mean of the others. */
static uint32_t gather_one(rn_texel_format format, const rn_footprint *taps,
                           const void *const texels[], unsigned channel, unsigned tap) {
  bool at_corner = taps->corner >> tap & 1;
  if (channel >= format.channels || format.kind <= RN_TEXEL_SIGNED ||
      (format.kind == RN_TEXEL_FLOAT && !at_corner))
    return rn_read_channel(format, texels[tap], channel);
  rn_footprint parts = {.count = 4, .used = at_corner ? 0xf : 1U << tap};
  parts.weights[tap] = RN_FIXED_ONE;
  if (at_corner) rn_share_out_corner(parts.weights, tap);
  return blend(format, &parts, texels, channel);
}

void rn_gather(rn_texel_format format, const rn_footprint *taps, const void *const texels[],
               unsigned channel, uint32_t result[4]) {
  static const unsigned order[] = {2, 3, 1, 0};
  for (int i = 0; i < 4; i++)
    result[i] = gather_one(format, taps, texels, channel, order[i]);
}
