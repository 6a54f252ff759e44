/* How a call of the CUDA runtime is defined. The runtime is a client of libcuda.so.1 and uses
 * nothing but the C library, as it is linked into other people's programs. It is built once for
 * each major version of CUDA, with RN_RT_VERSION as cudaRuntimeGetVersion gives it. */
#ifndef RN_SHIMS_LIBCUDART_CALL_H
#define RN_SHIMS_LIBCUDART_CALL_H

#include <string.h>

#include "base/macros.h"
#include "driver/driver.h"

/* NVIDIA's static runtime hides its symbols, so that each shared library has a whole one. */
#ifdef RN_RT_STATIC
#define RN_RT_API
#else
#define RN_RT_API __attribute__((visibility("default")))
#endif

enum {
#define RN_ERROR(number, name, text) rn_rt_##name = (number),
#include "shims/libcudart/errors.def"
#undef RN_ERROR
};

/* For the errors that the driver has no status for. */
#define RN_RT_ERROR(name) ((rein_status)rn_rt_Error##name)

#define RN_RT_REQUIRE(condition)                                                                   \
  do {                                                                                             \
    if (!(condition)) return REIN_ERROR_INVALID_VALUE;                                             \
  } while (0)

/* Whether the call in progress takes the NULL stream for the thread's own. The driver has entry
 * points for each meaning. */
extern _Thread_local bool rn_rt_per_thread;
extern rn_driver rn_rt_drivers[2];
#define DRIVER (&rn_rt_drivers[rn_rt_per_thread])

/* Opens and initialises the driver on first use. */
rein_status rn_rt_need_driver(void);

/* The same, and then makes sure that the thread has a live context. */
rein_status rn_rt_need_context(void);

rein_status rn_rt_primary_context(int device, rn_cu_context *context);
rn_cu_context rn_rt_current_context(void);

/* Keeps a failure as the thread's last error, and gives it as the runtime's. */
rein_status rn_rt_finish(const char *call, rein_status status);

static inline rn_cu_address rn_rt_address(const void *pointer) {
  return (uintptr_t)pointer;
}

static inline void *rn_rt_pointer(rn_cu_address address) {
  return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

/* Each of these is followed by the call's body. Parameters are pairs, as in driver/api.def.
 *
 *   RN_RT_QUERY(name, ...)                needs the driver, and makes no context.
 *   RN_RT_CALL(name, ...)                 needs a context.
 *   RN_RT_STREAM_CALL(name, suffix, ...)  also exports name_suffix, for the per-thread stream.
 *   RN_RT_TRANSFER(name, ...)             exports name and nameAsync. The body's `stream` points to
 *                                         the latter's stream, and is NULL for the former. */
#define RN_RT_QUERY(name, ...)                                                                     \
  RN_RT_EXPORT_(name, rn_rt_need_driver, __VA_ARGS__) RN_RT_BODY_(name, __VA_ARGS__)

#define RN_RT_CALL(name, ...)                                                                      \
  RN_RT_EXPORT_(name, rn_rt_need_context, __VA_ARGS__) RN_RT_BODY_(name, __VA_ARGS__)

#define RN_RT_STREAM_CALL(name, suffix, ...)                                                       \
  RN_RT_EXPORT_(name, rn_rt_need_context, __VA_ARGS__)                                             \
  RN_RT_API rein_status name##_##suffix RN_API_PARAMETERS(__VA_ARGS__);                            \
  RN_RT_PER_THREAD(name##_##suffix, name, __VA_ARGS__) RN_RT_BODY_(name, __VA_ARGS__)

#define RN_RT_TRANSFER(name, ...)                                                                  \
  RN_RT_BODY_(name##_or_async, __VA_ARGS__, (const rn_cu_stream *, stream));                       \
  RN_RT_STREAM_CALL(name, ptds, __VA_ARGS__) {                                                     \
    return body_of_##name##_or_async RN_API_ARGUMENTS(__VA_ARGS__, (, NULL));                      \
  }                                                                                                \
  RN_RT_STREAM_CALL(name##Async, ptsz, __VA_ARGS__, (rn_cu_stream, stream)) {                      \
    return body_of_##name##_or_async RN_API_ARGUMENTS(__VA_ARGS__, (, &stream));                   \
  }                                                                                                \
  RN_RT_BODY_(name##_or_async, __VA_ARGS__, (const rn_cu_stream *, stream))

/* Defines `name` as `legacy` with the NULL stream's other meaning. */
#define RN_RT_PER_THREAD(name, legacy, ...)                                                        \
  rein_status name RN_API_PARAMETERS(__VA_ARGS__) {                                                \
    rn_rt_per_thread = true;                                                                       \
    rein_status outcome_ = legacy RN_API_ARGUMENTS(__VA_ARGS__);                                   \
    rn_rt_per_thread = false;                                                                      \
    return outcome_;                                                                               \
  }

#define RN_RT_BODY_(name, ...) static rein_status body_of_##name RN_API_PARAMETERS(__VA_ARGS__)

#define RN_RT_EXPORT_(name, need, ...)                                                             \
  RN_RT_BODY_(name, __VA_ARGS__);                                                                  \
  RN_RT_API rein_status name RN_API_PARAMETERS(__VA_ARGS__);                                       \
  rein_status name RN_API_PARAMETERS(__VA_ARGS__) {                                                \
    rein_status outcome_ = need();                                                                 \
    if (outcome_ == REIN_OK) outcome_ = body_of_##name RN_API_ARGUMENTS(__VA_ARGS__);              \
    return rn_rt_finish(#name, outcome_);                                                          \
  }

#endif
