/* What a stream or a graph's node does. A command is checked when it is made, and is a value that
 * owns only its `data`.
 *
 * The scheduler and graphs know a command only by its type's operations. To add a kind of command,
 * give it a member of the union, and define its rn_sw_command_type beside the calls for it. */
#ifndef RN_CPU_DRIVER_COMMAND_H
#define RN_CPU_DRIVER_COMMAND_H

#include <stdio.h>

#include "cpu/driver/context.h"
#include "cpu/engine.h"
#include "trace/trace.h"

typedef struct rn_sw_command rn_sw_command;
typedef struct rn_sw_snapshot rn_sw_snapshot;

/* What a running command knows of its context, since it cannot look at that without the lock. */
typedef struct rn_sw_run {
  const atomic_bool *cancelled;
  rein_status earlier_failure; /* the context's failure when the work began */
  uint64_t queued_in;          /* the address space's generation when it was queued */
  rn_cpu_context context;
  rn_trace_stream stream;
  struct rn_sw_fence **records; /* of a graph: the fence of each event node that is yet to run */
  rn_cu_detail fault;           /* receives the cause of a failure */
} rn_sw_run;

/* The `node_type` of a command that cannot be in a graph. */
#define RN_SW_NOT_A_NODE (-1)

/* Every operation is optional. */
typedef struct rn_sw_command_type {
  const char *name;
  int node_type; /* an RN_CU_GRAPH_NODE_TYPE */

  /* Fails if the command cannot run in `context`, or no longer can. */
  rein_status (*check)(const rn_sw_command *command, const rn_sw_context *context);

  /* Does the work, without the lock. A failure becomes the context's fault. */
  rein_status (*run)(const rn_sw_command *command, rn_sw_run *run);
  bool touches_memory;   /* so memory that is freed meanwhile must stay addressable */
  bool runs_after_fault; /* otherwise a context that has failed skips it */

  /* Called with the lock when the command leaves its stream, even if it was skipped. */
  void (*finish)(const rn_sw_command *command);

  /* Adds what `run` has done to the trace. */
  void (*trace)(const rn_sw_command *command, const rn_device_span *span);

  /* Prints the lines under `name` in a Graphviz label. */
  void (*describe)(const rn_sw_command *command, FILE *file);
} rn_sw_command_type;

/* One end of a copy: where its first row is, and the steps to the next row and the next slice. */
typedef struct rn_sw_copy_end {
  uint64_t address, pitch, slice_pitch;
  uint64_t span; /* from its first byte to the end of its last */
  bool pageable;
} rn_sw_copy_end;

struct rn_sw_command {
  const rn_sw_command_type *type;
  void *data; /* a kernel's parameters, or a copy's staged source */
  size_t data_size;
  union {
    struct {
      rn_cu_function function; /* `launch.kernel` is valid for as long as this is */
      rn_cpu_launch launch;
      int priority; /* which is only reported */
    } kernel;
    struct {
      rn_sw_copy_end to, from;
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
      int type;           /* an RN_CU_GRAPH_COND_TYPE */
    } conditional;
    uint64_t freed;
    rn_cu_event event;
    struct rn_sw_graph_launch *graph_launch;
  };
};

/* As in RN_SW_IS(command, KERNEL). */
#define RN_SW_IS(command, node) ((command)->type->node_type == RN_CU_GRAPH_NODE_TYPE_##node)

/* Does nothing: an empty node, or a place in a stream for waiting or signalling. */
extern const rn_sw_command_type rn_sw_empty_type;
#define RN_SW_EMPTY_COMMAND                                                                        \
  { .type = &rn_sw_empty_type }

/* These call the operation, if the command has it. */
rein_status rn_sw_check_runs_in(const rn_sw_command *command, const rn_sw_context *context);
rein_status rn_sw_run_command(const rn_sw_command *command, rn_sw_run *run);

#endif
