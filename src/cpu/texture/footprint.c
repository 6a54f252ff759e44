#include "cpu/texture/footprint.h"

#include <math.h>

#include "base/macros.h"
#include "cpu/texture/cube.h"

#define ONE RN_FIXED_ONE
#define OUTSIDE (-1)

static int64_t clamp(int64_t value, int64_t least, int64_t greatest) {
  return value < least ? least : value > greatest ? greatest : value;
}

/* Not a number gives 0. */
static int32_t truncate_level(float level) {
  return isnan(level) ? 0 : (int32_t)(fminf(fmaxf(level, -64), 64) * ONE);
}

int32_t rn_level_from_float(const rn_cpu_texture *texture, float level) {
  return truncate_level(level) + texture->level_bias;
}

/* A GPU takes no square root. */
static float rough_length(float x, float y, float z) {
  x = fabsf(x), y = fabsf(y), z = fabsf(z);
  float most = fmaxf(fmaxf(x, y), z), least = fminf(fminf(x, y), z);
  float middle = fmaxf(fminf(x, y), fminf(fmaxf(x, y), z));
  return most + middle * (11.0F / 32) + least * 0.25F;
}

/* How far the gradient moves the point where the direction meets a cube with sides of 1. */
static void project_gradient(const rn_fetch *fetch, const float gradient[3], float projected[3]) {
  float from[3], to[3];
  memcpy(from, fetch->at, sizeof from);
  for (int i = 0; i < 3; i++)
    to[i] = from[i] + gradient[i];
  float from_size = fabsf(from[rn_cube_face(from) / 2]), to_size = fabsf(to[rn_cube_face(to) / 2]);
  for (int i = 0; i < 3; i++)
    projected[i] = (to[i] / to_size - from[i] / from_size) / 2;
}

/* The level comes from the longest of the pixel's sides and of its diagonals, which count for about
 * 1 / sqrt(2) of their length. */
int32_t rn_level_from_gradients(const rn_cpu_texture *texture, const rn_fetch *fetch,
                                const float gradients[6]) {
  float a[3], b[3];
  memcpy(a, gradients, sizeof a);
  memcpy(b, gradients + 3, sizeof b);
  if (fetch->cube) {
    project_gradient(fetch, gradients, a);
    project_gradient(fetch, gradients + 3, b);
  }
  for (int axis = 0; axis < 3 && texture->normalized; axis++) {
    float size = (float)texture->size[fetch->cube ? 0 : axis];
    a[axis] *= size;
    b[axis] *= size;
  }
  float side = fmaxf(rough_length(a[0], a[1], a[2]), rough_length(b[0], b[1], b[2]));
  float diagonal = fmaxf(rough_length(a[0] + b[0], a[1] + b[1], a[2] + b[2]),
                         rough_length(a[0] - b[0], a[1] - b[1], a[2] - b[2]));
  return rn_level_from_float(texture, log2f(fmaxf(side, diagonal * (11.0F / 16))) + 0.4F / ONE);
}

/* A fetch, once its direction has become a place on a face and its layer a slice. */
typedef struct place {
  const rn_cpu_texture *texture;
  double at[3];
  const int32_t *offset;
  uint32_t slice; /* the first face, in a cube map */
  unsigned face;
  int bits; /* that a normalized coordinate keeps after its point, or 0 if it counts texels */
} place;

static int coordinate_bits(const rn_cpu_texture *texture) {
  uint32_t largest = RN_MAX(texture->size[0], texture->size[1]);
  if (texture->rank == 3) largest = RN_MAX(largest, texture->size[2]);
  return 21 + (largest > 8192) + (largest > 65536);
}

static place place_of(const rn_cpu_texture *texture, const rn_fetch *fetch) {
  float given[3];
  memcpy(given, fetch->at, sizeof given);
  place found = {texture, {given[0], given[1], given[2]}, .offset = fetch->offset};
  if (texture->normalized || fetch->cube) found.bits = coordinate_bits(texture);
  uint32_t faces = texture->cube ? RN_CUBE_FACES : 1;
  if (texture->layered)
    found.slice = faces * RN_MIN(fetch->layer & 0xffff, texture->size[2] / faces - 1);
  if (!fetch->cube) return found;
  float projected[3];
  found.face = rn_cube_face(given);
  rn_cube_project(found.face, given, projected);
  float scale = 1 / projected[2];
  for (int i = 0; i < 2; i++) {
    float across = projected[i] * scale;
    found.at[i] = isnan(across) ? 0.5 : ((double)across + 1) / 2;
  }
  return found;
}

