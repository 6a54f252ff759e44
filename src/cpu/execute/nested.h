/* The launches, copies and fills that kernels queue.
 *
 * CUDA does not promise that a child runs beside its parent. So a grid's work is done once the grid
 * has ended, one piece at a time in the order in which it was queued, each with all that it queues
 * in turn, and the tail launches come last. That order satisfies every stream and every event, so
 * neither needs any state. Only a grid that waits has its children run sooner. */
#ifndef RN_CPU_EXECUTE_NESTED_H
#define RN_CPU_EXECUTE_NESTED_H

#include "cpu/execute/state.h"

/* Where the first row is, and the steps to the next row and the next slice. */
typedef struct rn_transfer_end {
  uint64_t address, pitch, slice_pitch;
} rn_transfer_end;

typedef struct rn_transfer {
  rn_transfer_end to, from;
  uint64_t width, rows, slices;
  bool fills;
  uint8_t value;
} rn_transfer;

/* One piece of work: a launch if it has a kernel, and otherwise a transfer. */
typedef struct rn_child {
  rn_link link;
  rn_cpu_launch launch;
  const char *parent; /* the kernel's name */
  rn_transfer transfer;
  _Alignas(16) char params[];
} rn_child;

/* Queues a copy of the launch with its parameters, or else the transfer. Fails with OUT_OF_MEMORY,
 * or with LIMIT_EXCEEDED if too much is pending, and records no error. */
rein_status rn_queue_child(rn_run *run, const rn_cpu_launch *launch, const rn_transfer *transfer,
                           bool is_tail);

rein_status rn_run_transfer(const rn_nest *nest, const rn_child *child, rn_cpu_fault *fault);

/* Device memory in which a thread writes the arguments of a launch. */
typedef struct rn_parameter_buffer {
  uint64_t address, size;
  rn_cpu_launch launch; /* as far as the thread has said */
  bool in_use;
  struct rn_parameter_buffer *next_spare;
} rn_parameter_buffer;

/* NULL if memory runs out. */
rn_parameter_buffer *rn_take_parameter_buffer(const rn_run *run, uint64_t size);

/* The buffer in use at `address`, or NULL. The caller must give it back, and no other finds it. */
rn_parameter_buffer *rn_claim_parameter_buffer(rn_nest *nest, uint64_t address);
void rn_give_back_parameter_buffer(rn_nest *nest, rn_parameter_buffer *buffer);

void rn_free_parameter_buffers(rn_nest *nest);

#endif
