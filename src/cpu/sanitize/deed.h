/* Who did what, for a finding. */
#ifndef RN_CPU_SANITIZE_DEED_H
#define RN_CPU_SANITIZE_DEED_H

#include "base/key.h"
#include "cpu/sanitize/account.h"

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

/* What a thread of a launch did, with blocks and threads counted as in rn_block. */
rn_deed rn_thread_deed(const rn_cpu_launch *launch, uint64_t block, uint32_t thread,
                       const rn_op *op, const char *action, uint32_t size);

/* The same for deeds at the same lines of the same kernel, in whatever process. */
rn_key rn_deed_key(const rn_deed *deed);

/* `frame` is optional, and adds the calls that are not inlined. */
void rn_witness_of(const rn_deed *deed, const rn_frame *frame, rn_witness *witness);

#endif
