/* The part of the driver's binary interface for arrays, textures and batches of copies. */
#ifndef RN_DRIVER_ABI_TEXTURE_H
#define RN_DRIVER_ABI_TEXTURE_H

#include "driver/abi.h"

typedef struct rn_cu_mipmap_ *rn_cu_mipmap;

/* The driver spells these CUDA_ARRAY3D_NAME. */
enum {
  RN_CU_ARRAY_LAYERED = 0x1,
  RN_CU_ARRAY_SURFACE_LDST = 0x2,
  RN_CU_ARRAY_CUBEMAP = 0x4,
  RN_CU_ARRAY_TEXTURE_GATHER = 0x8,
  RN_CU_ARRAY_DEPTH_TEXTURE = 0x10,
  RN_CU_ARRAY_COLOR_ATTACHMENT = 0x20,
  RN_CU_ARRAY_SPARSE = 0x40,
  RN_CU_ARRAY_DEFERRED_MAPPING = 0x80,
  RN_CU_ARRAY_VIDEO_ENCODE_DECODE = 0x100,
};

/* A dimension that the array lacks is 0. The depth of a layered array or a cube map counts its
 * layers and faces. */
typedef struct rn_cu_array_shape {
  size_t width, height, depth;
  int format;
  unsigned channels, flags;
} rn_cu_array_shape;

typedef struct rn_cu_array_shape_2d {
  size_t width, height;
  int format;
  unsigned channels;
} rn_cu_array_shape_2d;

/* What a texture or a surface reads. For linear memory in one dimension, `width` is in bytes. */
typedef struct rn_cu_texture_source {
  int type;
  union {
    rn_cu_array array;
    rn_cu_mipmap mipmap;
    rn_cu_address address;
  };
  int format;
  unsigned channels;
  size_t width, height, pitch;
  int unused[22];
  unsigned flags;
} rn_cu_texture_source;

typedef struct rn_cu_sampling {
  int address_modes[3], filter;
  unsigned flags, anisotropy;
  int level_filter;
  float level_bias, least_level, greatest_level;
  float border[4];
  int unused[12];
} rn_cu_sampling;

/* Some of an array's levels and layers, perhaps in another format of the same size. */
typedef struct rn_cu_texture_view {
  int format;
  size_t width, height, depth;
  unsigned first_level, last_level, first_layer, last_layer;
  unsigned unused[16];
} rn_cu_texture_view;

typedef struct rn_cu_copy_attributes {
  int source_order;
  rn_cu_location hints[2];
  unsigned flags;
} rn_cu_copy_attributes;

/* One end of a copy in a batch. It is measured in elements, and a zero length means no padding. */
typedef struct rn_cu_batched_side {
  int type;
  union {
    rn_cu_address address;
    rn_cu_array array;
  };
  union {
    size_t lengths[2]; /* of a row and a column in memory; a hint of its location follows */
    size_t offset[3];  /* in the array */
  };
} rn_cu_batched_side;

typedef struct rn_cu_batched_copy {
  rn_cu_batched_side from, to;
  size_t extent[3];
  int source_order;
  unsigned flags;
} rn_cu_batched_copy;

#endif
