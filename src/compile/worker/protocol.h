/* What the library and a worker say to each other. Both sides are built from this file.
 *
 * The library sends a job. The worker answers at once that it has begun, and later with the result.
 * If it dies in between, the process that watches over it says so in its place. */
#ifndef RN_COMPILE_WORKER_PROTOCOL_H
#define RN_COMPILE_WORKER_PROTOCOL_H

#include "compile/source/request.h"

/* Change it with anything here, or with what a worker makes of a job: a program that is linked
 * statically may meet the worker of another release, which must then refuse. */
#define RN_PROTOCOL UINT64_C(0x7265696e00000001)

/* How many precompiled headers a worker keeps. A source may need two dialects to be tried. */
#define RN_PCH_SLOTS 2

typedef enum rn_pch_action { RN_PCH_NONE, RN_PCH_MAKE, RN_PCH_USE } rn_pch_action;

typedef struct rn_pch_plan {
  rn_pch_action action;
  uint32_t slot;
  uint64_t prefix_size;
} rn_pch_plan;

bool rn_job_send(int channel, const rn_tool *nvrtc, const rn_request *request, rn_pch_plan pch);

/* A job as a worker holds it. Zero is empty. */
typedef struct rn_received_job {
  rn_request request;
  rn_pch_plan pch;
  rn_tool nvrtc;
  const char *folder; /* the sender's working folder */

  rn_text pairs;
  rn_strings options, names;
  rn_overlay overlay;
} rn_received_job;

/* False if the other side has gone, or does not speak this protocol. Free `job` either way. */
bool rn_job_receive(int channel, rn_received_job *job);
void rn_received_job_free(rn_received_job *job);

typedef enum rn_answer_kind { RN_ANSWER_BEGUN, RN_ANSWER_DONE, RN_ANSWER_DIED } rn_answer_kind;

typedef struct rn_answer {
  rn_answer_kind kind;
  rein_status status;
  int32_t signal; /* that it died of, or 0 if it exited */
  bool holds_pch; /* the job's slot has a header that can be used */
  bool is_last;   /* it has grown too large, and ends */
} rn_answer;

/* `product` may be NULL. A failure goes with the thread's message and log. */
bool rn_answer_send(int channel, rn_answer answer, const rn_product *product);

/* Records the failure that it carries, or a want of memory. One that never comes is RN_ANSWER_DIED.
 */
rn_answer rn_answer_receive(int channel, rn_product *product);

#endif