/* Without SSE4.1, floor() is a call. */
static int64_t round_down(double x) {
  int64_t whole = (int64_t)x;
  return whole - (x < (double)whole);
}

/* The coordinate in 512ths of a texel, rounded down. */
static int64_t locate(const place *at, unsigned axis, uint32_t size) {
  double x = at->at[axis];
  if (!(fabs(x) >= 0x1p-126)) x = 0;
  x = x < -0x1p25 ? -0x1p25 : x > 0x1p25 ? 0x1p25 : x;
  int64_t shift = (int64_t)at->offset[axis] * 2 * ONE;
  if (!at->bits) return round_down(x * 2 * ONE) + shift;
  if (fabs(x) > 4) x = copysign(2, x) + fmod(x, 2);
  return (round_down(x * (1 << at->bits)) * size >> (at->bits - 9)) + shift;
}

static int64_t apply_mode(rn_address_mode mode, int64_t index, int64_t size) {
  if (index >= 0 && index < size) return index;
  if (mode == RN_BORDER) return OUTSIDE;
  if (mode == RN_CLAMP) return index < 0 ? 0 : size - 1;
  int64_t period = mode == RN_WRAP ? size : 2 * size;
  index %= period;
  if (index < 0) index += period;
  return index < size ? index : period - 1 - index;
}

static uint64_t address_of(const rn_texture_level *level, int64_t x, int64_t y, int64_t z) {
  if ((x | y | z) < 0) return RN_BORDER_TEXEL;
  return rn_row_address(level, (uint64_t)y, (uint64_t)z) + (uint64_t)x * level->texel_bytes;
}

static void add_tap(rn_footprint *taps, uint64_t address, uint32_t weight) {
  taps->used |= (unsigned)(weight != 0) << taps->count;
  taps->addresses[taps->count] = address;
  taps->weights[taps->count++] = weight;
}

/* A GPU keeps a row as a plane of height 1, whose second address mode therefore matters. That is
 * not so for layers of rows, or for a buffer. */
static unsigned axes_of(const rn_cpu_texture *texture) {
  return texture->rank == 1 && !texture->layered && !texture->is_buffer ? 2 : texture->rank;
}

/* An instruction for any other kind of texture reads zeros. */
static bool suits(const rn_cpu_texture *texture, const rn_fetch *fetch, bool indexed) {
  if (texture->cube || fetch->cube) return texture->cube && fetch->cube;
  bool names_row = fetch->rank == 1 && !fetch->layered;
  if (texture->is_buffer) return indexed && names_row;
  return names_row ? !indexed && axes_of(texture) == 2 : fetch->rank == axes_of(texture);
}

static uint64_t nearest_texel(const place *at, const rn_texture_level *level) {
  int64_t index[3] = {0, 0, at->slice + at->face};
  for (unsigned axis = 0; axis < axes_of(at->texture); axis++)
    index[axis] = apply_mode(at->texture->address_modes[axis],
                             locate(at, axis, level->size[axis]) >> 9, level->size[axis]);
  return address_of(level, index[0], index[1], index[2]);
}

/* The two texels on either side of a coordinate, and the share of the second. */
typedef struct span {
  int64_t index[2];
  uint32_t share;
} span;

static span span_of(const place *at, unsigned axis, int64_t size, bool gathers) {
  if (axis >= axes_of(at->texture)) return (span){{0, 0}, 0};
  rn_address_mode mode = at->texture->address_modes[axis];
  int64_t fixed = (locate(at, axis, (uint32_t)size) + 1 - ONE) >> 1;
  if (at->texture->seamless) {
    fixed = clamp(fixed, -ONE / 2, size * ONE - ONE / 2);
    return (span){{fixed >> 8, (fixed >> 8) + 1}, (uint32_t)fixed % ONE};
  }
  if (mode == RN_CLAMP && !gathers) fixed = clamp(fixed, 0, (size - 1) * ONE);
  return (span){{apply_mode(mode, fixed >> 8, size), apply_mode(mode, (fixed >> 8) + 1, size)},
                (uint32_t)fixed % ONE};
}

