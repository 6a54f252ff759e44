/* The PTX engine as the software driver sees it: load a program, run one of its kernels. */
#ifndef RN_CPU_ENGINE_H
#define RN_CPU_ENGINE_H

#include <stdatomic.h>

#include "ptx/interface.h"

/* The device that the engine models. */
#define RN_CPU_TARGET 80
#define RN_CPU_PTX_VERSION 99 /* what a later version adds is refused by name */
#define RN_CPU_WARP_SIZE 32
#define RN_CPU_MAX_BLOCK_THREADS 1024
#define RN_CPU_SHARED_BYTES (48 * 1024)
#define RN_CPU_SHARED_BYTES_OPT_IN (163 * 1024)
#define RN_CPU_LOCAL_BYTES (512 * 1024) /* of one thread, stack included */
#define RN_CPU_HEAP_BYTES (8 << 20)
#define RN_CPU_RESIDENT_BLOCKS 32 /* for each multiprocessor */

typedef struct rn_cpu_program rn_cpu_program;

typedef struct rn_cpu_kernel {
  const char *name;
  const rn_param *params;
  uint32_t param_count, param_bytes;
  uint32_t static_shared_bytes, local_bytes, constant_bytes, registers;
  uint32_t max_block_threads; /* lowered by .maxntid and .reqntid */
  uint32_t required_block[3]; /* .reqntid, or zeros */
  /* NULL, or which instruction keeps this kernel from running, and on which line. */
  const char *unsupported;
} rn_cpu_kernel;

/* Loads clean PTX text; its variables are allocated for `owner`. A failure is recorded with
 * RN_FAIL and names the line. */
rein_status rn_cpu_program_load(const void *owner, const char *text, size_t size,
                                rn_cpu_program **loaded);
void rn_cpu_program_free(rn_cpu_program *program);

/* Each kernel in turn, from a `*cursor` of 0, and then NULL. */
const rn_cpu_kernel *rn_cpu_program_next(const rn_cpu_program *program, size_t *cursor);

/* NULL, or false, if there is none of that name. */
const rn_cpu_kernel *rn_cpu_program_kernel(const rn_cpu_program *program, const char *name);
bool rn_cpu_program_variable(const rn_cpu_program *program, const char *name, uint64_t *address,
                             uint64_t *size);

typedef struct rn_cpu_launch {
  const rn_cpu_kernel *kernel;
  uint32_t grid[3], block[3];
  uint32_t dynamic_shared_bytes;
  bool cooperative;             /* every block must be resident at once */
  const void *params;           /* `kernel->param_bytes` of them */
  const atomic_bool *cancelled; /* once set, the kernel stops soon */
  uint64_t heap_bytes;          /* what the program may hold from malloc; 0 for RN_CPU_HEAP_BYTES */
  uint64_t queued_in;           /* the address space's generation at that time */
} rn_cpu_launch;

typedef struct rn_cpu_fault {
  char text[640];   /* what went wrong, with kernel, block, thread and line */
  uint64_t address; /* the address at fault, or 0 */
  uint64_t region;  /* the base of the region that `text` speaks of, or 0 */
} rn_cpu_fault;

/* Runs a checked launch to its end, on the calling thread and the worker pool. Any number may run
 * at once. A failure is a driver status, with `fault` filled in. */
rein_status rn_cpu_run(const rn_cpu_launch *launch, rn_cpu_fault *fault);

/* The multiprocessors that the device reports. */
unsigned rn_cpu_multiprocessors(void);

/* For the check of uninitialised reads: new device memory is unwritten until a kernel writes it, or
 * the driver says that it wrote or freed it. */
void rn_cpu_mark_unwritten(uint64_t base, uint64_t size);
void rn_cpu_mark_written(uint64_t base, uint64_t size);

#endif
