/* Seeded cases for textures and surfaces. A case is an array, a way to sample it, one instruction,
 * and that instruction's operands for many threads. Making one needs no device. */
#ifndef TEST_TEXTURE_CASES_H
#define TEST_TEXTURE_CASES_H

#include "driver/driver.h"

enum { FETCHES = 512, MOST_LEVELS = 8 };

typedef enum geometry {
  ROW,
  PLANE,
  VOLUME,
  ROWS,
  PLANES,
  CUBE,
  CUBES,
  PITCHED,
  LINEAR,
  GEOMETRIES
} geometry;

typedef enum format {
  U8,
  U16,
  U32,
  S8,
  S16,
  S32,
  F16,
  F32,
  UNORM8,
  UNORM16,
  SNORM8,
  SNORM16,
  PACKED, /* 10, 10, 10 and 2 bits */
  FORMATS
} format;

typedef enum operation {
  BASE,    /* tex */
  INDEXED, /* tex at integer coordinates */
  LEVEL,
  GRADIENT,
  GATHER,
  QUERY,
  SURFACE_LOAD,
  SURFACE_STORE,
  SURFACE_FORMATTED_STORE,
  SURFACE_REDUCE,
  SURFACE_QUERY,
} operation;

/* What the cases of a group have in common. */
enum {
  FILTERED = 1 << 0,
  MIPMAPPED = 1 << 1,
  BETWEEN_LEVELS = 1 << 2,
  BIASED = 1 << 3, /* and clamped */
  SRGB = 1 << 4,
  SEAMLESS = 1 << 5,
  OFFSET = 1 << 6,
  HALF_RESULT = 1 << 7,
  VIEWED = 1 << 8,
  LARGE = 1 << 9,
  FAR = 1 << 10,        /* coordinates are huge, infinite or not numbers */
  MISMATCHED = 1 << 11, /* the instruction names another geometry, or another size of element */
  IN_TEXELS = 1 << 12,  /* the coordinates are not normalized, even in a mipmap */
  ALONG_AXES = 1 << 13, /* a gradient has one component */
  /* The texels are random, unless one of these makes a result show how it was reached. */
  CORNER_TEXELS = 1 << 16, /* a channel for each corner of a square */
  PLACE_TEXELS = 1 << 17,  /* x, y, z and the level */
  LEVEL_TEXELS = 1 << 18,  /* a channel for each level */
  ODD_TEXELS = 1 << 19,    /* floats of every size and kind */
};

typedef struct case_group {
  const char *name;
  unsigned count;
  operation operation;
  unsigned geometries, formats; /* sets of bits to choose from */
  unsigned options;
  double tolerance; /* of each result, or 0 if all its bits must match */
} case_group;

extern const case_group case_groups[];
extern const size_t case_group_count;

/* One thread's operands. The instruction knows their words as %i0 to %i15. */
typedef struct operands {
  uint32_t at[3], layer;
  float level, gradients[2][3];
  int32_t offset[3];
  uint32_t unused[2];
} operands;

typedef struct texture_case {
  const case_group *group;
  geometry geometry;
  format format;
  rn_cu_array_shape shape;
  unsigned texel_bytes, levels; /* `levels` is 0 unless it is mipmapped */
  rn_cu_sampling sampling;
  rn_cu_texture_view view;
  char instruction[320]; /* which reads the object %t and writes %o0 to %o3 */
  operands operands[FETCHES];
  unsigned char *texels[MOST_LEVELS];
} texture_case;

/* Texels along each axis of a level, with layers and faces along the last. */
void level_extent(const texture_case *self, unsigned level, size_t extent[3]);
size_t level_bytes(const texture_case *self, unsigned level);

texture_case *new_case(const case_group *group, unsigned number);
void free_case(texture_case *self);

#endif
