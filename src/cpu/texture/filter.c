#include "cpu/texture/filter.h"

#include <math.h>

#include "base/macros.h"

#define SIGN 0x80000000U
#define EXPONENT 0x7f800000U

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

/* The bits of a square's largest texel, without the sign. Each run of eight sRGB codes has the
 * exponent of its last. */
RN_INLINE uint32_t largest_of(rn_texel_format format, const uint32_t words[4],
                              const uint32_t weights[4], const void *const texels[4],
                              unsigned channel) {
  uint32_t largest = 0;
  for (int i = 0; i < 4; i++) {
    uint32_t size = words[i] & ~SIGN;
    if (format.srgb)
      size = rn_widen_half(rn_srgb_halves[rn_stored_channel(format, texels[i], channel) | 7]);
    largest = RN_MAX(largest, weights[i] ? size : 0);
  }
  return largest;
}

/* The texels are cut towards zero. Sums have exponents in steps of 4, and the one with the smaller
 * is cut downwards. */
RN_INLINE scaled add_square(scaled sum, const uint32_t words[4], const uint32_t weights[4],
                            uint32_t largest, precision of) {
  int top = RN_MAX((int)(largest >> 23) - 127, of.least_exponent);
  int last = top - of.kept_bits + 1, step = -top & 3;
  double scale = power_of_two(-last);
  int64_t digits = 0;
  for (int i = 0; i < 4; i++) {
    float value = rn_float_of_word(weights[i] && words[i] & EXPONENT ? words[i] : 0);
    digits += (int64_t)(value * scale) * weights[i];
  }
  scaled square = {digits * (8 >> step), last + step - 11};
  int exponent = RN_MAX(sum.exponent, square.exponent);
  return (scaled){digits_at(sum, exponent) + digits_at(square, exponent), exponent};
}

/* An infinity or a NaN takes over, even if its weight has rounded to 0. */
RN_COLD static uint32_t blend_unbounded(rn_texel_format format, const rn_footprint *taps,
                                        const void *const texels[], unsigned channel) {
  float sum = 0;
  for (unsigned i = 0; i < taps->count; i++) {
    float value = rn_float_of_word(rn_read_channel(format, texels[i], channel));
    if (taps->used >> i & 1 && !isfinite(value)) sum += value;
  }
  return !isnan(sum) ? rn_word_of_float(sum) : format.bits == 32 ? 0x7fffffff : 0x7fffe000;
}

/* To nearest, with ties away from zero. An f32 has no subnormal results. */
RN_INLINE uint32_t round_sum(scaled total, precision of) {
  double sum = (double)total.digits * power_of_two(total.exponent);
  int last = exponent_of(sum, of) - of.bits + 1;
  double size = (double)(int64_t)(fabs(sum) * power_of_two(-last) + 0.5) * power_of_two(last);
  return rn_word_of_float((float)copysign(size < 0x1p-126 ? 0 : size, sum));
}

RN_INLINE uint32_t blend_floats(rn_texel_format format, const rn_footprint *taps,
                                const void *const texels[], unsigned channel) {
  const precision of = format.bits == 32 ? single : format.bits == 16 ? half : srgb;
  scaled total = {0, -1000};
  uint32_t sign_of_zero = SIGN;
  for (unsigned first = 0; first < taps->count; first += 4) {
    const uint32_t *weights = taps->weights + first;
    uint32_t words[4];
    for (unsigned i = 0; i < 4; i++) {
      bool used = taps->used >> (first + i) & 1;
      words[i] = used ? rn_read_channel(format, texels[first + i], channel) : SIGN;
      sign_of_zero &= words[i];
      if ((words[i] & EXPONENT) == EXPONENT) return blend_unbounded(format, taps, texels, channel);
    }
    total = add_square(total, words, weights,
                       largest_of(format, words, weights, texels + first, channel), of);
  }
  return total.digits ? round_sum(total, of) : sign_of_zero;
}

/* A narrower fraction becomes one of 16 bits by repeating its own. */
RN_INLINE int32_t widen_fraction(uint32_t stored, unsigned bits) {
  if (bits == 10) return (int32_t)(stored << 6 | stored >> 4);
  return (int32_t)(stored * (UINT16_MAX / rn_low_bits(bits)));
}

/* The result is a fraction of 16 bits. */
RN_INLINE uint32_t blend_fractions(rn_texel_format format, const rn_footprint *taps,
                                   const void *const texels[], unsigned channel) {
  bool has_sign = format.kind == RN_TEXEL_SNORM;
  int32_t sum = 0;
  for (unsigned i = 0; i < taps->count; i++) {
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

RN_INLINE uint32_t blend(rn_texel_format format, const rn_footprint *taps,
                         const void *const texels[], unsigned channel) {
  if (format.kind <= RN_TEXEL_SIGNED) return blend_integers(format, taps, texels, channel);
  bool in_floats = format.kind == RN_TEXEL_FLOAT || rn_channel_is_srgb(format, channel);
  return in_floats ? blend_floats(format, taps, texels, channel)
                   : blend_fractions(format, taps, texels, channel);
}

RN_INLINE void filter(rn_texel_format format, const rn_footprint *taps, const void *const texels[],
                      uint32_t result[4]) {
  memset(result, 0, 4 * sizeof *result);
  for (unsigned channel = 0; channel < format.channels; channel++)
    result[channel] = taps->count == 1 ? rn_read_channel(format, texels[0], channel)
                                       : blend(format, taps, texels, channel);
}

void rn_filter(rn_texel_format format, const rn_footprint *taps, const void *const texels[],
               uint32_t result[4]) {
  RN_SPECIALIZE(filter, format, taps, texels, result);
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
