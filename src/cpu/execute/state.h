/* A running kernel. A block's threads move in groups that share a frame and an op. The block runs
 * the group that is deepest in calls and then earliest in the code, so that groups which diverged
 * meet again; one that loops for long gives way, so that every thread makes progress. */
#ifndef RN_CPU_EXECUTE_STATE_H
#define RN_CPU_EXECUTE_STATE_H

#include "base/text.h"
#include "base/thread.h"
#include "cpu/address_space.h"
#include "cpu/execute/settings.h"

#define RN_BARRIERS 16
#define RN_CACHED_REGIONS 8

/* What the blocks of one launch share. */
typedef struct rn_run {
  const rn_cpu_launch *launch;
  const rn_kernel *kernel;
  rn_settings settings;
  uint64_t deadline_ns; /* or 0 */
  uint64_t serial, block_count;
  unsigned workers;
  uint32_t thread_count, warp_count;
  rn_mask threads;
  uint32_t shared_end, reserved_bytes;
  uint64_t grid_workspace; /* for a cooperative launch */

  _Alignas(RN_CACHE_LINE) _Atomic uint64_t next_block;
  _Alignas(RN_CACHE_LINE) _Atomic uint64_t failed_block; /* the lowest, or UINT64_MAX */
  atomic_uint resident;
  atomic_size_t stack_bytes; /* of the host, that the blocks have taken for their calls */
  atomic_bool blocks_wait;   /* some block has waited for another */
  atomic_bool printed;
  rn_mutex lock; /* of the fault */
  rein_status status;
  rn_cpu_fault *fault;
} rn_run;

static inline size_t rn_shared_bytes(const rn_run *run) {
  return run->reserved_bytes + run->shared_end - RN_SHARED_START;
}

/* One call of a function, by the threads that made it together. */
typedef struct rn_frame {
  const rn_ir_function *function;
  struct rn_frame *caller;
  struct rn_frame *next_spare, *next_owned;
  const rn_op *call;
  rn_mask members; /* those that have not yet returned or exited */
  uint32_t depth;
  uint32_t local_base, local_top;
  rn_pattern *patterns;
  rn_register registers[];
} rn_frame;

typedef enum rn_group_state {
  RN_READY,
  RN_YIELDED, /* ready once every other group has had its turn */
  RN_AT_BARRIER,
  RN_AT_COLLECTIVE,
} rn_group_state;

typedef struct rn_group {
  rn_mask threads;
  rn_group_state state;
  rn_frame *frame;
  const rn_op *op;
} rn_group;

typedef struct rn_barrier {
  rn_mask gathering; /* threads that wait for the rest of their warp */
  rn_mask arrived, held;
  uint32_t warps, expected; /* arrived so far; threads, or 0 for the whole block */
  uint32_t votes;
} rn_barrier;

struct rn_block {
  /* The group that is running. */
  rn_mask active;
  rn_frame *frame;
  rn_register *registers;
  const rn_op *stop; /* where the next group of this frame waits */
  bool converged;    /* it is all of the frame's members */
  bool whole_warps;  /* it has all of the frame's members in each of its warps */

  bool faulted;
  bool polled;           /* since the last backward branch, a thread looked for another's write */
  bool communicated;     /* since the last pause, a thread polled, fenced or used an atomic */
  bool progressed;       /* since the last pause, a thread exited */
  bool exited;           /* some thread has, since the block started */
  int32_t fuel;          /* ops until the running group yields */
  uint32_t failed_waits; /* on mbarriers, since anything else happened */

  rn_run *run;
  const rn_vectors *vectors;
  uint64_t index;
  uint32_t id[3];
  rn_frame *root; /* its members are the threads that have not exited */
  rn_frame *spare_frames, *owned_frames;
  size_t stack_bytes;
  rn_group *groups; /* all but the running one */
  uint32_t group_count, waiting_count;
  uint32_t barriers_in_use; /* as bits */
  rn_barrier *barriers;
  uint32_t *votes; /* for each thread, the tally at its last barrier */

