#include "cpu/driver.h"
#include "cpu/driver/context.h"
#include "cpu/engine.h"

static const rn_driver table = {
#define RN_ENTRY(name, ...) .name = rn_sw_##name,
#include "driver/api.def"
    .detail = rn_sw_detail,
    .capabilities = {.driver_version = RN_SW_VERSION,
                     .ptx_version = RN_CPU_PTX_VERSION,
                     .checks_allocations = true,
                     .orders_frees = true,
                     .shares_host_memory = true,
                     .recovers_by_reset = true,
                     .traces_itself = true,
                     .lacks = RN_FEATURE_BIT(REIN_FEATURE_SHARING) |
                              RN_FEATURE_BIT(REIN_FEATURE_GREEN_CONTEXTS)},
};

const rn_driver *rn_cpu_driver(void) {
  return &table;
}
