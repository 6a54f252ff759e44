#include "private.h"

#include <stdlib.h>

rein_status run_privately(snippet code) {
  REIN_SCOPED(rein_context, context);
  rein_device device;
  REIN_TRY(rein_device_find("cpu", &device));
  REIN_TRY(rein_context_create(device, 0, &context));
  return try_snippet(context, code);
}

int clear_switches(void **state) {
  (void)state;
  return unsetenv("REIN_CPU_CHECK") | unsetenv("REIN_CPU_TIME_LIMIT") |
         unsetenv("REIN_CPU_THREADS") | unsetenv("REIN_CPU_SEED");
}