  char *scratch; /* one register's worth */
  char *shared;
  char *local;
  size_t local_stride;
  rn_cpu_region regions[RN_CACHED_REGIONS];
  unsigned next_region;
  uint64_t region_generation;
  rn_pattern pattern;       /* of the current access, unless its register remembers one */
  uintptr_t last_reads[64]; /* by a hash of the op */
  struct rn_races *races;
  char *shared_written, *local_written; /* a flag for each byte, if reads are checked */
};

/* block.c. A block is made once and then runs many of the grid's. NULL if memory runs out. */
rn_block *rn_block_create(rn_run *run);
void rn_block_start(rn_block *block, uint64_t index);
void rn_block_destroy(rn_block *block);

/* Counts host memory that a call or an alloca is about to take, or faults. Runaway recursion in
 * many large blocks at once would otherwise exhaust the host. */
bool rn_charge_stack(rn_block *block, const rn_op *op, size_t bytes);

/* Makes each thread's local addresses below `top` usable, or faults. */
bool rn_reserve_local(rn_block *block, const rn_op *op, uint64_t top);

static inline char *rn_local_memory(const rn_block *block, uint32_t thread, uint32_t address) {
  return block->local + thread * block->local_stride + (address - RN_LOCAL_START);
}

/* schedule.c */
typedef enum rn_outcome { RN_FINISHED, RN_PAUSED, RN_FAULTED } rn_outcome;

/* Runs until the block ends, or every group that can run has yielded. */
rn_outcome rn_block_run(rn_block *block);
void rn_run_invariants(rn_block *block);

/* Adds threads that are in no group to the one at `op`. */
void rn_park(rn_block *block, rn_frame *frame, const rn_op *op, const rn_mask *threads,
             rn_group_state state);

/* Lets waiting threads go on after their op. */
void rn_wake(rn_block *block, const rn_mask *threads);

/* Spends `ops` of fuel, and says how the running group should go on. */
rn_group_state rn_spend_fuel(rn_block *block, int64_t ops);

static inline void rn_note_poll(rn_block *block) {
  block->polled = block->communicated = true;
  block->failed_waits = 0;
}

/* Branches by `offset` if its one source differs from `mode`, or if it has none. */
rn_op_fn rn_op_jump;
rn_op_fn rn_op_exit;

/* frames.c */
typedef struct rn_call {
  const rn_ir_function *callee; /* or NULL, and the op's source is its address */
  rn_signature arguments;
} rn_call;

rn_op_fn rn_op_call, rn_op_return;
rn_frame *rn_frame_create(rn_block *block, const rn_ir_function *function);
void rn_frame_leave(rn_block *block, rn_frame *frame, const rn_mask *threads);

/* barriers.c. The sources are the barrier's number, its count of threads, and a vote. */
enum { RN_BARRIER_COUNTED = 1, RN_BARRIER_ARRIVE = 2, RN_BARRIER_VOTE = 4 };
#define RN_VOTERS_SHIFT 16 /* a tally is the votes in favour, and above them all the votes cast */
rn_op_fn rn_op_barrier;
void rn_settle_barriers(rn_block *block);
void rn_describe_barrier(const rn_block *block, uint32_t thread, rn_text *text);

/* collective.c */
void rn_settle_collectives(rn_block *block, uint32_t warps);
void rn_describe_collective(const rn_block *block, const rn_group *group, rn_text *text);

/* fault.c. Ends the launch, adding the kernel, block, thread and line to the message. */
typedef struct rn_fault_info {
  rein_status status;
  const rn_op *op;
  uint32_t thread;
  uint64_t address, region; /* as in rn_cpu_fault */
} rn_fault_info;

RN_COLD RN_PRINTF(3) void rn_fault(rn_block *block, rn_fault_info info, const char *format, ...);
RN_COLD void rn_fault_memory(rn_block *block, const rn_op *op);

/* Such as "thread (1,0,0) at PTX line 12 (saxpy.cu:3)". */
typedef struct rn_thread_location {
  char text[256];
} rn_thread_location;
rn_thread_location rn_locate_thread(const rn_run *run, uint32_t thread, rn_site site);

#endif
