/* Images of any shape, filled with bytes that tell where they belong. */
#ifndef TEST_GRAPHICS_PICTURE_H
#define TEST_GRAPHICS_PICTURE_H

#include "memory/rows.h"

/* A number that is 0 counts as 1, but also leaves its axis out. */
typedef struct picture {
  rein_format format;
  unsigned channels;
  unsigned width, height, depth, layers, levels;
} picture;

/* The same picture's level, alone. */
picture picture_level(const picture *whole, unsigned level);

unsigned picture_slices(const picture *self);
size_t picture_bytes(const picture *self); /* of its first level */
rein_dim picture_size(const picture *self);

/* The bytes that `seed` stands for. In no format are they a NaN, a denormal or a number that has
 * two spellings, so no API has cause to change them. */
void paint_bytes(void *bytes, size_t count, uint64_t seed);
void assert_painted(const void *bytes, size_t count, uint64_t seed);

/* The array has this shape and holds `expected`, which then gives way to `replacement`. */
void assert_array_then_replace(rein_stream stream, rein_array array, const picture *shape,
                               const void *expected, const void *replacement);

#endif
