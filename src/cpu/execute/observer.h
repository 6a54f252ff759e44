/* Watching a kernel run. An observer hears of every access to memory and every synchronisation, and
 * can end the launch with rn_fault(). The checks in sanitize/ are observers.
 *
 * A block's events come in the order in which they happen, from the one host thread that runs it.
 * Other blocks run at the same time, so what an observer shares between blocks needs a lock. */
#ifndef RN_CPU_EXECUTE_OBSERVER_H
#define RN_CPU_EXECUTE_OBSERVER_H

#include "cpu/execute/state.h"

/* What an access does. An exchange whose result nothing uses does not count as reading. */
enum {
  RN_READS = 1,
  RN_WRITES = 2,
  RN_ATOMIC = 4,    /* atom or red */
  RN_REDUCTION = 8, /* red, which to the memory model never acquires */
};

/* An access as an instruction asks for it. */
typedef struct rn_memory_access {
  rn_space space;
  unsigned kind;
  uint64_t address;
  uint32_t size, alignment;
  const void *data; /* optional: what is about to be written */
} rn_memory_access;

/* One thread's access, which is aligned and in bounds. A kernel's reads of its own parameters at
 * fixed offsets are not reported, since they are made once for many blocks. */
typedef struct rn_access_event {
  const rn_op *op;
  uint32_t thread;
  rn_ordering ordering;
  rn_memory_access access;
  rn_space space;   /* where the address leads: global (constants too), shared, local or param */
  const char *host; /* where the host keeps the bytes */
} rn_access_event;

/* The accesses that many threads make at one op, all aligned and within one buffer or state space.
 * None of them is both strong and read into a register. */
typedef struct rn_batch_event {
  const rn_op *op;
  const rn_mask *threads;
  rn_memory_access access; /* each thread's, but for the address, which is added to its register */
  rn_space space;
  rn_register addresses;
  uintptr_t bias;       /* added to a thread's register, it gives the host's address */
  size_t thread_stride; /* in local memory, where that is thread 0's */
  uintptr_t low, high;  /* the host's addresses of the first byte, and of the one after the last */
  uint64_t ascending;   /* as in rn_pattern; it may have bits for other threads too */
} rn_batch_event;

#define RN_MAX_ACCESS_BYTES 32

/* One thread's part of a batch. A store's bytes are put in `data`, if that is given. */
rn_access_event rn_access_in_batch(const rn_block *block, const rn_batch_event *batch,
                                   uint32_t thread, char data[RN_MAX_ACCESS_BYTES]);

typedef enum rn_sync_kind {
  RN_SYNC_BLOCK_START,
  RN_SYNC_BLOCK_END,        /* every thread has exited; not after a fault */
  RN_SYNC_BARRIER_ARRIVE,   /* whole warps, whether or not they wait */
  RN_SYNC_BARRIER_COMPLETE, /* `threads` have arrived, and `released` of them were waiting */
  RN_SYNC_WARP,             /* bar.warp.sync; shuffles and votes order no memory */
  RN_SYNC_FENCE,            /* fence or membar */
  RN_SYNC_PROXY_FENCE,      /* which orders a thread's own accesses through two addresses */
  RN_SYNC_MBARRIER_INIT,
  RN_SYNC_MBARRIER_ARRIVE,
  RN_SYNC_MBARRIER_WAIT, /* a test that found its phase complete */
  RN_SYNC_EXCHANGE,      /* any collective of whole warps, which none of their lanes is past */
} rn_sync_kind;

typedef struct rn_sync_event {
  rn_sync_kind kind;
  const rn_op *op; /* NULL for a block's start or end, a completion, and the grid's barrier */
  const rn_mask *threads;
  const rn_mask *released; /* for a completed barrier or a warp's, and otherwise NULL */
  rn_ordering ordering;    /* of a fence, or of an operation on an mbarrier */
  uint32_t object; /* a barrier's number (RN_BARRIERS for the grid's), or an mbarrier's address */
  bool phase;      /* the parity of the mbarrier's phase that is arrived in or waited for */
} rn_sync_event;

