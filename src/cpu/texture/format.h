/* What a texel's bits mean. */
#ifndef RN_CPU_TEXTURE_FORMAT_H
#define RN_CPU_TEXTURE_FORMAT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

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

/* The channel's bits, extended by its sign if it has one and is not a float. */
uint32_t rn_stored_channel(rn_texel_format format, const void *texel, unsigned channel);

/* The integer or the f32 that a kernel reads. A channel that the format lacks is 0. */
uint32_t rn_read_channel(rn_texel_format format, const void *texel, unsigned channel);

/* These make a texel from four integers or f32s: in the first, an integer that is too large loses
 * its high bits. */
void rn_encode_texel(rn_texel_format format, const uint32_t words[4], void *texel);
void rn_encode_saturated(rn_texel_format format, const uint32_t words[4], void *texel);

#endif
