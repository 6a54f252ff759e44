/* The calls of calls.def. */
#include "shims/libcudart/call.h"

/* The runtime's name for one of the driver's entry points. */
static const char *runtime_name(const char *entry) {
  static const char *const names[][2] = {
#define RN_CALL(name, entry) {#entry, #name},
#define RN_QUERY RN_CALL
#define RN_STREAM_CALL RN_CALL
#define RN_LACKED(name)
#define RN_LACKED_WITH_STREAM(name)
#include "shims/libcudart/calls.def"
#undef RN_CALL
#undef RN_QUERY
#undef RN_STREAM_CALL
#undef RN_LACKED
#undef RN_LACKED_WITH_STREAM
  };
  for (size_t i = 0; i < RN_COUNT(names); i++)
    if (strcmp(names[i][0], entry) == 0) return names[i][1];
  return entry;
}

static rein_status finish(const char *entry, rein_status status) {
  return rn_rt_finish(status == REIN_ERROR_NOT_SUPPORTED ? runtime_name(entry) : entry, status);
}

/* Every entry point of the driver gets a function of each kind, so that calls.def need not repeat
 * any signature. The compiler drops those that are given no name below. */
#define FORWARD(kind, entry, need, ...)                                                            \
  __attribute__((unused)) static rein_status kind##_##entry RN_API_PARAMETERS(__VA_ARGS__) {       \
    rein_status outcome_ = need();                                                                 \
    if (outcome_ == REIN_OK) outcome_ = DRIVER->entry RN_API_ARGUMENTS(__VA_ARGS__);               \
    return finish(#entry, outcome_);                                                               \
  }
#define RN_ENTRY(entry, version, symbols, ...)                                                     \
  FORWARD(query, entry, rn_rt_need_driver, __VA_ARGS__)                                            \
  FORWARD(call, entry, rn_rt_need_context, __VA_ARGS__)                                            \
  __attribute__((unused)) static RN_RT_PER_THREAD(per_thread_##entry, call_##entry, __VA_ARGS__)
#include "driver/api.def"

#define ALIAS(name, function) RN_RT_API __typeof__(function) name __attribute__((alias(#function)));
#define RN_QUERY(name, entry) ALIAS(name, query_##entry)
#define RN_CALL(name, entry) ALIAS(name, call_##entry)
#define RN_STREAM_CALL(name, entry) RN_CALL(name, entry) ALIAS(name##_ptsz, per_thread_##entry)

/* The caller removes its own arguments on every supported system, so a refusal can ignore them. */
#define RN_LACKED(name)                                                                            \
  RN_RT_API rein_status name(void);                                                                \
  rein_status name(void) {                                                                         \
    return rn_rt_finish(#name, REIN_ERROR_NOT_SUPPORTED);                                          \
  }
#define RN_LACKED_WITH_STREAM(name) RN_LACKED(name) ALIAS(name##_ptsz, name)
#include "shims/libcudart/calls.def"
