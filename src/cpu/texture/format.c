#include "cpu/texture/format.h"

#include <math.h>

#include "base/macros.h"
#include "cpu/texture/srgb.h"

static uint32_t low_bits(unsigned count) {
  return UINT32_MAX >> (32 - count);
}

uint32_t rn_stored_channel(rn_texel_format format, const void *texel, unsigned channel) {
  bool has_sign = format.kind == RN_TEXEL_SIGNED || format.kind == RN_TEXEL_SNORM;
  const unsigned char *bytes = texel;
  if (format.bits == 8) return has_sign ? (uint32_t)(int8_t)bytes[channel] : bytes[channel];
  if (format.bits == 16) {
    uint16_t half;
    memcpy(&half, bytes + 2 * (size_t)channel, sizeof half);
    return has_sign ? (uint32_t)(int16_t)half : half;
  }
  uint32_t word;
  memcpy(&word, bytes + (format.bits == 32 ? 4 * channel : 0), sizeof word);
  return format.bits == 32 ? word : word >> 10 * channel & low_bits(10);
}

static uint32_t widen_half(uint32_t half) {
  uint32_t magnitude = half & 0x7fff, sign = (half & 0x8000) << 16;
  if (magnitude < 0x400) return sign | rn_word_of_float((float)magnitude * 0x1p-24F);
  return sign | ((magnitude << 13) + ((magnitude < 0x7c00 ? 112U : 224U) << 23));
}

static uint32_t truncate_to_half(float value) {
  uint32_t sign = rn_word_of_float(value) >> 16 & 0x8000;
  float size = fabsf(value);
  if (isnan(value)) return sign | 0x7e00 | (rn_word_of_float(value) >> 13 & 0x3ff);
  if (isinf(value)) return sign | 0x7c00;
  if (size < 0x1p-14F) return sign | (uint32_t)(size * 0x1p24F);
  return sign | RN_MIN((rn_word_of_float(size) >> 13) - (112U << 10), 0x7bffU);
}

uint32_t rn_read_channel(rn_texel_format format, const void *texel, unsigned channel) {
  if (channel >= format.channels) return 0;
  uint32_t stored = rn_stored_channel(format, texel, channel);
  uint32_t most = low_bits(rn_channel_bits(format, channel));
  switch (format.kind) {
  case RN_TEXEL_FLOAT: return format.bits == 16 ? widen_half(stored) : stored;
  case RN_TEXEL_UNORM:
    if (rn_channel_is_srgb(format, channel)) return widen_half(rn_srgb_halves[stored]);
    return rn_word_of_float((float)stored / (float)most);
  case RN_TEXEL_SNORM: {
    float fraction = (float)(int32_t)stored / (float)(most >> 1);
    return rn_word_of_float(fraction < -1 ? -1 : fraction);
  }
  default: return stored;
  }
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
    packed[place / 32] |= (stored & low_bits(format.bits)) << place % 32;
  }
  memcpy(texel, packed, rn_texel_bytes(format));
}

void rn_encode_saturated(rn_texel_format format, const uint32_t words[4], void *texel) {
  uint32_t most = low_bits(format.bits), limited[4];
  for (int i = 0; i < 4; i++) {
    int32_t greatest = (int32_t)(most >> 1), value = (int32_t)words[i];
    limited[i] = words[i];
    if (format.kind == RN_TEXEL_UNSIGNED) limited[i] = RN_MIN(words[i], most);
    if (format.kind == RN_TEXEL_SIGNED)
      limited[i] = (uint32_t)RN_MAX(RN_MIN(value, greatest), -greatest - 1);
  }
  rn_encode_texel(format, limited, texel);
}
