/* What a check has found. A check fills in a finding and reports it. Wording it, naming the memory,
 * counting repeats, suppressing it and deciding whether the work goes on all happen here. */
#ifndef RN_CPU_SANITIZE_FINDINGS_H
#define RN_CPU_SANITIZE_FINDINGS_H

#include "cpu/execute/fault.h"
#include "cpu/execute/observer.h"
#include "cpu/sanitize/checks.h"
#include "cpu/sanitize/deed.h"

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

/* A finding about an access, with its `deed`, `space` and `address` filled in. */
rn_finding rn_finding_at(const rn_block *block, const rn_access_event *event, rn_check check);

/* Reports what a block is doing. Returns whether it goes on; if not, it has faulted. A repeat of a
 * finding at the same instructions costs a lock and a lookup. */
RN_COLD bool rn_report_in_block(rn_block *block, const rn_finding *finding);

/* The same outside a block: REIN_OK to go on, or else the status to fail with, and `fault`. */
RN_COLD rein_status rn_report(const rn_finding *finding, rn_cpu_fault *fault);

#endif
