#include "trace/driver/cupti.h"

#include "base/alloc.h"
#include "toolkit/tool_load.h"
#include "trace/driver/cupti_abi.h"
#include "trace/trace.h"

/* One buffer holds about 5,000 kernels. If they come faster than they can be written, CUPTI gets
 * no more than these, and counts what it has to drop. */
#define BUFFER_BYTES RN_MIB
#define MOST_BUFFERS 128

typedef struct cupti_calls {
#define DECLARE(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
  RN_CUPTI_CALLS(DECLARE)
} cupti_calls;

static const cupti_calls *cupti;
static uint64_t clock_offset; /* from CUPTI's clock to rein's, modulo 2^64 */
static atomic_int lent_buffers;

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
  *buffer = lent_buffers < MOST_BUFFERS ? rn_realloc(NULL, BUFFER_BYTES) : NULL;
  *size = *buffer ? BUFFER_BYTES : 0;
  *most_records = 0;
  lent_buffers += *buffer != NULL;
}

static const char *copy_name(const rn_cupti_record *record) {
  if (record->kind == RN_CUPTI_FILL) return "fill";
  switch (record->direction) {
  case RN_CUPTI_HOST_TO_DEVICE:
  case RN_CUPTI_HOST_TO_ARRAY: return "upload";
  case RN_CUPTI_DEVICE_TO_HOST:
  case RN_CUPTI_ARRAY_TO_HOST: return "download";
  default: return "copy";
  }
}

static rn_device_span span_of(const rn_cupti_record *record, rn_cupti_place place) {
  return (rn_device_span){{{REIN_GPU, (int32_t)place.device}, place.stream},
                          record->start + clock_offset,
                          record->end + clock_offset};
}

static const int kinds[] = {RN_CUPTI_KERNEL, RN_CUPTI_COPY, RN_CUPTI_FILL, RN_CUPTI_PEER_COPY};

/* Another library may have turned on more kinds. */
static bool is_wanted(const rn_cupti_record *record) {
  for (size_t i = 0; i < RN_COUNT(kinds); i++)
    if (record->kind == kinds[i]) return true;
  return false;
}

/* False if it has no times. */
static bool add_record(const rn_cupti_record *record) {
  if (!record->start || record->end < record->start) return false;
  if (record->kind == RN_CUPTI_KERNEL) {
    const rn_cupti_kernel *kernel = (const rn_cupti_kernel *)record;
    rn_device_span span = span_of(record, kernel->place);
    rn_trace_kernel(&span, kernel->symbol ? kernel->symbol : "kernel", kernel->grid, kernel->block);
  } else {
    rn_device_span span = span_of(record, ((const rn_cupti_copy *)record)->place);
    rn_trace_copy(&span, copy_name(record), record->bytes);
  }
  return true;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
  (void)size;
  size_t untimed = 0, dropped = 0;
  for (rn_cupti_record *record = NULL; !cupti->cuptiActivityGetNextRecord(buffer, used, &record);)
    untimed += is_wanted(record) && !add_record(record);
  cupti->cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  if (untimed) rn_trace_note("%zu kernels or copies never finished, and are left out", untimed);
  if (dropped) rn_trace_note("%zu kernels or copies came too fast, and are left out", dropped);
  lent_buffers -= buffer != NULL;
  rn_free(buffer);
}

static rein_status bind(void *library, const rn_tool *tool, void *table) {
  cupti_calls *calls = table;
#define BIND(name, parameters) REIN_TRY(rn_tool_bind(library, tool, #name, &calls->name));
  RN_CUPTI_CALLS(BIND)
  return REIN_OK;
}

static rein_status result_of(int result) {
  const char *name = "an unknown error";
  if (!result) return REIN_OK;
  cupti->cuptiGetResultString(result, &name);
  return RN_FAIL(REIN_ERROR_PROFILER_DISABLED, "CUPTI gave %s, as it may under another profiler",
                 name);
}

static rein_status enable(void) {
  uint64_t now;
  REIN_TRY(result_of(cupti->cuptiActivityRegisterCallbacks(lend_buffer, take_buffer)));
  for (size_t i = 0; i < RN_COUNT(kinds); i++)
    REIN_TRY(result_of(cupti->cuptiActivityEnable(kinds[i])));
  REIN_TRY(result_of(cupti->cuptiGetTimestamp(&now)));
  clock_offset = rn_now_ns() - now;
  return REIN_OK;
}

static void ignore_callback(void *user, int domain, uint32_t id, const void *data) {
  (void)user, (void)domain, (void)id, (void)data;
}

rein_status rn_cupti_start(int driver_version) {
  rn_tool tool;
  const void *table;
  void *subscriber;
  REIN_TRY(rn_tool_find(RN_TOOL_CUPTI, driver_version, NULL, &tool));
  REIN_TRY(rn_tool_load(&tool, bind, sizeof *cupti, &table));
  cupti = table;
  /* CUPTI serves one client, and subscribing is how clients keep out of each other's way. */
  REIN_TRY(result_of(cupti->cuptiSubscribe(&subscriber, ignore_callback, NULL)));
  rein_status status = enable();
  if (status == REIN_OK) return REIN_OK;
  for (size_t i = 0; i < RN_COUNT(kinds); i++)
    cupti->cuptiActivityDisable(kinds[i]);
  cupti->cuptiUnsubscribe(subscriber);
  return status;
}

void rn_cupti_collect(bool is_last) {
  cupti->cuptiActivityFlushAll(is_last ? RN_CUPTI_FLUSH_FORCED : 0);
}

uint32_t rn_cupti_stream_id(rn_cu_context context, rn_cu_stream stream) {
  uint32_t id;
  return cupti->cuptiGetStreamIdEx(context, stream, false, &id) ? 0 : id;
}
