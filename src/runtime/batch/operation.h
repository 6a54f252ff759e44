/* A launch, a fill or a copy that a batched stream holds, and the two ways of giving it to the
 * driver: by itself, or as a node of a graph. */
#ifndef RN_RUNTIME_BATCH_OPERATION_H
#define RN_RUNTIME_BATCH_OPERATION_H

#include "runtime/context/failure.h"

/* The most bytes of arguments that a held launch can have. */
#define RN_MOST_HELD_PARAM_BYTES 4096

/* Each held argument starts at a multiple of this. */
#define RN_HELD_PARAM_ALIGNMENT 8

/* What a held launch needs to know of its kernel. It belongs to the module, which queued work keeps
 * alive, so holding a launch takes no reference. */
typedef struct rn_kernel {
  const rn_object *module;
  rn_cu_function raw;
  const char *name;    /* in the same allocation */
  bool overlaps_start; /* it lets the next kernel start, and then waits for the one before it */
  uint32_t param_count, param_bytes;
  uint32_t param_sizes[];
} rn_kernel;

typedef enum rn_operation_kind {
  RN_OPERATION_LAUNCH,
  RN_OPERATION_FILL,
  RN_OPERATION_COPY
} rn_operation_kind;

typedef struct rn_operation {
  rn_operation_kind kind;
  bool dependent; /* a launch whose caller lets it start before the one before it has ended */
  union {
    struct {
      const rn_kernel *kernel;
      unsigned grid[3], block[3], shared_bytes;
    } launch;
    struct {
      rn_cu_address to;
      size_t count;
      unsigned value, element_size;
    } fill;
    struct {
      rn_cu_address to, from;
      size_t size;
    } copy;
  };
} rn_operation;

/* Operations in order, and the arguments of their launches one after the other. */
typedef struct rn_sequence {
  rn_operation *operations;
  size_t count;
  unsigned char *params;
} rn_sequence;

static inline size_t rn_operation_param_bytes(const rn_operation *operation) {
  return operation->kind == RN_OPERATION_LAUNCH ? operation->launch.kernel->param_bytes : 0;
}

/* Stands for all that cannot be patched: one operation can take the node of another just if their
 * signatures are equal. A kernel's address is aligned, which leaves the low bits for the rest. */
static inline uint64_t rn_operation_signature(const rn_operation *operation) {
  switch (operation->kind) {
  case RN_OPERATION_LAUNCH: return (uintptr_t)operation->launch.kernel | operation->dependent;
  case RN_OPERATION_FILL: return operation->fill.element_size;
  default: return 0;
  }
}

/* Adds a signature to a hash of those before it. */
static inline uint64_t rn_mix(uint64_t hash, uint64_t signature) {
  hash = (hash + signature + 1) * UINT64_C(0x9e3779b97f4a7c15);
  return hash ^ hash >> 32;
}

/* The context is entered for the rest. `params` is the operation's part of its sequence's. */

rein_status rn_operation_submit(rn_context *context, const rn_operation *operation,
                                unsigned char *params, rn_cu_stream stream);

/* Adds a node that depends on nothing. */
rein_status rn_operation_add_node(rn_context *context, const rn_operation *operation,
                                  unsigned char *params, rn_cu_graph graph, rn_cu_node *node);

/* Has later launches of `executable` run the operation at `node`. */
rein_status rn_operation_patch_node(rn_context *context, const rn_operation *operation,
                                    unsigned char *params, rn_cu_executable executable,
                                    rn_cu_node node);

/* Puts in front of the failure just recorded which operation it is of. `number` counts from 1. */
RN_COLD void rn_operation_name_in_error(const rn_operation *operation, uint64_t number);

#endif