static uint32_t part_of(uint32_t weight, uint32_t share) {
  return (weight * share + ONE / 2) / ONE;
}

void rn_share_out_corner(uint32_t weights[4], unsigned corner) {
  uint32_t third = part_of(weights[corner], ONE / 3);
  weights[corner ^ 1] += third;
  weights[corner ^ 2] += third;
  weights[corner ^ 3] += weights[corner] - 2 * third;
  weights[corner] = 0;
}

/* A texel beyond an edge is on the next face. There is none beyond a corner, so the three that meet
 * there share its weight. */
static void join_faces(const place *at, const rn_texture_level *level, const span spans[2],
                       rn_footprint *taps) {
  uint32_t size = level->size[0];
  for (unsigned i = 0; i < 4; i++) {
    int64_t x = spans[0].index[i % 2], y = spans[1].index[i / 2];
    unsigned face = at->face;
    int edges = (x < 0 || x >= size) + (y < 0 || y >= size);
    if (edges == 2) {
      rn_share_out_corner(taps->weights + taps->count, i);
      taps->corner |= 1U << (taps->count + i);
      x = clamp(x, 0, size - 1);
      y = clamp(y, 0, size - 1);
    }
    if (edges == 1) rn_cube_cross_edge(size, &face, &x, &y);
    taps->addresses[taps->count + i] = address_of(level, x, y, at->slice + face);
  }
}

/* The weight is split between the columns and then within each, so the parts add up to it. */
static void add_square(const place *at, const rn_texture_level *level, const span spans[2],
                       int64_t z, uint32_t weight, bool used, rn_footprint *taps) {
  uint32_t right = part_of(weight, spans[0].share), left = weight - right;
  uint32_t first = part_of(left, ONE - spans[1].share), last = part_of(right, spans[1].share);
  uint64_t *addresses = taps->addresses + taps->count;
  uint32_t *weights = taps->weights + taps->count;
  memcpy(weights, (uint32_t[]){first, right - last, left - first, last}, 4 * sizeof *weights);
  unsigned row = spans[0].share ? 3 : 1;
  if (used) taps->used |= (spans[1].share ? row * 5 : row) << taps->count;
  if (at->texture->seamless)
    join_faces(at, level, spans, taps);
  else
    for (unsigned i = 0; i < 4; i++)
      addresses[i] = address_of(level, spans[0].index[i % 2], spans[1].index[i / 2], z);
  taps->count += 4;
}

static void add_level(const place *at, unsigned index, uint32_t weight, rn_footprint *taps) {
  rn_texture_level level = rn_level_of(at->texture, index);
  if (!at->texture->filters) {
    add_tap(taps, nearest_texel(at, &level), weight);
    return;
  }
  span spans[2] = {span_of(at, 0, level.size[0], false), span_of(at, 1, level.size[1], false)};
  if (at->texture->rank < 3) {
    add_square(at, &level, spans, at->slice + at->face, weight, true, taps);
    return;
  }
  span depth = span_of(at, 2, level.size[2], false);
  uint32_t front = part_of(weight, ONE - depth.share);
  add_square(at, &level, spans, depth.index[0], front, true, taps);
  add_square(at, &level, spans, depth.index[1], weight - front, depth.share, taps);
}

static uint32_t clamp_level(const rn_cpu_texture *texture, int32_t level) {
  level = RN_MIN(RN_MAX(level, texture->least_level), texture->greatest_level);
  return (uint32_t)clamp(level, 0, (int64_t)(texture->level_count - 1) * ONE);
}

static void pad_square(rn_footprint *taps) {
  while (taps->count % 4)
    add_tap(taps, RN_ZERO_TEXEL, 0);
}

