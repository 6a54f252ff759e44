/* The PTX engine as the software driver sees it: load a program, run one of its kernels. This joins
 * the engine's parts, which docs/engine.md describes, and shows none of their insides. */
#ifndef RN_CPU_ENGINE_H
#define RN_CPU_ENGINE_H

#include "cpu/execute/launch.h"
#include "cpu/ir/model.h"
#include "cpu/ir/program.h"
#include "cpu/sanitize/checks.h"
#include "cpu/sanitize/uninitialized.h"

/* Loads clean PTX text; its variables are allocated for `owner`. A failure is recorded with
 * RN_FAIL and names the line. */
rein_status rn_cpu_program_load(const void *owner, const char *text, size_t size,
                                rn_cpu_program **loaded);

/* The same, but it shares the managed variables of `original`, unless that is NULL. That was loaded
 * from the same text, and may be freed first. */
rein_status rn_cpu_program_load_copy(const void *owner, rn_cpu_program *original, const char *text,
                                     size_t size, rn_cpu_program **loaded);

/* Runs a checked launch to its end, on the calling thread and the worker pool. Any number may run
 * at once. A failure is a driver status, with `fault` filled in. */
rein_status rn_cpu_run(const rn_cpu_launch *launch, rn_cpu_fault *fault);

#endif
