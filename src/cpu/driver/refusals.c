/* The entry points that the front end calls on a GPU, for features that the CPU device lacks. */
#include "cpu/driver/entry.h"

static rein_status refuse(const char *feature) {
  REIN_TRY(rn_sw_check_thread());
  return RN_SW_LACKS(feature);
}

#define DISCARD(type, name) (void)name;
#define LEAVE_UNUSED(unused, parameter) DISCARD parameter
#define RN_GPU_ONLY(feature, name, version, symbols, ...)                                          \
  rein_status rn_sw_##name RN_API_PARAMETERS(__VA_ARGS__) {                                        \
    RN_API_EACH(LEAVE_UNUSED, , __VA_ARGS__)                                                       \
    return refuse(feature);                                                                        \
  }
#include "driver/api.def"
