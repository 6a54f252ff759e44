/** @file
 * DLPack: sharing memory with PyTorch, CuPy, NumPy, JAX and the like, with no copy.
 *
 * Neither rein nor its users need DLPack's own header, and any version of it may be included beside
 * this one. A tensor carries no stream, so ordering the work of the two sides is your job.
 */
#ifndef REIN_DLPACK_H
#define REIN_DLPACK_H

#include "handle.h"

struct DLManagedTensorVersioned; /**< DLPack 1.x; in Python, a "dltensor_versioned" capsule. */
struct DLManagedTensor;          /**< DLPack 0.x; in Python, a "dltensor" capsule. */

/** The most dimensions of a tensor. More is REIN_ERROR_LIMIT_EXCEEDED. */
#define REIN_TENSOR_RANK_LIMIT 64

/** Any of DLPack's element types, from the three fields of its DLDataType. */
#define REIN_DTYPE(code, bits, lanes) ((code) | (bits) << 8 | (lanes) << 16)

/** A REIN_DTYPE_* constant, or any other REIN_DTYPE() whose elements are whole bytes. */
typedef uint32_t rein_dtype;
enum {
  REIN_DTYPE_I8 = REIN_DTYPE(0, 8, 1),
  REIN_DTYPE_I16 = REIN_DTYPE(0, 16, 1),
  REIN_DTYPE_I32 = REIN_DTYPE(0, 32, 1),
  REIN_DTYPE_I64 = REIN_DTYPE(0, 64, 1),
  REIN_DTYPE_U8 = REIN_DTYPE(1, 8, 1),
  REIN_DTYPE_U16 = REIN_DTYPE(1, 16, 1),
  REIN_DTYPE_U32 = REIN_DTYPE(1, 32, 1),
  REIN_DTYPE_U64 = REIN_DTYPE(1, 64, 1),
  REIN_DTYPE_F16 = REIN_DTYPE(2, 16, 1),
  REIN_DTYPE_F32 = REIN_DTYPE(2, 32, 1),
  REIN_DTYPE_F64 = REIN_DTYPE(2, 64, 1),
  REIN_DTYPE_BF16 = REIN_DTYPE(4, 16, 1),
  REIN_DTYPE_BOOL = REIN_DTYPE(6, 8, 1),
};

/** How a tensor's elements lie in a buffer. */
typedef struct rein_tensor_desc {
  uint32_t struct_size;
  rein_dtype dtype;       /**< Default: REIN_DTYPE_U8. */
  uint32_t rank;          /**< The length of `shape` and of `strides`. */
  uint32_t read_only;     /**< 1: the tensor's user must not write to it. */
  const int64_t *shape;   /**< Default: one dimension, from `offset` to the end of the buffer. */
  const int64_t *strides; /**< In elements, and of any sign. Default: row-major, with no gaps. */
  uint64_t offset;        /**< Of the element whose indices are all 0, in bytes. */
} rein_tensor_desc;
#define REIN_TENSOR(...) REIN_DESCRIPTOR(rein_tensor_desc, __VA_ARGS__)

/** Makes a tensor over the buffer, which it keeps alive until its deleter is called, once, from any
 * thread. The memory is then reused as after rein_buffer_raw(). All memory of the CPU device is
 * kDLCPU; a GPU's is kDLCUDA, kDLCUDAHost or kDLCUDAManaged. `desc` is copied. Does not block.
 *
 * - REIN_ERROR_OUT_OF_BOUNDS: an element lies outside the buffer.
 * - REIN_ERROR_INVALID_VALUE: a negative size, or a start or default shape that splits an element.
 * - REIN_ERROR_NOT_SUPPORTED: elements that are not whole bytes.
 */
REIN_CHECKED rein_status rein_buffer_to_dlpack(rein_buffer buffer, const rein_tensor_desc *desc,
                                               struct DLManagedTensorVersioned **tensor);

/** The same for DLPack 0.x, which cannot say "read-only": that is REIN_ERROR_NOT_PERMITTED. */
REIN_CHECKED rein_status rein_buffer_to_dlpack_legacy(rein_buffer buffer,
                                                      const rein_tensor_desc *desc,
                                                      struct DLManagedTensor **tensor);

/** Makes a buffer over a tensor's memory, from its lowest element to its highest. On success rein
 * owns the tensor; on failure it is still yours. rein calls the deleter once the buffer is released
 * and its work has finished: in that release, or in a later release or wait on any thread. After
 * rein_buffer_raw(), that wait is rein_context_synchronize(). Ordinary host memory is pinned as by
 * rein_buffer_register(), and so the release of such a buffer blocks.
 *
 * `desc` is optional; set its `struct_size` first. It receives the layout, with `strides` NULL
 * exactly if the tensor is row-major with no gaps, and its pointers are valid while the buffer
 * lives. Without it, only such a tensor is accepted.
 *
 * - REIN_ERROR_INVALID_VALUE: a malformed tensor, or a strided one with no `desc`.
 * - REIN_ERROR_INVALID_CONTEXT: the memory is on another GPU, or `context` is the CPU device's.
 * - REIN_ERROR_NOT_SUPPORTED: another major version, a device that is neither CUDA nor the host,
 *   or elements that are not whole bytes.
 * - REIN_ERROR_HOST_MEMORY_ALREADY_REGISTERED: only a part of the host memory is pinned already.
 */
REIN_CHECKED rein_status rein_buffer_from_dlpack(rein_context context,
                                                 struct DLManagedTensorVersioned *tensor,
                                                 rein_tensor_desc *desc, rein_buffer *buffer);

/** The same for DLPack 0.x. */
REIN_CHECKED rein_status rein_buffer_from_dlpack_legacy(rein_context context,
                                                        struct DLManagedTensor *tensor,
                                                        rein_tensor_desc *desc,
                                                        rein_buffer *buffer);

#endif