typedef enum rn_storage_kind {
  RN_STORAGE_ALLOCATED, /* a call's frame, or a block from malloc: it holds nothing yet */
  RN_STORAGE_PASSED,    /* a call or a return has copied a value into a frame */
  RN_STORAGE_FREED,     /* a block from malloc, which is about to be freed */
} rn_storage_kind;

/* A change to memory that the engine makes for the threads, and that is no access of theirs. */
typedef struct rn_storage_event {
  rn_storage_kind kind;
  const rn_op *op;
  const rn_mask *threads;
  rn_space space; /* local, where each thread has the range to itself; or global */
  uint64_t address, size;
} rn_storage_event;

typedef enum rn_copy_kind {
  RN_COPY_START,  /* a cp.async, after its accesses */
  RN_COPY_COMMIT, /* closes the thread's group of copies */
  RN_COPY_WAIT,   /* for all but the last `size` of its groups */
  RN_COPY_ARRIVE, /* the mbarrier at `address` is to hear of its copies, in that `phase` */
} rn_copy_kind;

typedef struct rn_copy_event {
  rn_copy_kind kind;
  const rn_op *op;
  uint32_t thread;
  uint32_t address, size; /* in shared memory */
  char *host;
  bool phase;
} rn_copy_event;

/* A collective whose `lanes` are not those of its `mask` that the block has. */
typedef struct rn_exchange_event {
  const rn_op *op;
  const rn_frame *frame;
  uint32_t warp, lanes, mask;
  uint32_t read; /* the lanes whose values a shuffle takes */
} rn_exchange_event;

/* Any function but `attach` may be NULL. A fault in `before_access` prevents the access; after a
 * fault in any other, the block stops when its running group next waits or yields. */
typedef struct rn_observer {
  /* Makes what a grid's blocks share, which rn_grid_state() gives them; NULL if memory runs out. */
  void *(*begin_grid)(const rn_run *run);
  void (*end_grid)(void *grid_state);

  /* Makes the state that the others are given, or returns NULL if memory runs out. An rn_block runs
   * many of the grid's blocks, so the state must start afresh at each RN_SYNC_BLOCK_START. */
  void *(*attach)(const struct rn_observer *self, rn_block *block);
  void (*detach)(void *state);

  void (*before_access)(void *state, const rn_access_event *event);

  /* Stands for `before_access` and `after_access` of many threads, and is many times faster. It is
   * used only if every observer that has one of those has this too. */
  void (*before_batch)(void *state, const rn_batch_event *event);

  /* Follows a strong ld or st, an atom or a red, whose value an acquire depends on. A
   * compare-and-swap that failed no longer has RN_WRITES. */
  void (*after_access)(void *state, const rn_access_event *event);

  void (*synchronize)(void *state, const rn_sync_event *event);
  void (*storage)(void *state, const rn_storage_event *event);
  void (*async_copy)(void *state, const rn_copy_event *event);
  void (*uneven_exchange)(void *state, const rn_exchange_event *event);

  /* A copy or a fill that a kernel queued has written these bytes. No block is running it. */
  void (*filled)(uint64_t address, uint64_t size);
} rn_observer;

/* Beginning and attaching return false if memory runs out, and are undone even then. */
bool rn_begin_observing(rn_run *run);
void rn_end_observing(rn_run *run);
void *rn_grid_state(const rn_run *run, const rn_observer *observer);
bool rn_attach_observers(rn_block *block);
void rn_detach_observers(rn_block *block);

/* These tell each observer in turn, until one faults. Test `block->observed` first, so that a
 * launch with no observer does not pay for building the event. */
void rn_observe_before_access(rn_block *block, const rn_access_event *event);
void rn_observe_batch(rn_block *block, const rn_batch_event *event);
void rn_observe_after_access(rn_block *block, const rn_access_event *event);
void rn_observe_sync(rn_block *block, const rn_sync_event *event);
void rn_observe_storage(rn_block *block, const rn_storage_event *event);
void rn_observe_copy(rn_block *block, const rn_copy_event *event);
void rn_observe_exchange(rn_block *block, const rn_exchange_event *event);

#endif
