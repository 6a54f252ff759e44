/* Compiling many inputs at once. */
#ifndef RN_COMPILE_COMMON_JOBS_H
#define RN_COMPILE_COMMON_JOBS_H

#include <rein/status.h>

typedef rein_status rn_job(void *argument, size_t index);

/* Runs `job` for each index below `count`, on up to `threads` threads (0: one for each core). No
 * job starts after one has failed, and the failure reported is that of the lowest index. */
rein_status rn_jobs_run(size_t count, unsigned threads, rn_job *job, void *argument);

#endif
