/* The driver's binary interface, in rein's own words. tests/driver holds it against cuda.h.
 * Results are rein_status values, which keep the driver's numbers. */
#ifndef RN_DRIVER_ABI_H
#define RN_DRIVER_ABI_H

#include <rein/status.h>

typedef int rn_cu_device;
typedef unsigned long long rn_cu_address;
typedef unsigned long long rn_cu_physical;
typedef struct rn_cu_context_ *rn_cu_context;
typedef struct rn_cu_stream_ *rn_cu_stream;
typedef struct rn_cu_event_ *rn_cu_event;
typedef struct rn_cu_module_ *rn_cu_module;
typedef struct rn_cu_function_ *rn_cu_function;
typedef struct rn_cu_library_ *rn_cu_library;
typedef struct rn_cu_kernel_ *rn_cu_kernel;
typedef struct rn_cu_green_ *rn_cu_green;
typedef struct rn_cu_resource_set_ *rn_cu_resource_set;
typedef struct rn_cu_link_ *rn_cu_link;
typedef struct rn_cu_pool_ *rn_cu_pool;
typedef struct rn_cu_array_ *rn_cu_array;
typedef unsigned long long rn_cu_texture; /* or a surface */
typedef struct rn_cu_graph_ *rn_cu_graph;
typedef struct rn_cu_node_ *rn_cu_node;
typedef struct rn_cu_executable_ *rn_cu_executable;
typedef struct rn_cu_user_object_ *rn_cu_user_object;

typedef void (*rn_cu_host_function)(void *user);
typedef size_t (*rn_cu_shared_for_block)(int threads);
typedef void (*rn_cu_stream_callback)(rn_cu_stream stream, rein_status status, void *user);

#define RN_CU_STREAM_LEGACY ((rn_cu_stream)1)
#define RN_CU_STREAM_PER_THREAD ((rn_cu_stream)2)

/* Stands for the host where managed memory's location is a device. */
#define RN_CU_HOST_LOCATION (-1)

/* Markers in a launch's `extra` list. */
#define RN_CU_LAUNCH_PARAM_END ((void *)0)
#define RN_CU_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define RN_CU_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)

enum {
#define RN_CONSTANT(name, value) RN_CU_##name = value,
#include "driver/constants.def"
#undef RN_CONSTANT
};

typedef struct rn_cu_launch_attribute {
  int id;
  int unused;
  uint64_t value[8];
} rn_cu_launch_attribute;

typedef struct rn_cu_launch_config {
  unsigned grid[3], block[3];
  unsigned shared_bytes;
  rn_cu_stream stream;
  rn_cu_launch_attribute *attributes;
  unsigned attribute_count;
} rn_cu_launch_config;

typedef struct rn_cu_uuid {
  char bytes[16];
} rn_cu_uuid;

typedef struct rn_cu_context_options {
  void *affinity;
  int affinity_count;
  void *graphics;
} rn_cu_context_options;

/* Some of a device's multiprocessors. */
typedef struct rn_cu_resource {
  int type;
  unsigned char opaque[92];
  unsigned multiprocessors, unused[11];
} rn_cu_resource;

typedef struct rn_cu_location {
  int type, id;
} rn_cu_location;

/* For cuGraphInstantiateWithFlags. */
#define RN_CU_USE_NODE_PRIORITY 8

typedef struct rn_cu_physical_properties {
  int type, export_types;
  rn_cu_location location;
  void *windows_attributes;
  unsigned char compression, rdma_capable, unused[6];
} rn_cu_physical_properties;

typedef struct rn_cu_access {
  rn_cu_location location;
  int flags;
} rn_cu_access;

typedef struct rn_cu_kernel_node {
  rn_cu_function function;
  unsigned grid[3], block[3];
  unsigned shared_bytes;
  void **params, **extra;
  void *library_kernel;
  rn_cu_context context;
} rn_cu_kernel_node;

/* One end of a copy of up to three dimensions. */
typedef struct rn_cu_copy_side {
  size_t x_bytes, y, z, level;
  int memory_type;
  void *host;
  rn_cu_address address;
  void *array;
  rn_cu_context context; /* of a copy between peers; otherwise NULL */
  size_t pitch, height;
} rn_cu_copy_side;

typedef struct rn_cu_copy_3d {
  rn_cu_copy_side from, to;
  size_t width_bytes, height, depth;
} rn_cu_copy_3d;

typedef struct rn_cu_copy_2d {
  struct {
    size_t x_bytes, y;
    int memory_type;
    void *host;
    rn_cu_address address;
    void *array;
    size_t pitch;
  } from, to;
  size_t width_bytes, height;
} rn_cu_copy_2d;

typedef struct rn_cu_ipc_handle {
  char bytes[64];
} rn_cu_ipc_handle;

typedef struct rn_cu_tensor_map {
  __attribute__((aligned(128))) uint64_t words[16];
} rn_cu_tensor_map;

typedef struct rn_cu_fill_node {
  rn_cu_address to;
  size_t pitch;
  unsigned value, element_size;
  size_t width, height;
} rn_cu_fill_node;

typedef struct rn_cu_host_node {
  rn_cu_host_function function;
  void *user;
} rn_cu_host_node;

#include "driver/abi_graph.h"

/* The kind of a graph's edge. An ordinary dependency is all zeros. */
typedef struct rn_cu_edge {
  unsigned char from_port, to_port, type, unused[5];
} rn_cu_edge;

typedef struct rn_cu_update_result {
  int result;
  rn_cu_node node, from_node;
} rn_cu_update_result;

/* Not part of CUDA: what a back end knows of a failure beyond its status. */
typedef struct rn_cu_detail {
  char text[880];
  rn_cu_address address; /* the address at fault, or 0 */
  rn_cu_address region;  /* the base of the allocation that `text` speaks of, or 0 */
} rn_cu_detail;

#endif
