/* Failures that the program is told of, and may ignore, for the file of findings. */
#ifndef RN_CPU_SANITIZE_FAILURES_H
#define RN_CPU_SANITIZE_FAILURES_H

#include "cpu/execute/launch.h"

/* Work has ended with this fault. */
void rn_cpu_note_fault(const rn_cpu_fault *fault);

/* The driver's `entry` has refused, so work that the program asked for is not done. */
void rn_cpu_note_refusal(const char *entry, const char *cause);

#endif
