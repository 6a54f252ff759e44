/* Texture and surface objects as kernels see them: where the texels lie, and how to sample them.
 * The software driver publishes each under its handle. All of this is thread-safe. */
#ifndef RN_CPU_TEXTURE_TEXTURE_H
#define RN_CPU_TEXTURE_TEXTURE_H

#include "cpu/texture/format.h"

#define RN_MOST_LEVELS 16
#define RN_CUBE_FACES 6

/* The driver's numbers. */
typedef enum rn_address_mode { RN_WRAP, RN_CLAMP, RN_MIRROR, RN_BORDER } rn_address_mode;

/* Levels of detail and filter weights are fixed-point numbers, in which this is 1. */
#define RN_FIXED_ONE 256

typedef struct rn_cpu_texture {
  uint64_t levels[RN_MOST_LEVELS]; /* the address of each */
  uint32_t level_count;
  uint32_t size[3]; /* of the first level, and at least 1; layers and faces count as depth */
  uint32_t pitch;   /* of pitched memory, or 0 if there is nothing between rows */
  rn_texel_format format;
  uint8_t rank; /* without layers and faces */
  bool layered, cube, mipmapped;
  bool in_array, is_buffer, is_surface; /* a buffer is linear memory in one dimension */

  uint8_t address_modes[3];
  bool normalized, filters, filters_levels, seamless, anisotropic;
  int32_t level_bias, least_level, greatest_level;
  unsigned char border[RN_LARGEST_TEXEL];
} rn_cpu_texture;

/* Where one level's texels are. */
typedef struct rn_texture_level {
  uint64_t address, pitch;
  uint32_t size[3], texel_bytes;
} rn_texture_level;

static inline rn_texture_level rn_level_of(const rn_cpu_texture *texture, unsigned index) {
  rn_texture_level level = {texture->levels[index], .texel_bytes = rn_texel_bytes(texture->format)};
  for (unsigned axis = 0; axis < 3; axis++) {
    uint32_t size = texture->size[axis] >> (axis < texture->rank ? index : 0);
    level.size[axis] = size ? size : 1;
  }
  level.pitch = texture->pitch ? texture->pitch : (uint64_t)level.size[0] * level.texel_bytes;
  return level;
}

static inline uint64_t rn_row_address(const rn_texture_level *level, uint64_t y, uint64_t z) {
  return level->address + (z * level->size[1] + y) * level->pitch;
}

/* `texture` must last until it is withdrawn. False when memory runs out. */
bool rn_cpu_texture_publish(uint64_t handle, rn_cpu_texture *texture);
void rn_cpu_texture_withdraw(uint64_t handle);

/* Copies the texture out. False if there is none with that handle. */
bool rn_cpu_texture_find(uint64_t handle, rn_cpu_texture *texture);

#endif
