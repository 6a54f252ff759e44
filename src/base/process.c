#include "base/process.h"

#include "base/error.h"
#include "base/hazard.h"
#include "base/os/process.h"
#include "base/thread.h"

bool rn_is_forked_child;

static unsigned allowance;

static void measure_allowance(void) {
  long cores = rn_os_cores();
  allowance = (unsigned)RN_MAX(cores, 1);
}

unsigned rn_cpu_allowance(void) {
  static rn_once_flag once = RN_ONCE_INIT;
  rn_once(&once, measure_allowance);
  return allowance;
}

uint64_t rn_memory_allowance(void) {
  return rn_os_memory_limit(rn_host_memory());
}

static void note_fork(void) {
  rn_is_forked_child = true;
}

static void start(void) {
  rn_hazards_start();
  rn_os_attach(note_fork);
}

rein_status rn_process_use(void) {
  static rn_once_flag once = RN_ONCE_INIT;
  if (rn_process_forked())
    return RN_FAIL(REIN_ERROR_FORKED,
                   "this process forked after it first used rein, and CUDA does not survive a "
                   "fork; fork before the first call, or exec in the child");
  rn_once(&once, start);
  return REIN_OK;
}
