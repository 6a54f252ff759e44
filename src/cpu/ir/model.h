/* What the CPU device claims to be. The driver reports these numbers, and the engine enforces them.
 */
#ifndef RN_CPU_IR_MODEL_H
#define RN_CPU_IR_MODEL_H

#include <stdint.h>

/* The driver's table is initialised statically, so it needs the model's `ptx_version` as a
 * constant. */
#define RN_CPU_PTX_VERSION 99

typedef struct rn_cpu_device_model {
  int target;      /* the compute capability, times 10 */
  int ptx_version; /* times 10; what a later version adds is refused by name */
  uint32_t clock_khz;
  uint32_t warp_size;
  uint32_t grid_size[3];
  uint32_t constant_bytes;
  uint32_t heap_bytes; /* for malloc, until a context sets another limit */
  uint32_t least_multiprocessors;

  /* The most that one thread, one block and one multiprocessor can have. */
  struct {
    uint32_t local_bytes; /* with its stack */
  } thread;
  struct {
    uint32_t threads, size[3];
    uint32_t registers;
    uint32_t shared_bytes, shared_bytes_opt_in;
  } block;
  struct {
    uint32_t threads, blocks;
    uint32_t registers;
    uint32_t shared_bytes;
  } multiprocessor;
} rn_cpu_device_model;

extern const rn_cpu_device_model rn_cpu_model;

/* The host's cores that the process may use. */
unsigned rn_cpu_cores(void);

/* The device reports one for each core, and at least `least_multiprocessors`. */
unsigned rn_cpu_multiprocessors(void);

#endif
