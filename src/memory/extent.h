/* Sizes in several dimensions, and the formats of their elements. */
#ifndef RN_MEMORY_EXTENT_H
#define RN_MEMORY_EXTENT_H

#include <rein/format.h>
#include <rein/launch.h>

/* Checks a dimension's rank, and that no axis is below `least`. Axes past the rank become 1. */
rein_status rn_extent_read(rein_dim dim, const char *what, int64_t least, uint64_t extent[3]);

/* `start + count * step`, or UINT64_MAX if that overflows: no memory is so large, so it fails
 * whichever bounds check comes next. */
static inline uint64_t rn_reach(uint64_t start, uint64_t count, uint64_t step) {
  uint64_t end;
  return __builtin_mul_overflow(count, step, &end) || __builtin_add_overflow(end, start, &end)
             ? UINT64_MAX
             : end;
}

typedef struct rn_format_info {
  rein_format id;
  const char *name;
  unsigned size;
  bool is_float;
  int array_type; /* the driver's, or 0 if arrays and textures cannot hold it */
  int tensor_type;
} rn_format_info;

rein_status rn_format_find(rein_format format, const rn_format_info **info);

/* An element of an array or a texture. */
typedef struct rn_texel {
  const rn_format_info *format;
  unsigned channels, size;
} rn_texel;

rein_status rn_texel_read(rein_format format, uint32_t channels, rn_texel *texel);

/* The same from the driver's name for the format. */
rein_status rn_texel_from_driver(int array_type, unsigned channels, rn_texel *texel);

#endif
