/* The state of a running kernel: the launch, and each block with its frames, groups and barriers.
 * One host thread has a block to itself, so only rn_run needs atomics and a lock. */
#ifndef RN_CPU_EXECUTE_STATE_H
#define RN_CPU_EXECUTE_STATE_H

#include "base/pointer_map.h"
#include "base/text.h"
#include "base/thread.h"
#include "cpu/execute/launch.h"
#include "cpu/execute/settings.h"
#include "cpu/execute/vectors.h"
#include "cpu/memory/address_space.h"

#define RN_BARRIERS 16
#define RN_CACHED_REGIONS 8
#define RN_MAX_OBSERVERS 12

/* Those that watch a launch; see observer.h. */
typedef struct rn_observers {
  const struct rn_observer *items[RN_MAX_OBSERVERS];
  unsigned count;
  uint32_t checks;       /* a bit for each check that they are to make */
  bool separates_arrays; /* gaps are to lie between shared variables */
} rn_observers;

/* What a launch from the host shares with all the grids that descend from it; see nested.h. */
typedef struct rn_nest {
  rn_settings settings;
  rn_observers observers;
  uint64_t deadline_ns;  /* or 0 */
  atomic_size_t pending; /* pieces of work that kernels have queued, and that are not yet done */
  rn_mutex lock;         /* guards the rest */
  rn_pointer_map parameter_buffers;
  struct rn_parameter_buffer *spare; /* those of them that are not in use */
} rn_nest;

/* What the blocks of one grid share. */
typedef struct rn_run {
  rn_nest *nest;
  unsigned waiting_ancestors; /* grids that are on this host thread's stack, waiting for this one */
  const rn_cpu_launch *launch;
  const rn_kernel *kernel;
  uint64_t serial; /* among all launches, for %gridid */
  uint64_t block_count;
  unsigned workers;
  uint32_t thread_count, warp_count;
  rn_mask threads;
  uint32_t shared_end;     /* the address after the last byte of shared memory */
  uint32_t shared_gap;     /* between two shared variables */
  uint32_t reserved_bytes; /* RN_RESERVED_BYTES if the program uses them, or 0 */
  uint64_t grid_workspace; /* for a cooperative launch */
  void *observer_states[RN_MAX_OBSERVERS];

  _Alignas(RN_CACHE_LINE) _Atomic uint64_t next_block;
  _Alignas(RN_CACHE_LINE) _Atomic uint64_t failed_block; /* the lowest, or UINT64_MAX */
  atomic_uint resident;                                  /* the rn_blocks that exist */
  atomic_size_t stack_bytes; /* host memory that the blocks have taken for their calls */
  atomic_bool blocks_wait;   /* some block has waited for another */
  atomic_bool printed;
  _Atomic uint64_t grid_arrivals; /* of blocks at the grid's barrier, over all its rounds */
  rn_mutex running_children;      /* held by the thread that runs them before the grid has ended */
  rn_mutex lock;                  /* guards the rest */
  rn_link children, tails;        /* the work that its threads have queued */
  rein_status status;
  rn_cpu_fault *fault;
} rn_run;

static inline size_t rn_shared_bytes(const rn_run *run) {
  return run->reserved_bytes + run->shared_end - RN_SHARED_START;
}

/* The address of the kernel's shared variable number `index`. After the last comes dynamic memory.
 */
static inline uint32_t rn_shared_start(const rn_run *run, uint32_t index) {
  const rn_kernel *kernel = run->kernel;
  return index * run->shared_gap + (index < kernel->shared_count ? kernel->shared[index].address
                                                                 : kernel->dynamic_shared_start);
}

/* One call of a function, by the threads that made it together. */
typedef struct rn_frame {
  const rn_ir_function *function;
  struct rn_frame *caller;
  struct rn_frame *next_spare, *next_owned;
  const rn_op *call;
  rn_mask members; /* those that have not yet returned or exited */
  uint32_t depth;
  uint32_t local_base, local_top; /* its range of local addresses */
  rn_pattern *patterns;           /* one for each register that is used as an address */
  rn_register registers[];
} rn_frame;

typedef enum rn_group_state {
  RN_READY,
  RN_YIELDED, /* ready once every other group has had its turn */
  RN_AT_BARRIER,
  RN_AT_COLLECTIVE,
} rn_group_state;

/* Threads that are at the same op of the same frame, and so run together. */
typedef struct rn_group {
  rn_mask threads;
  rn_group_state state;
  rn_frame *frame;
  const rn_op *op;
} rn_group;

typedef struct rn_barrier {
  rn_mask gathering; /* threads that wait for the rest of their warp */
  rn_mask arrived;
  rn_mask held;      /* those of them that wait, rather than only arrive */
  uint32_t warps;    /* that have arrived */
  uint32_t expected; /* threads, or 0 for the whole block */
  uint32_t votes;
} rn_barrier;

/* What the device runtime keeps for a block that calls it. */
typedef struct rn_runtime_state {
  rn_mask at_grid_barrier, past_grid_barrier;
  uint64_t grid_rounds; /* of that barrier, in which the block has arrived */
  bool has_arrived;     /* in the round that `at_grid_barrier` waits in */
  uint16_t last_errors[RN_MAX_THREADS];
} rn_runtime_state;

typedef struct rn_recording rn_recording;

struct rn_block {
  /* The group that is running. */
  rn_mask active;
  rn_frame *frame;
  rn_register *registers;
  const rn_op *stop; /* where the next group of this frame waits */
  bool converged;    /* it is all of the frame's members */
  bool whole_warps;  /* it has all of the frame's members in each of its warps */

  bool faulted;
  bool observed;        /* the launch has an observer */
  bool observed_singly; /* and one that takes no batches */

  /* Signs of whether the threads are working or waiting for others, for the schedulers. */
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

  char *scratch; /* room for one register */
  char *shared;
  char *local;
  size_t local_stride;                      /* from one thread's local memory to the next one's */
  rn_cpu_region regions[RN_CACHED_REGIONS]; /* the global memory that it used last */
  unsigned next_region;
  uint64_t region_generation;
  uint32_t truth[RN_WARPS]; /* of the current branch's predicate, in the running group's warps */
  rn_pattern pattern;       /* of the current access, unless its register remembers one */
  uintptr_t last_reads[64]; /* where each op last read, by a hash of the op, for prefetching */
  void *observer_states[RN_MAX_OBSERVERS];
  rn_recording *recording, *replay; /* the one in the making, and the one made; see replay.h */
  uint64_t picks;                   /* of a warp, since the block started, in a seeded schedule */
  uint64_t starts;                  /* how many of the grid's blocks it has started */
  bool is_fresh;                    /* the current one has yet to run an op */
  rn_runtime_state *runtime;        /* or NULL until its first call */
};

#endif
