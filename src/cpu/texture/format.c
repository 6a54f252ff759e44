#include "cpu/texture/format.h"

#include <math.h>

/* Rounds towards zero. */
static uint32_t truncate_to_half(float value) {
  uint32_t sign = rn_word_of_float(value) >> 16 & 0x8000;
  float size = fabsf(value);
  if (isnan(value)) return sign | 0x7e00 | (rn_word_of_float(value) >> 13 & 0x3ff);
  if (isinf(value)) return sign | 0x7c00;
  if (size < 0x1p-14F) return sign | (uint32_t)(size * 0x1p24F);
  return sign | RN_MIN((rn_word_of_float(size) >> 13) - (112U << 10), 0x7bffU);
}

/* A GPU cuts the value to four bits more than it needs, and rounds a half down. */
static uint32_t to_fraction(rn_texel_format format, unsigned channel, float value) {
  bool has_sign = format.kind == RN_TEXEL_SNORM;
  unsigned bits = rn_channel_bits(format, channel) - has_sign;
  double fraction = isnan(value) ? 0 : fmin(fmax(value, has_sign ? -1 : 0), 1);
  if (rn_channel_is_srgb(format, channel))
    fraction = fraction < 0.0031308 ? 12.92 * fraction : 1.055 * pow(fraction, 1 / 2.4) - 0.055;
  uint32_t fixed = (uint32_t)(fabs(fraction) * (16 << bits));
  uint32_t size = (fixed - (fixed >> bits) + 7) >> 4;
  return fraction < 0 ? -size : size;
}

void rn_encode_texel(rn_texel_format format, const uint32_t words[4], void *texel) {
  uint32_t packed[4] = {0};
  for (unsigned channel = 0; channel < format.channels; channel++) {
    uint32_t stored = words[channel], place = channel * format.bits;
    if (format.kind == RN_TEXEL_UNORM || format.kind == RN_TEXEL_SNORM)
      stored = to_fraction(format, channel, rn_float_of_word(stored));
    else if (format.kind == RN_TEXEL_FLOAT && format.bits == 16)
      stored = truncate_to_half(rn_float_of_word(stored));
    packed[place / 32] |= (stored & rn_low_bits(format.bits)) << place % 32;
  }
  memcpy(texel, packed, rn_texel_bytes(format));
}

void rn_encode_saturated(rn_texel_format format, const uint32_t words[4], void *texel) {
  uint32_t most = rn_low_bits(format.bits), limited[4];
  for (int i = 0; i < 4; i++) {
    int32_t greatest = (int32_t)(most >> 1), value = (int32_t)words[i];
    limited[i] = words[i];
    if (format.kind == RN_TEXEL_UNSIGNED) limited[i] = RN_MIN(words[i], most);
    if (format.kind == RN_TEXEL_SIGNED)
      limited[i] = (uint32_t)RN_MAX(RN_MIN(value, greatest), -greatest - 1);
  }
  rn_encode_texel(format, limited, texel);
}
