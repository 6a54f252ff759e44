#include "trace/driver/traced_driver.h"

#include <stdlib.h>

#include "base/environment.h"
#include "base/process.h"
#include "trace/driver/cupti.h"
#include "trace/driver/events.h"
#include "trace/file.h"
#include "trace/trace.h"

static const rn_driver *cu;
static rn_driver traced;
static void (*collect)(bool is_last);

static void collect_finished(void) {
  collect(false);
}

static void collect_at_exit(void) {
  if (!rn_process_forked()) collect(true);
}

/* After a wait there is likely to be finished work, and the program is likely to have time. */
static rein_status after_wait(rein_status status) {
  static _Atomic uint64_t due_ns;
  uint64_t now = rn_now_ns(), due = due_ns;
  if (now >= due && atomic_compare_exchange_strong(&due_ns, &due, now + RN_TRACE_FLUSH_PERIOD_NS))
    rn_trace_flush();
  return status;
}

#define WAIT(name, call)                                                                           \
  after_wait(__extension__({                                                                       \
    RN_TRACED(waiting, "wait", name, NULL);                                                        \
    cu->call;                                                                                      \
  }))

static rein_status wait_for_stream(rn_cu_stream stream) {
  return WAIT("wait for stream", cuStreamSynchronize(stream));
}

static rein_status wait_for_event(rn_cu_event event) {
  return WAIT("wait for event", cuEventSynchronize(event));
}

static rein_status wait_for_context(void) {
  return WAIT("wait for context", cuCtxSynchronize());
}

/* A context takes its times with it. */

static rein_status destroy_context(rn_cu_context context) {
  rn_trace_flush();
  return cu->cuCtxDestroy(context);
}

static rein_status release_primary(rn_cu_device device) {
  rn_trace_flush();
  return cu->cuDevicePrimaryCtxRelease(device);
}

static rein_status reset_primary(rn_cu_device device) {
  rn_trace_flush();
  return cu->cuDevicePrimaryCtxReset(device);
}

/* CUPTI also counts the driver's own streams, so its numbers drift from the driver's. */
static rein_status stream_id_in_cupti(rn_cu_stream stream, unsigned long long *id) {
  rn_cu_context context;
  REIN_TRY(cu->cuStreamGetCtx(stream, &context));
  *id = rn_cupti_stream_id(context, stream);
  return REIN_OK;
}

static const char *start_timing(void) {
  static char warning[sizeof((rein_error *)0)->message];
  RN_DIVERTED(attempt);
  bool is_wanted = rn_env_flag("REIN_TRACE_CUPTI", true);
  if (is_wanted && rn_cupti_start(cu->capabilities.driver_version) == REIN_OK) {
    collect = rn_cupti_collect;
    traced.cuStreamGetId = stream_id_in_cupti;
    return NULL;
  }
  collect = rn_trace_events_collect;
  rn_trace_events_start(cu, &traced);
  rn_format(warning, sizeof warning,
            "device times come from events, so each includes a few microseconds of its launch, and "
            "a graph is one span: %s",
            is_wanted ? attempt.record.message : "REIN_TRACE_CUPTI is off");
  rn_trace_note("%s", warning);
  return warning;
}

const rn_driver *rn_traced_driver(const rn_driver *real, const char **warning) {
  *warning = NULL;
  if (cu) return &traced;
  traced = *(cu = real);
  traced.cuStreamSynchronize = wait_for_stream;
  traced.cuEventSynchronize = wait_for_event;
  traced.cuCtxSynchronize = wait_for_context;
  traced.cuCtxDestroy = destroy_context;
  traced.cuDevicePrimaryCtxRelease = release_primary;
  traced.cuDevicePrimaryCtxReset = reset_primary;
  *warning = start_timing();
  rn_trace_set_collector(collect_finished);
  /* Handlers run in reverse, so this one comes before those of the driver, CUPTI and the file. */
  atexit(collect_at_exit);
  return &traced;
}