__attribute__((flatten)) void rn_sample_footprint(const rn_cpu_texture *texture,
                                                  const rn_fetch *fetch, rn_footprint *taps) {
  place at = place_of(texture, fetch);
  uint32_t level = clamp_level(texture, fetch->level), share = level % ONE;
  taps->count = taps->used = taps->corner = 0;
  if (!suits(texture, fetch, false)) {
    add_tap(taps, RN_ZERO_TEXEL, ONE);
    return;
  }
  if (!texture->filters_levels) {
    add_level(&at, (level + ONE / 2) / ONE, ONE, taps);
    return;
  }
  add_level(&at, level / ONE, ONE - share, taps);
  pad_square(taps);
  if (share) add_level(&at, level / ONE + 1, share, taps);
  pad_square(taps);
}

void rn_index_footprint(const rn_cpu_texture *texture, const rn_fetch *fetch, rn_footprint *taps) {
  uint32_t index = (uint32_t)RN_MAX(fetch->level, 0) / ONE;
  uint32_t at[3] = {0, 0, fetch->layer & 0xffff};
  rn_texture_level level = rn_level_of(texture, RN_MIN(index, texture->level_count - 1));
  bool inside = suits(texture, fetch, true) && index < texture->level_count && texture->size[0];
  for (unsigned axis = 0; axis < 3; axis++) {
    if (axis < axes_of(texture)) at[axis] = fetch->at[axis] + (uint32_t)fetch->offset[axis];
    if (fetch->clamps)
      at[axis] = (uint32_t)clamp((int32_t)at[axis], 0, (int64_t)level.size[axis] - 1);
    inside &= at[axis] < level.size[axis];
  }
  taps->count = taps->used = taps->corner = 0;
  add_tap(taps, inside ? address_of(&level, at[0], at[1], at[2]) : RN_ZERO_TEXEL, ONE);
}

uint32_t rn_inner_texels(const rn_cpu_texture *texture, const rn_fetch *form, bool indexed,
                         const uint32_t *const at[3], uint64_t addresses[RN_FETCH_BATCH]) {
  if (!suits(texture, form, indexed) ||
      (!indexed && (texture->filters || texture->level_count > 1)) || !texture->size[0])
    return 0;
  rn_texture_level level = rn_level_of(texture, 0);
  const uint64_t steps[3] = {level.texel_bytes, level.pitch, level.pitch * level.size[1]};
  int bits = coordinate_bits(texture);
  uint32_t outside = 0;
  for (unsigned i = 0; i < RN_FETCH_BATCH; i++)
    addresses[i] = level.address;
  for (unsigned axis = 0; axis < form->rank; axis++) {
    /* As words, the floats from 0 up are in order, and all others are greater. */
    uint32_t size = level.size[axis];
    uint32_t end = indexed ? size : rn_word_of_float(texture->normalized ? 1 : (float)size);
    float scale = texture->normalized ? (float)(1 << bits) : 1;
    uint64_t factor = texture->normalized ? size : (uint64_t)1 << bits;
    for (unsigned i = 0; i < RN_FETCH_BATCH; i++) {
      uint32_t word = at[axis][i] < end ? at[axis][i] : 0;
      outside |= (uint32_t)(at[axis][i] >= end) << i;
      addresses[i] +=
          steps[axis] *
          (indexed ? word : (uint64_t)(int32_t)(rn_float_of_word(word) * scale) * factor >> bits);
    }
  }
  return ~outside;
}

void rn_gather_footprint(const rn_cpu_texture *texture, const rn_fetch *fetch, rn_footprint *taps) {
  place at = place_of(texture, fetch);
  rn_texture_level level = rn_level_of(texture, 0);
  span spans[2] = {span_of(&at, 0, level.size[0], true), span_of(&at, 1, level.size[1], true)};
  taps->count = taps->used = taps->corner = 0;
  if (suits(texture, fetch, false))
    add_square(&at, &level, spans, at.slice + at.face, ONE, true, taps);
  else
    add_tap(taps, RN_ZERO_TEXEL, ONE);
  pad_square(taps);
  taps->used = 0xf;
}
