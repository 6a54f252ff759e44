/* DLPack's structs, and the layout of a tensor in memory. The structs are declared here because
 * distributions still package a dlpack.h from before version 1. */
#ifndef RN_MEMORY_INTEROP_TENSOR_H
#define RN_MEMORY_INTEROP_TENSOR_H

#include <rein/dlpack.h>

enum { RN_DL_CPU = 1, RN_DL_CUDA = 2, RN_DL_CUDA_HOST = 3, RN_DL_CUDA_MANAGED = 13 };
enum { RN_DL_MAJOR_VERSION = 1, RN_DL_READ_ONLY = 1 };

typedef struct rn_dl_tensor {
  void *data;
  int32_t device_type, device_id;
  int32_t rank;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} rn_dl_tensor;

typedef struct DLManagedTensor {
  rn_dl_tensor tensor;
  void *manager;
  void (*deleter)(struct DLManagedTensor *self);
} rn_dl_legacy;

typedef struct DLManagedTensorVersioned {
  uint32_t major, minor;
  void *manager;
  void (*deleter)(struct DLManagedTensorVersioned *self);
  uint64_t flags;
  rn_dl_tensor tensor;
} rn_dl_versioned;

/* The bytes that a tensor touches, around the element whose indices are all 0. */
typedef struct rn_tensor_span {
  uint64_t before, size;
  bool row_major; /* and with no gaps */
} rn_tensor_span;

rein_status rn_dtype_size(rein_dtype dtype, size_t *size);

/* Checks the type, the shape and the strides. `offset` plays no part. */
rein_status rn_tensor_measure(const rein_tensor_desc *layout, rn_tensor_span *span);

#endif
