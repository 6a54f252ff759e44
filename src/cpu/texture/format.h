/* What a texel's bits mean. */
#ifndef RN_CPU_TEXTURE_FORMAT_H
#define RN_CPU_TEXTURE_FORMAT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"
#include "cpu/texture/srgb.h"

typedef enum rn_texel_kind {
  RN_TEXEL_UNSIGNED,
  RN_TEXEL_SIGNED,
  RN_TEXEL_UNORM, /* a fraction from 0 to 1 */
  RN_TEXEL_SNORM, /* a fraction from -1 to 1 */
  RN_TEXEL_FLOAT,
} rn_texel_kind;

typedef struct rn_texel_format {
  uint8_t kind, channels;
  uint8_t bits; /* of each channel: 8, 16, 32, or 10 with only 2 in the last */
  bool srgb;    /* all but the last of two or four 8-bit fractions are gamma-coded */
} rn_texel_format;

#define RN_LARGEST_TEXEL 16

static inline unsigned rn_texel_bytes(rn_texel_format format) {
  return format.bits == 10 ? 4 : format.channels * format.bits / 8U;
}

static inline unsigned rn_channel_bits(rn_texel_format format, unsigned channel) {
  return format.bits == 10 && channel == 3 ? 2 : format.bits;
}

static inline bool rn_channel_is_srgb(rn_texel_format format, unsigned channel) {
  return format.srgb && (channel == 0 || channel + 1 < format.channels);
}

static inline float rn_float_of_word(uint32_t word) {
  float value;
  memcpy(&value, &word, sizeof value);
  return value;
}

static inline uint32_t rn_word_of_float(float value) {
  uint32_t word;
  memcpy(&word, &value, sizeof word);
  return word;
}

static inline uint32_t rn_low_bits(unsigned count) {
  return UINT32_MAX >> (32 - count);
}

static inline uint32_t rn_widen_half(uint32_t half) {
  uint32_t magnitude = half & 0x7fff, sign = (half & 0x8000) << 16;
  if (magnitude < 0x400) return sign | rn_word_of_float((float)magnitude * 0x1p-24F);
  return sign | ((magnitude << 13) + ((magnitude < 0x7c00 ? 112U : 224U) << 23));
}

/* The channel's bits, extended by its sign if it has one and is not a float. */
RN_INLINE uint32_t rn_stored_channel(rn_texel_format format, const void *texel, unsigned channel) {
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
  return format.bits == 32 ? word : word >> 10 * channel & rn_low_bits(10);
}

/* The integer or the f32 that a kernel reads. A channel that the format lacks is 0. */
RN_INLINE uint32_t rn_read_channel(rn_texel_format format, const void *texel, unsigned channel) {
  if (channel >= format.channels) return 0;
  uint32_t stored = rn_stored_channel(format, texel, channel);
  uint32_t most = rn_low_bits(rn_channel_bits(format, channel));
  switch (format.kind) {
  case RN_TEXEL_FLOAT: return format.bits == 16 ? rn_widen_half(stored) : stored;
  case RN_TEXEL_UNORM:
    if (rn_channel_is_srgb(format, channel)) return rn_widen_half(rn_srgb_halves[stored]);
    return rn_word_of_float((float)stored / (float)most);
  case RN_TEXEL_SNORM: {
    float fraction = (float)(int32_t)stored / (float)(most >> 1);
    return rn_word_of_float(fraction < -1 ? -1 : fraction);
  }
  default: return stored;
  }
}

/* Calls an RN_INLINE function with the format as its first argument, so that it is compiled anew
 * for each of the common formats. */
#define RN_SPECIALIZE(function, format, ...)                                                       \
  ((format).kind == RN_TEXEL_FLOAT && (format).bits == 32                                          \
       ? function((rn_texel_format){RN_TEXEL_FLOAT, (format).channels, 32, false}, __VA_ARGS__)    \
   : (format).kind == RN_TEXEL_UNORM && (format).bits == 8 && !(format).srgb                       \
       ? function((rn_texel_format){RN_TEXEL_UNORM, (format).channels, 8, false}, __VA_ARGS__)     \
       : function(format, __VA_ARGS__))

/* These make a texel from four integers or f32s: in the first, an integer that is too large loses
 * its high bits. */
void rn_encode_texel(rn_texel_format format, const uint32_t words[4], void *texel);
void rn_encode_saturated(rn_texel_format format, const uint32_t words[4], void *texel);

#endif
