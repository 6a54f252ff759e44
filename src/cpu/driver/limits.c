/* A context's limits and its preferences. */
#include "cpu/driver/function.h"

enum { DEFAULT_BANKS, FOUR_BYTE_BANKS, EIGHT_BYTE_BANKS };

static rein_status check_limit(const rn_sw_context *context, int limit) {
  RN_SW_CHECK(limit >= 0 && limit < RN_CU_LIMIT_MAX, "there is no limit %d", limit);
  if ((size_t)limit < RN_COUNT(context->limits)) return REIN_OK;
  return RN_SW_FAIL(REIN_ERROR_UNSUPPORTED_LIMIT, "the CPU device lacks limit %d", limit);
}

rein_status rn_sw_cuCtxGetLimit(size_t *value, int limit) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(value);
  RN_SW_CONTEXT(context, NULL);
  REIN_TRY(check_limit(context, limit));
  *value = context->limits[limit];
  return REIN_OK;
}

/* A stack grows as its kernel needs, whatever its limit, as it does with NVIDIA's driver. */
rein_status rn_sw_cuCtxSetLimit(int limit, size_t value) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  REIN_TRY(check_limit(context, limit));
  if (limit == RN_CU_LIMIT_STACK_SIZE) {
    RN_SW_CHECK(value <= rn_cpu_model.thread.local_bytes, "a thread's stack has at most %u bytes",
                rn_cpu_model.thread.local_bytes);
    context->limits[limit] = value;
    return REIN_OK;
  }
  /* These are only reported: the engine makes room as it is needed, and has no cache to tune. */
  if (limit >= RN_CPU_SYNC_DEPTH_LIMIT) {
    context->limits[limit] = value;
    return REIN_OK;
  }
  if (value > context->memory_limit)
    return RN_SW_FAIL(REIN_ERROR_OUT_OF_MEMORY, "%zu bytes are more than the device has", value);
  context->limits[limit] = RN_MAX(value, 4 * RN_KIB);
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetCacheConfig(int *preference) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(preference);
  RN_SW_CONTEXT(context, NULL);
  *preference = context->cache_preference;
  return REIN_OK;
}

rein_status rn_sw_cuCtxSetCacheConfig(int preference) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  REIN_TRY(rn_sw_check_cache_preference(preference));
  context->cache_preference = preference;
  return REIN_OK;
}

static rein_status check_has_context(void) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  return REIN_OK;
}

/* As on every GPU since Maxwell, the width of shared memory's banks is fixed. */
static rein_status check_banks(int banks) {
  RN_SW_CHECK(banks >= DEFAULT_BANKS && banks <= EIGHT_BYTE_BANKS,
              "there is no shared memory configuration %d", banks);
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetSharedMemConfig(int *banks) {
  REIN_TRY(check_has_context());
  RN_SW_REQUIRE(banks);
  *banks = FOUR_BYTE_BANKS;
  return REIN_OK;
}

rein_status rn_sw_cuCtxSetSharedMemConfig(int banks) {
  REIN_TRY(check_has_context());
  return check_banks(banks);
}

rein_status rn_sw_cuFuncSetSharedMemConfig(rn_cu_function function, int banks) {
  RN_SW_ENTER();
  RN_SW_FIND(rn_sw_function, self, function, &rn_sw_function_class);
  return check_banks(banks);
}

/* No line of a cache ever persists here. */
rein_status rn_sw_cuCtxResetPersistingL2Cache(void) {
  return check_has_context();
}

/* These speak to one of NVIDIA's profilers, and do nothing where none is attached. */
rein_status rn_sw_cuProfilerStart(void) {
  return check_has_context();
}

rein_status rn_sw_cuProfilerStop(void) {
  return check_has_context();
}
