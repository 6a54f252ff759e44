/* What a stream or a graph's node does. A command is checked when it is made, and is a value that
 * owns only its `data`. */
#ifndef RN_CPU_DRIVER_COMMAND_H
#define RN_CPU_DRIVER_COMMAND_H

#include "cpu/driver/context.h"
#include "cpu/engine.h"

typedef struct rn_sw_plan rn_sw_plan;

/* X(NAME, the driver's node type, the word for it) */
#define RN_SW_NODE_KINDS(X)                                                                        \
  X(EMPTY, EMPTY, "empty")                                                                         \
  X(KERNEL, KERNEL, "kernel")                                                                      \
  X(COPY, MEMCPY, "copy")                                                                          \
  X(FILL, MEMSET, "fill")                                                                          \
  X(HOST, HOST, "host")                                                                            \
  X(CHILD, GRAPH, "graph")                                                                         \
  X(CONDITIONAL, CONDITIONAL, "conditional")

typedef enum rn_sw_command_kind {
#define RN_SW_KIND(name, type, word) RN_SW_##name,
  RN_SW_NODE_KINDS(RN_SW_KIND)
#undef RN_SW_KIND
      RN_SW_CALLBACK,
  RN_SW_FREE,
  RN_SW_PLAN,
} rn_sw_command_kind;

/* One end of a copy: where its first row is, and the steps to the next row and the next slice. */
typedef struct rn_sw_side {
  uint64_t address, pitch, slice_pitch;
  uint64_t span; /* from its first byte to the end of its last */
  bool pageable;
} rn_sw_side;

typedef struct rn_sw_command {
  rn_sw_command_kind kind;
  void *data; /* a kernel's parameters, or a copy's staged source */
  size_t data_size;
  union {
    struct {
      rn_cu_function function; /* `launch.kernel` is valid for as long as this is */
      rn_cpu_launch launch;
      int priority; /* which is only reported */
    } kernel;
    struct {
      rn_sw_side to, from;
      uint64_t width, rows, slices;
    } copy;
    struct {
      uint64_t to, width, rows, pitch; /* `width` is in bytes */
      uint32_t value, element_size;
    } fill;
    struct {
      rn_cu_host_function function;
      rn_cu_stream_callback callback;
      rn_cu_stream stream;
      void *user;
    } host;
    struct {
      uint64_t condition; /* the address of its value */
      bool loops;
    } conditional;
    uint64_t freed;
    const rn_sw_plan *plan;
  };
} rn_sw_command;

rein_status rn_sw_kernel_command(const rn_cu_kernel_node *kernel, rn_sw_command *command);
rein_status rn_sw_set_launch_attribute(rn_sw_command *command, int attribute, const void *value);
rein_status rn_sw_copy_command(const rn_cu_copy_3d *copy, rn_sw_command *command);
rein_status rn_sw_fill_command(const rn_cu_fill_node *fill, rn_sw_command *command);

/* How many such blocks a multiprocessor holds at once. */
unsigned rn_sw_resident_blocks(unsigned threads, uint64_t shared_bytes);

/* Fails if the command is a kernel that is no longer loaded in `context`. */
rein_status rn_sw_check_runs_in(const rn_sw_command *command, const rn_sw_context *context);

/* These run without the lock. */
typedef struct rn_sw_run {
  const atomic_bool *cancelled;
  rein_status earlier; /* the context's failure when the work began */
  uint64_t queued_in;  /* the address space's generation when it was queued */
  uint64_t heap_bytes;
  rn_cu_detail fault;
} rn_sw_run;
rein_status rn_sw_run_command(const rn_sw_command *command, rn_sw_run *run);
rein_status rn_sw_run_kernel(const rn_sw_command *command, rn_sw_run *run);
rein_status rn_sw_run_copy(const rn_sw_command *command, rn_sw_run *run);
rein_status rn_sw_run_fill(const rn_sw_command *command, rn_sw_run *run);
rein_status rn_sw_run_plan(const rn_sw_plan *plan, rn_sw_run *run);

#endif
