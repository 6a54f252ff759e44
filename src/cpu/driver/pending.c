/* Temporary: lets the library link until the engine and the PTX linker exist. */
#include "base/error.h"
#include "cpu/engine.h"
#include "ptx/link.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
#define MISSING RN_FAIL(REIN_ERROR_NOT_SUPPORTED, "this build has no PTX engine")

WEAK rein_status rn_ptx_link(const rn_ptx_input *inputs, size_t count, rn_text *linked) {
  return MISSING;
}
WEAK rein_status rn_cpu_program_load(const void *owner, const char *text, size_t size,
                                     rn_cpu_program **program) {
  return MISSING;
}
WEAK void rn_cpu_program_free(rn_cpu_program *program) {}
WEAK const rn_cpu_kernel *rn_cpu_program_kernel(const rn_cpu_program *program, const char *name) {
  return NULL;
}
WEAK bool rn_cpu_program_variable(const rn_cpu_program *program, const char *name,
                                  uint64_t *address, uint64_t *size) {
  return false;
}
WEAK rein_status rn_cpu_run(const rn_cpu_launch *launch, rn_cpu_fault *fault) {
  return REIN_ERROR_NOT_SUPPORTED;
}
WEAK unsigned rn_cpu_multiprocessors(void) {
  return 1;
}
