#include "runtime/limit.h"

#include "runtime/tracking/resource.h"

static rein_status explain(rein_status status, const char *verb, rein_limit limit) {
#define NAME(name, number) [number] = "REIN_LIMIT_" #name,
  static const char *const names[] = {REIN_LIMITS(NAME)};
#undef NAME
  if (status == REIN_OK) return REIN_OK;
  if ((size_t)limit < RN_COUNT(names))
    rn_error_prefix("cannot %s %s: ", verb, names[limit]);
  else
    rn_error_prefix("cannot %s limit %d: ", verb, limit);
  return status;
}

rein_status rein_context_get_limit(rein_context context, rein_limit limit, size_t *value) {
  RN_OUTPUT(value);
  RN_PIN(context, self, context);
  RN_ENTER(self);
  size_t found;
  REIN_TRY(explain(RN_CALL(self, cuCtxGetLimit, &found, limit), "read", limit));
  *value = found;
  return REIN_OK;
}

rein_status rein_context_set_limit(rein_context context, rein_limit limit, size_t value) {
  RN_PIN(context, self, context);
  RN_ENTER(self);
  REIN_TRY(rn_context_refuse_capture(self, "setting a limit of", "end the capture first"));
  rn_submit_held_work(self);
  rein_status status = explain(RN_CALL(self, cuCtxSetLimit, limit, value), "set", limit);
  if (status != REIN_OK) rn_error_append("; the value was %zu", value);
  if (status == REIN_ERROR_INVALID_VALUE &&
      (limit == REIN_LIMIT_PRINTF_FIFO_SIZE || limit == REIN_LIMIT_MALLOC_HEAP_SIZE))
    rn_error_append("; set it before launching any kernel that calls %s",
                    limit == REIN_LIMIT_PRINTF_FIFO_SIZE ? "printf" : "malloc");
  return status;
}

rein_status rn_check_cache_preference(rein_cache_preference preference) {
  if (preference >= REIN_CACHE_PREFER_NONE && preference <= REIN_CACHE_PREFER_EQUAL) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%d is not a REIN_CACHE_PREFER_* constant", preference);
}

rein_status rein_context_get_cache_preference(rein_context context,
                                              rein_cache_preference *preference) {
  RN_OUTPUT(preference);
  RN_PIN(context, self, context);
  RN_ENTER(self);
  return RN_CALL(self, cuCtxGetCacheConfig, preference);
}

rein_status rein_context_set_cache_preference(rein_context context,
                                              rein_cache_preference preference) {
  RN_PIN(context, self, context);
  REIN_TRY(rn_check_cache_preference(preference));
  RN_ENTER(self);
  return RN_CALL(self, cuCtxSetCacheConfig, preference);
}
