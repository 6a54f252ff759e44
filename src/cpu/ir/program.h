/* A loaded program as the driver sees it: its kernels and its variables. */
#ifndef RN_CPU_IR_PROGRAM_H
#define RN_CPU_IR_PROGRAM_H

#include "ptx/interface.h"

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

void rn_cpu_program_free(rn_cpu_program *program);

/* Each kernel in turn, from a `*cursor` of 0, and then NULL. */
const rn_cpu_kernel *rn_cpu_program_next(const rn_cpu_program *program, size_t *cursor);

/* NULL, or false, if there is none of that name. */
const rn_cpu_kernel *rn_cpu_program_kernel(const rn_cpu_program *program, const char *name);
bool rn_cpu_program_variable(const rn_cpu_program *program, const char *name, uint64_t *address,
                             uint64_t *size);

/* The kernel whose address the program's code has taken, or NULL. */
const rn_cpu_kernel *rn_kernel_at(const rn_cpu_program *program, uint64_t address);

/* Constant variables are host allocations, but PTX may keep their addresses in 32 bits. This gives
 * the whole address again, and leaves any other address as it is. */
uint64_t rn_whole_constant_address(const rn_cpu_program *program, uint64_t address);

#endif
