/* Copies of the buffers that timed work may change, so that each run starts from the same inputs.
 * Checksums tell which of them it does change. Between runs only the part that changes is copied
 * back, since copying more would leave L2 unlike anything that the work meets in a program. */
#ifndef RN_MEASURE_TIMING_SAVED_H
#define RN_MEASURE_TIMING_SAVED_H

#include "measure/timing/probes.h"

typedef struct rn_saved_buffer {
  uint64_t address;
  size_t size;
  rein_buffer copy; /* zero if the device had no room */
  char *host_copy;  /* or NULL */
  uint64_t first_sum;
  size_t changed_start, changed_end; /* what the work is known to change; equal if nothing */
} rn_saved_buffer;

/* Zero is empty. The three arrays go together. */
typedef struct rn_saved {
  rein_buffer *buffers; /* handles of its own */
  uint64_t *sums;       /* as of the latest scan */
  rn_saved_buffer *items;
  size_t count, buffer_capacity, sum_capacity, item_capacity;
} rn_saved;

/* Adds a buffer, unless that memory is there already. `*index` is its place, or SIZE_MAX if nothing
 * can change it; `index` may be NULL. */
rein_status rn_saved_add(rn_saved *saved, const rn_probes *probes, rein_buffer buffer,
                         size_t *index);

/* How many buffers an argument may hold: itself, or a struct's members. */
size_t rn_arg_most_buffers(const rein_arg *arg);

/* One of those, or zero where there is none. A malformed argument has none, and is left for the
 * launch to explain. */
rein_buffer rn_arg_buffer_at(const rein_arg *arg, size_t index);

/* Adds the buffers that rein_work.buffers stands for. */
rein_status rn_saved_add_work(rn_saved *saved, const rn_probes *probes, const rein_work *work);

/* Makes the copies. With `also_on_host` they outlast a kernel that writes out of bounds. */
rein_status rn_saved_take(rn_saved *saved, const rn_probes *probes, bool also_on_host);

/* Waits for the stream, and renews `sums`. */
rein_status rn_saved_scan(rn_saved *saved, const rn_probes *probes);

/* The same, and notes what has changed. */
rein_status rn_saved_note_changes(rn_saved *saved, const rn_probes *probes);

/* Queues the copying back of that. With `warms_l2` it then undoes what that has done to L2. */
rein_status rn_saved_restore(const rn_saved *saved, const rn_probes *probes, bool warms_l2);

/* Makes sure that every buffer is as it began, waits, and forgets what the work changes. */
rein_status rn_saved_reset(rn_saved *saved, const rn_probes *probes);

void rn_saved_free(rn_saved *saved);

#endif
