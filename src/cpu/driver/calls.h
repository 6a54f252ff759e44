/* Each entry point of api.def is the function rn_sw_NAME, in the file of its topic. */
#ifndef RN_CPU_DRIVER_CALLS_H
#define RN_CPU_DRIVER_CALLS_H

#include "driver/driver.h"

#define RN_ENTRY(name, version, symbols, ...)                                                      \
  rein_status rn_sw_##name RN_API_PARAMETERS(__VA_ARGS__);
#include "driver/api.def"

#endif
