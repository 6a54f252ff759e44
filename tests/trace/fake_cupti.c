/* Answers as CUPTI does, with a few records of its own at a forced flush. $FAKE_CUPTI_BUSY makes it
 * belong to another profiler. */
#include <cupti.h>
#include <stdlib.h>
#include <string.h>

#define EPOCH_NS UINT64_C(1700000000000000000)

typedef union record {
  CUpti_Activity any;
  CUpti_ActivityKernel9 kernel;
  CUpti_ActivityMemcpy5 copy;
  CUpti_ActivityMemset4 fill;
  CUpti_ActivityMemcpyPtoP4 peer;
} record;

#define AT(from, to)                                                                               \
  .start = EPOCH_NS + (from), .end = EPOCH_NS + (to), .deviceId = 1, .streamId = 13
#define KERNEL                                                                                     \
  .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .gridX = 2, .gridY = 3, .gridZ = 4, .blockX = 5,  \
  .blockY = 6, .blockZ = 7

static const record records[] = {
    {.kernel = {KERNEL, AT(1000, 3500), .name = "_ZN3lib3putIiLi7EEEvPT_"}},
    {.kernel = {KERNEL, AT(3000, 4000), .name = "early"}},
    {.kernel = {KERNEL, .name = "unfinished"}},
    {.copy = {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, .bytes = 11,
              AT(5000, 6000)}},
    {.copy = {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH, .bytes = 12,
              AT(6000, 7000)}},
    {.fill = {CUPTI_ACTIVITY_KIND_MEMSET, .value = 1, .bytes = 13, AT(7000, 8000)}},
    {.peer = {CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, .bytes = 14,
              AT(8000, 9000)}},
    {.any = {CUPTI_ACTIVITY_KIND_DRIVER}},
};

static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;

/* The parameters are named in this project's style, and not as in CUPTI's headers. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUptiResult cuptiGetResultString(CUptiResult result, const char **text) {
  (void)result;
  *text = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *ns) {
  *ns = EPOCH_NS;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t is_per_thread,
                               uint32_t *id) {
  (void)context, (void)stream, (void)is_per_thread;
  *id = 13;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *user) {
  (void)subscriber, (void)callback, (void)user;
  return getenv("FAKE_CUPTI_BUSY") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
  (void)subscriber;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed) {
  request = requested;
  complete = completed;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  for (size_t i = 0; i < sizeof records / sizeof *records; i++)
    if (records[i].any.kind == kind) return CUPTI_SUCCESS;
  return CUPTI_ERROR_INVALID_KIND;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return cuptiActivityEnable(kind);
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  uint8_t *buffer;
  size_t size, most;
  if (flags != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) return CUPTI_SUCCESS;
  request(&buffer, &size, &most);
  complete(NULL, 0, memcpy(buffer, records, sizeof records), size, sizeof records);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **next) {
  uint8_t *at = *next ? (uint8_t *)*next + sizeof(record) : buffer;
  *next = (CUpti_Activity *)(void *)at;
  return at < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
  (void)context, (void)stream;
  *count = 5;
  return CUPTI_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
