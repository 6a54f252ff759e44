/* The part of the driver's binary interface for pools, stream memory operations and graphs' nodes.
 * Include abi.h, and not this. */
#ifndef RN_DRIVER_ABI_GRAPH_H
#define RN_DRIVER_ABI_GRAPH_H

enum {
#define RN_CONSTANT(name, value) RN_CU_##name = value,
#include "driver/constants_graph.def"
#undef RN_CONSTANT
};

/* The driver spells these CUDA_GRAPH_INSTANTIATE_FLAG_NAME. */
#define RN_CU_AUTO_FREE_ON_LAUNCH 1
#define RN_CU_UPLOAD 2
#define RN_CU_DEVICE_LAUNCH 4

/* And these CUDA_GRAPH_NAME. */
#define RN_CU_INSTANTIATE_SUCCESS 0
#define RN_CU_INSTANTIATE_ERROR 1
#define RN_CU_INSTANTIATE_INVALID_STRUCTURE 2
#define RN_CU_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED 5

/* The answer about managed memory whose pages have no one location. */
#define RN_CU_NO_LOCATION (-2)

typedef struct rn_cu_pool_properties {
  int type, export_types;
  rn_cu_location location;
  void *windows_attributes;
  size_t most_bytes;
  unsigned short usage;
  unsigned char unused[54];
} rn_cu_pool_properties;

/* The value of an attribute of a stream, a kernel node or a launch. */
typedef union rn_cu_attribute_value {
  int number;
  struct {
    void *base;
    size_t size;
    float hit_ratio;
    int hit, miss;
  } window;
  unsigned char domains[2];
  uint64_t words[8];
} rn_cu_attribute_value;

/* One of the operations of cuStreamBatchMemOp. */
typedef struct rn_cu_memory_operation {
  int type;
  rn_cu_address address;
  union {
    uint32_t value32;
    uint64_t value;
  };
  unsigned flags;
  uint64_t unused[2];
} rn_cu_memory_operation;

typedef struct rn_cu_batch_node {
  rn_cu_context context;
  unsigned count;
  rn_cu_memory_operation *operations;
  unsigned flags;
} rn_cu_batch_node;

/* An rn_cu_kernel_node as it was before CUDA 12. */
typedef struct rn_cu_kernel_node_v1 {
  rn_cu_function function;
  unsigned grid[3], block[3];
  unsigned shared_bytes;
  void **params, **extra;
} rn_cu_kernel_node_v1;

typedef struct rn_cu_allocation_node {
  rn_cu_pool_properties properties;
  const rn_cu_access *access;
  size_t access_count, size;
  rn_cu_address address; /* set by the driver */
} rn_cu_allocation_node;

typedef struct rn_cu_conditional_node {
  uint64_t condition;
  int type;
  unsigned body_count;
  rn_cu_graph *bodies; /* set by the driver */
  rn_cu_context context;
} rn_cu_conditional_node;

typedef struct rn_cu_copy_node {
  int flags, unused;
  rn_cu_context context;
  rn_cu_copy_3d params;
} rn_cu_copy_node;

typedef struct rn_cu_fill_node_v2 {
  rn_cu_fill_node params;
  rn_cu_context context;
} rn_cu_fill_node_v2;

typedef struct rn_cu_child_node {
  rn_cu_graph graph;
  int ownership;
} rn_cu_child_node;

/* The parameters of any kind of node. `type` is an RN_CU_GRAPH_NODE_TYPE. */
typedef struct rn_cu_node_params {
  int type, unused[3];
  union {
    uint64_t words[29];
    rn_cu_kernel_node kernel;
    rn_cu_copy_node copy;
    rn_cu_fill_node_v2 fill;
    rn_cu_host_node host;
    rn_cu_child_node child;
    rn_cu_event event; /* to record, or to wait for */
    rn_cu_allocation_node allocation;
    rn_cu_address freed;
    rn_cu_batch_node batch;
    rn_cu_conditional_node conditional;
  };
  uint64_t unused_tail;
} rn_cu_node_params;

typedef struct rn_cu_instantiation {
  uint64_t flags;
  rn_cu_stream upload_stream;
  rn_cu_node error_node; /* set by the driver, as is `result` */
  int result;
} rn_cu_instantiation;

#endif
