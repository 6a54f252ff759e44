#include "cpu/engine.h"

#include "cpu/execute/run.h"
#include "cpu/instructions/families.h"
#include "cpu/translate/translate.h"

rein_status rn_cpu_program_load(const void *owner, const char *text, size_t size,
                                rn_cpu_program **loaded) {
  return rn_cpu_program_load_copy(owner, NULL, text, size, loaded);
}

rein_status rn_cpu_program_load_copy(const void *owner, rn_cpu_program *original, const char *text,
                                     size_t size, rn_cpu_program **loaded) {
  return rn_translate(&rn_ptx_instruction_set, owner, original, text, size, loaded);
}

rein_status rn_cpu_run(const rn_cpu_launch *launch, rn_cpu_fault *fault) {
  rn_observers checks;
  *fault = (rn_cpu_fault){0};
  if (!rn_choose_checks(&checks, fault->text, sizeof fault->text)) return REIN_ERROR_INVALID_VALUE;
  return rn_run_grid(launch, &checks, fault);
}
