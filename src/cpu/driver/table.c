#include "cpu/driver.h"
#include "cpu/driver/context.h"
#include "cpu/driver/launch.h"
#include "cpu/engine.h"

/* Other APIs' objects are files that can be mapped, which takes Linux. */
#ifdef __linux__
#define LACKED_HERE 0
#else
#define LACKED_HERE                                                                                \
  (RN_FEATURE_BIT(REIN_FEATURE_EXTERNAL_MEMORY) | RN_FEATURE_BIT(REIN_FEATURE_EXTERNAL_SEMAPHORES))
#endif

static const rn_driver table = {
#define RN_ENTRY(name, ...) .name = rn_sw_##name,
#include "driver/api.def"
    .detail = rn_sw_detail,
    .wants_buffers = rn_sw_wants_buffers,
    .describe_buffers = rn_sw_describe_buffers,
    .capabilities = {.driver_version = RN_SW_VERSION,
                     .ptx_version = RN_CPU_PTX_VERSION,
                     .checks_allocations = true,
                     .orders_frees = true,
                     .shares_host_memory = true,
                     .packs_images = true,
                     .recovers_by_reset = true,
                     .traces_itself = true,
                     .lacks = RN_FEATURE_BIT(REIN_FEATURE_SHARING) |
                              RN_FEATURE_BIT(REIN_FEATURE_GREEN_CONTEXTS) |
                              RN_FEATURE_BIT(REIN_FEATURE_OPENGL) | LACKED_HERE},
};

const rn_driver *rn_cpu_driver(void) {
  return &table;
}
