#ifndef RN_CPU_TEXTURE_SRGB_H
#define RN_CPU_TEXTURE_SRGB_H

#include <stdint.h>

/* The f16 that a GPU reads for each sRGB byte. It has 8 significant bits, and is not always the
 * nearest to the sRGB curve. */
extern const uint16_t rn_srgb_halves[256];

#endif
