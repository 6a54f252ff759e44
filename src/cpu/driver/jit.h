/* What loading and linking share: the caller's JIT options, and writing to its logs. */
#ifndef RN_CPU_DRIVER_JIT_H
#define RN_CPU_DRIVER_JIT_H

#include "base/error.h"
#include "cpu/driver/entry.h"

typedef struct rn_sw_log {
  char *text;
  size_t capacity;
  void **size; /* the caller's slot, which receives the bytes used */
} rn_sw_log;

/* Points into the caller's option values. Options that tune code generation change nothing here. */
typedef struct rn_sw_jit {
  rn_sw_log info, errors;
  void **wall_time;
  uint64_t spent_ns;
} rn_sw_jit;

rein_status rn_sw_jit_read(unsigned count, const int *options, void **values, rn_sw_jit *jit);

/* The compiler and the linker record failures with RN_FAIL, which a driver must keep from
 * rein_last_error(). Between rn_sw_jit_begin() and rn_sw_jit_end(), they go to the step. */
typedef struct rn_sw_jit_step {
  rn_error_slot slot;
  uint64_t start_ns;
} rn_sw_jit_step;
void rn_sw_jit_begin(rn_sw_jit_step *step);

/* Returns `status`, with its cause in the error log and in `detail`. */
rein_status rn_sw_jit_end(rn_sw_jit *jit, rn_sw_jit_step *step, rein_status status);

#endif
