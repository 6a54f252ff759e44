#include "cpu/ir/model.h"

#include <stdatomic.h>

#include "base/process.h"
#include "cpu/ir/mask.h"

/* These are the limits of compute capability 8.0. The sizes of a warp and a block shape the
 * engine's masks and loops, so they come from there. */
const rn_cpu_device_model rn_cpu_model = {
    .target = 80,
    .ptx_version = RN_CPU_PTX_VERSION,
    .clock_khz = 1000000, /* one cycle is a nanosecond */
    .warp_size = RN_LANES,
    .grid_size = {INT32_MAX, 65535, 65535},
    .constant_bytes = 64 * RN_KIB,
    .heap_bytes = 8 * RN_MIB,
    .least_multiprocessors = 16, /* enough for ordinary cooperative launches on a small machine */
    .thread = {.local_bytes = 512 * RN_KIB},
    .block = {.threads = RN_MAX_THREADS,
              .size = {RN_MAX_THREADS, RN_MAX_THREADS, 64},
              .registers = 65536,
              .shared_bytes = 48 * RN_KIB,
              .shared_bytes_opt_in = 163 * RN_KIB},
    .multiprocessor = {.threads = 2048,
                       .blocks = 32,
                       .registers = 65536,
                       .shared_bytes = 164 * RN_KIB},
};

/* Asking the system takes several reads of files, which is too slow for every launch. */
unsigned rn_cpu_cores(void) {
  static atomic_uint known;
  if (!known) known = rn_cpu_allowance();
  return known;
}

unsigned rn_cpu_multiprocessors(void) {
  return RN_MAX(rn_cpu_cores(), rn_cpu_model.least_multiprocessors);
}
