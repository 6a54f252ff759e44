/* Blending a footprint's texels, with a GPU's precision and rounding. */
#ifndef RN_CPU_TEXTURE_FILTER_H
#define RN_CPU_TEXTURE_FILTER_H

#include "cpu/texture/footprint.h"

/* Gives four integers or f32s. `texels` has the bytes of each tap, or zeros if it is not used. */
void rn_filter(rn_texel_format format, const rn_footprint *taps, const void *const texels[],
               uint32_t result[4]);

/* Gives one channel of each texel of a square, in tld4's order. */
void rn_gather(rn_texel_format format, const rn_footprint *taps, const void *const texels[],
               unsigned channel, uint32_t result[4]);

#endif
