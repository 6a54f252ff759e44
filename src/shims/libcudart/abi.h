/* The runtime's structs, where they differ from the driver's. CUDA 13 added reserved members to the
 * ends of some; those are left alone, so that one definition serves CUDA 12 too. */
#ifndef RN_SHIMS_LIBCUDART_ABI_H
#define RN_SHIMS_LIBCUDART_ABI_H

#include "driver/driver.h"

typedef struct rn_rt_dim3 {
  unsigned size[3];
} rn_rt_dim3;

typedef struct rn_rt_launch_config {
  rn_rt_dim3 grid, block;
  size_t shared_bytes;
  rn_cu_stream stream;
  rn_cu_launch_attribute *attributes;
  unsigned attribute_count;
} rn_rt_launch_config;

typedef struct rn_rt_function_attributes {
  size_t shared_bytes, constant_bytes, local_bytes;
  int others[13];
} rn_rt_function_attributes;

typedef enum rn_rt_memory_type {
  RN_RT_UNREGISTERED,
  RN_RT_HOST,
  RN_RT_DEVICE,
  RN_RT_MANAGED,
} rn_rt_memory_type;

typedef struct rn_rt_pointer_attributes {
  int type, device;
  void *on_device, *on_host;
} rn_rt_pointer_attributes;

typedef enum rn_rt_direction {
  RN_RT_HOST_TO_HOST,
  RN_RT_HOST_TO_DEVICE,
  RN_RT_DEVICE_TO_HOST,
  RN_RT_DEVICE_TO_DEVICE,
  RN_RT_INFERRED,
} rn_rt_direction;

typedef struct rn_rt_extent {
  size_t width, height, depth;
} rn_rt_extent;

typedef struct rn_rt_pitched {
  void *pointer;
  size_t pitch, width, height;
} rn_rt_pitched;

/* One end of a copy. Its x counts elements in an array, and bytes elsewhere. */
typedef struct rn_rt_copy_side {
  rn_cu_array array;
  size_t x, y, z;
  rn_rt_pitched memory;
} rn_rt_copy_side;

/* The extent's width counts elements if either end is an array. */
typedef struct rn_rt_copy_3d {
  rn_rt_copy_side from, to;
  rn_rt_extent extent;
  rn_rt_direction direction;
} rn_rt_copy_3d;

typedef struct rn_rt_peer_copy_3d {
  rn_rt_copy_side from;
  int from_device;
  rn_rt_copy_side to;
  int to_device;
  rn_rt_extent extent;
} rn_rt_peer_copy_3d;

typedef struct rn_rt_channels {
  int bits[4], kind;
} rn_rt_channels;

/* For linear memory in one dimension, `width` is in bytes and the struct ends there. */
typedef struct rn_rt_resource {
  int type;
  void *source;
  rn_rt_channels channels;
  size_t width, height, pitch;
} rn_rt_resource;

typedef struct rn_rt_sampling {
  int address_modes[3], filter, reads_normalized, srgb;
  float border[4];
  int normalized_coordinates;
  unsigned anisotropy;
  int level_filter;
  float level_bias, least_level, greatest_level;
  int exact_trilinear, seamless_cubes;
} rn_rt_sampling;

#define RN_RT_VIEW_BYTES offsetof(rn_cu_texture_view, unused)

typedef struct rn_rt_kernel_node {
  void *function;
  rn_rt_dim3 grid, block;
  unsigned shared_bytes;
  void **params, **extra;
} rn_rt_kernel_node;

#endif
