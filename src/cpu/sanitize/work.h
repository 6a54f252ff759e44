/* The recent grids, copies and fills whose accesses the race detector has stamped. */
#ifndef RN_CPU_SANITIZE_WORK_H
#define RN_CPU_SANITIZE_WORK_H

#include "cpu/sanitize/findings.h"
#include "cpu/sanitize/stamp.h"
#include "cpu/sanitize/stream_races.h"

#define RN_WORK_NUMBER_BITS 21

typedef struct rn_work {
  uint32_t number;
  unsigned references;
  rn_cpu_position position; /* whose clocks last only while it runs */
  const char *name;         /* if it has no kernel, or that has been unloaded */
  rn_cpu_launch launch;
  bool communicates; /* its threads may order themselves by more than whole barriers */

  rn_stamp start;
  rn_stamp floor; /* every earlier stamp comes before this work */
  rn_stamp dead;  /* and every earlier one than this comes before all work to come */

  rn_mutex lock;                /* guards the rest */
  rn_pointer_map sites;         /* each op's number */
  rn_clock *at_grid_barrier[2]; /* in even and odd rounds */
} rn_work;

/* Work with no position follows all other work. Returns NULL if memory runs out. */
rn_work *rn_begin_work(const rn_cpu_position *position, const rn_cpu_launch *launch,
                       const char *name);
void rn_end_work(rn_work *work);

/* From now on, reports cannot name the program's kernels. */
void rn_forget_kernels(const rn_cpu_program *program);

/* Gives the first time of a new span. It is 0, which marks no access, if the times have run out. */
rn_stamp rn_take_span(rn_actor actor);
bool rn_span_is_forgotten(rn_stamp stamp);

/* The bits that name the op in a stamp. */
rn_stamp rn_site_bits(rn_work *work, const rn_op *op);

/* Whether the other work comes before this one, or is too old to tell. */
bool rn_work_follows(const rn_work *work, uint32_t other);

/* Fills in the finding's `other` from a stamp, and reports it in the block, or if that is NULL,
 * in `fault`. Returns REIN_OK if the work goes on. */
rein_status rn_report_race(const rn_work *work, rn_finding *finding, rn_stamp other,
                           rn_block *block, rn_cpu_fault *fault);

#endif
