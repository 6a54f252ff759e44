/* The checks that REIN_CPU_CHECK turns on. */
#ifndef RN_CPU_SANITIZE_CHECKS_H
#define RN_CPU_SANITIZE_CHECKS_H

#include "cpu/execute/access.h"

/* Faults with "`problem` read of 4 bytes at" and where the address lies. */
RN_COLD void rn_fault_access(rn_block *block, rn_fault_info info, const rn_memory_access *access,
                             const char *problem);

/* Looks at an access that is in bounds, at `host` in `space`. False after a fault. */
bool rn_check_access(rn_block *block, rn_fault_info info, const rn_memory_access *access,
                     rn_space space, const char *host);

typedef struct rn_races rn_races;

rn_races *rn_races_create(const rn_run *run);
void rn_races_destroy(rn_races *races);
bool rn_races_check(rn_block *block, rn_fault_info info, const rn_memory_access *access,
                    size_t offset);

/* What the threads `before` have done so far comes before what those `after` do from now on. */
void rn_races_join(rn_block *block, const rn_mask *before, const rn_mask *after);
void rn_races_join_block(rn_races *races);

/* The same between any threads that communicate through memory. */
void rn_races_release(rn_races *races, uint32_t thread);
void rn_races_acquire(rn_races *races, uint32_t thread);

#endif
