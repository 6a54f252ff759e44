/* From a fetch's coordinates to the texels that it reads, and the weight of each. This follows a
 * GPU's fixed-point arithmetic, as tests/cpu/texture has recorded it, and touches no memory. */
#ifndef RN_CPU_TEXTURE_FOOTPRINT_H
#define RN_CPU_TEXTURE_FOOTPRINT_H

#include "cpu/texture/texture.h"

/* A square of four texels, in each of two slices of each of two levels. */
#define RN_MOST_TAPS 16

/* Addresses that stand for the border colour, and for a texel of zeros. */
#define RN_BORDER_TEXEL 0
#define RN_ZERO_TEXEL 1

typedef struct rn_footprint {
  unsigned count;  /* 1 if nothing is filtered; otherwise whole squares, row by row */
  unsigned used;   /* the taps that are read, as bits; the weight of one may still round to 0 */
  unsigned corner; /* likewise, one that lies beyond the corner of a seamless cube map */
  uint64_t addresses[RN_MOST_TAPS];
  uint32_t weights[RN_MOST_TAPS];
} rn_footprint;

/* An instruction's operands. The coordinates that it lacks are 0. */
typedef struct rn_fetch {
  uint32_t at[3]; /* integers or f32s */
  uint32_t layer;
  int32_t offset[3];
  int32_t level; /* in fixed point, and not yet clamped */
  unsigned rank; /* of the instruction's geometry, without layers and faces */
  bool layered;
  bool cube;   /* `at` is a direction */
  bool clamps; /* integer coordinates, which otherwise read zeros outside the texture */
} rn_fetch;

/* Gives the weight of a square's texel to the other three. */
void rn_share_out_corner(uint32_t weights[4], unsigned corner);

/* These give a fetch's `level`, from an explicit one or from the gradients along x and y. */
int32_t rn_level_from_float(const rn_cpu_texture *texture, float level);
int32_t rn_level_from_gradients(const rn_cpu_texture *texture, const rn_fetch *fetch,
                                const float gradients[6]);

/* For tex with float coordinates, tex with integer ones, and tld4. */
void rn_sample_footprint(const rn_cpu_texture *texture, const rn_fetch *fetch, rn_footprint *taps);
void rn_index_footprint(const rn_cpu_texture *texture, const rn_fetch *fetch, rn_footprint *taps);
void rn_gather_footprint(const rn_cpu_texture *texture, const rn_fetch *fetch, rn_footprint *taps);

/* The fast way, for many fetches of one form with no layer, level or offset. It gives the bits of
 * those that just read one texel inside the texture, and their addresses. */
#define RN_FETCH_BATCH 32
uint32_t rn_inner_texels(const rn_cpu_texture *texture, const rn_fetch *form, bool indexed,
                         const uint32_t *const at[3], uint64_t addresses[RN_FETCH_BATCH]);

#endif
