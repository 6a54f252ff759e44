/* The timer's own kernels, and what it does in their place where they cannot load. */
#ifndef RN_MEASURE_TIMING_PROBES_H
#define RN_MEASURE_TIMING_PROBES_H

#include <rein/rein.h>

/* Zero is empty. */
typedef struct rn_probes {
  rein_stream stream; /* borrowed */
  rein_context context;
  rein_device device;
  /* Zero on a machine with no compiler for PTX. */
  rein_function empty, touch, checksum, difference;
  bool is_on_host;   /* the device is the host's own cores and memory */
  bool sums_on_host; /* for that reason, or for want of the kernels */
  size_t l2_bytes;
  int multiprocessors;
  rein_buffer filler; /* twice the size of L2, once that has been cleared */
} rn_probes;

/* Close them on failure too. */
rein_status rn_probes_open(rn_probes *probes, rein_stream stream);
void rn_probes_close(rn_probes *probes);

/* These two only queue their work. */
rein_status rn_probes_bring_into_l2(const rn_probes *probes, rein_buffer buffer);
rein_status rn_probes_clear_l2(rn_probes *probes);

/* Waits for a hash of each buffer's contents. It can be compared only with another of the same
 * buffer, since it depends on the address too. */
rein_status rn_probes_checksum(const rn_probes *probes, const rein_buffer *buffers, size_t count,
                               uint64_t *sums);

/* Waits for the bounds of a range outside of which the two buffers, of one size, are equal. */
rein_status rn_probes_find_difference(const rn_probes *probes, rein_buffer buffer, rein_buffer copy,
                                      size_t *start, size_t *end);

#endif
