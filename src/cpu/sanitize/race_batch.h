/* Visiting the words of a batch of accesses. */
#ifndef RN_CPU_SANITIZE_RACE_BATCH_H
#define RN_CPU_SANITIZE_RACE_BATCH_H

#include "cpu/sanitize/history.h"

/* `stamp` lacks its thread and bytes. `shared` is the block's planes, or NULL for global memory.
 * Returns false if memory runs out.
 *
 * A store is made here already, so that whoever finds its stamp finds its value too. */
bool rn_visit_batch(rn_visit *visit, rn_planes *shared, const rn_batch_event *batch,
                    rn_stamp stamp);

/* Reads of shared memory that nothing has written since the last barrier race with nothing so far.
 * They are put aside, and mostly the next barrier comes before anything needs their stamps. */
typedef struct rn_put_aside {
  struct rn_aside_batch *batches;
  size_t count, capacity;
  char *addresses; /* a copy of each batch's register */
  size_t address_capacity;
  uintptr_t low, high;                 /* of what they read */
  uintptr_t written_low, written_high; /* since the last barrier */
} rn_put_aside;

/* Returns false if the batch of weak reads must be visited now. */
bool rn_put_reads_aside(rn_put_aside *aside, const rn_block *block, const rn_batch_event *batch,
                        rn_stamp stamp);

/* Stamps what was put aside, which must be done before a thread learns of any order. */
void rn_catch_up(rn_put_aside *aside, rn_order *order, rn_planes *shared);

/* The block is about to write this range of its shared memory. */
void rn_note_shared_write(rn_put_aside *aside, rn_order *order, rn_planes *shared, uintptr_t low,
                          uintptr_t high);

void rn_drop_aside(rn_put_aside *aside);
void rn_free_aside(rn_put_aside *aside);

#endif
