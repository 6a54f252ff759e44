/* What a check has found. A check fills in a finding and reports it. Wording it, naming the memory,
 * counting repeats, suppressing it and deciding whether the work goes on all happen here. */
#ifndef RN_CPU_SANITIZE_FINDINGS_H
#define RN_CPU_SANITIZE_FINDINGS_H

#include "base/key.h"
#include "cpu/execute/fault.h"
#include "cpu/execute/observer.h"
#include "cpu/sanitize/account.h"
#include "cpu/sanitize/checks.h"

/* One thing that a thread, a copy or a fill did. */
typedef struct rn_deed {
  const char *action; /* a noun, such as "write" or "barrier"; NULL if there is no such deed */
  uint32_t size;      /* of an access, or 0 */
  uint64_t stream;    /* its serial number, or 0 to leave it unsaid */

  const rn_kernel *kernel; /* which must still be loaded; or NULL, and then `work` says who */
  const char *work;        /* such as "a copy" or "a fill" */
  const rn_op *op;         /* or NULL if the instruction, block and thread are not known */
  uint32_t block[3], thread[3];
} rn_deed;

/* It reads "DEED: `problem` with the OTHER, `reason`: read of 4 bytes at PLACE. `remedy`". */
typedef struct rn_finding {
  rn_check check;
  const char *problem; /* such as "race" */
  const char *reason;  /* optional, such as "with no barrier between" */
  const char *remedy;  /* a sentence */
  rn_deed deed, other; /* the one that is happening, and optionally an earlier one */

  /* Global, shared or local, with an address of that space (not a generic one). An
   * address of 0 means that no memory is concerned. */
  rn_space space;
  uint64_t address;
  const char *place; /* optional: words for the address, in place of those derived from it */
} rn_finding;

static inline bool rn_run_checks(const rn_run *run, rn_check check) {
  return run->nest->observers.checks >> check & 1;
}

/* What a thread of a launch did, with blocks and threads counted as in rn_block. */
rn_deed rn_thread_deed(const rn_cpu_launch *launch, uint64_t block, uint32_t thread,
                       const rn_op *op, const char *action, uint32_t size);

/* A finding about an access, with its `deed`, `space` and `address` filled in. */
rn_finding rn_finding_at(const rn_block *block, const rn_access_event *event, rn_check check);

/* Reports what a block is doing. Returns whether it goes on; if not, it has faulted. A repeat of a
 * finding at the same instructions costs a lock and a lookup. */
RN_COLD bool rn_report_in_block(rn_block *block, const rn_finding *finding);

/* The same outside a block: REIN_OK to go on, or else the status to fail with, and `fault`. */
RN_COLD rein_status rn_report(const rn_finding *finding, rn_cpu_fault *fault);

/* The same for deeds at the same lines of the same kernel, in whatever process. */
rn_key rn_deed_key(const rn_deed *deed);

/* `frame` is optional, and adds the calls that are not inlined. */
void rn_witness_of(const rn_deed *deed, const rn_frame *frame, rn_witness *witness);

#endif
