/* Ending a launch because of something that one of its threads did. */
#ifndef RN_CPU_EXECUTE_FAULT_H
#define RN_CPU_EXECUTE_FAULT_H

#include "cpu/execute/state.h"

typedef struct rn_fault_info {
  rein_status status;
  const rn_op *op;
  uint32_t thread;
  uint64_t address, region; /* as in rn_cpu_fault */
} rn_fault_info;

/* Adds the kernel, block, thread and line to the message. Of all the blocks that fault, the lowest
 * is reported, and of its faults the first. */
RN_COLD RN_PRINTF(3) void rn_fault(rn_block *block, rn_fault_info info, const char *format, ...);

/* The host has no memory for what `op` needs. */
RN_COLD void rn_fault_memory(rn_block *block, const rn_op *op);

/* Such as "thread (1,0,0) at PTX line 12 (saxpy.cu:3)". */
typedef struct rn_thread_location {
  char text[336];
} rn_thread_location;
rn_thread_location rn_locate_thread(const rn_run *run, uint32_t thread, rn_site site);
rn_thread_location rn_locate_site(const rn_cpu_program *program, const uint32_t thread[3],
                                  rn_site site);

/* "read", "write" or "atomic update", for RN_READS and the like. */
const char *rn_action_of(unsigned kind);

#endif
