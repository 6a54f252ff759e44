#include "trace/driver/events.h"

#include "base/alloc.h"
#include "base/thread.h"
#include "trace/trace.h"

/* Work past this many unfinished pieces is left out, since waiting for room could deadlock. */
#define MOST_PENDING 16384
#define COLLECT_EVERY 256
#define MOST_CLOCKS 64

typedef enum work_kind { KERNEL, COPY, GRAPH } work_kind;

typedef struct timed_work {
  work_kind kind;
  const char *name; /* of a copy */
  char *symbol;
  uint32_t grid[3], block[3];
  uint64_t bytes;

  rn_cu_context context;
  unsigned long long context_id; /* which tells if the events still exist */
  rn_trace_stream stream;
  rn_cu_event start, stop;
  uint64_t queued_ns;
} timed_work;

/* Events tell only the time between them, so each context has one whose time is taken as known. */
typedef struct context_clock {
  unsigned long long context_id;
  rn_cu_event anchor;
  uint64_t anchor_ns;
} context_clock;

static const rn_driver *cu;

static rn_mutex lock = RN_MUTEX_INIT; /* guards the rest */
static timed_work *pending;
static size_t pending_count, pending_capacity, added, left_out;
static context_clock clocks[MOST_CLOCKS];

/* Makes the context current, and keeps the thread's calls from breaking anyone's capture. */
typedef struct visit {
  bool entered;
  int capture_mode;
} visit;

static visit enter(rn_cu_context context) {
  visit self = {cu->cuCtxPushCurrent(context) == REIN_OK, RN_CU_STREAM_CAPTURE_MODE_RELAXED};
  if (self.entered) cu->cuThreadExchangeStreamCaptureMode(&self.capture_mode);
  return self;
}

static void leave(visit *self) {
  if (!self->entered) return;
  cu->cuThreadExchangeStreamCaptureMode(&self->capture_mode);
  cu->cuCtxPopCurrent(&(rn_cu_context){0});
}

static bool elapsed_ns(rn_cu_event from, rn_cu_event to, int64_t *ns) {
  float ms = 0;
  bool known = cu->cuEventElapsedTime(&ms, from, to) == REIN_OK;
  *ns = (int64_t)((double)ms * RN_NS_PER_MS);
  return known;
}

/* No work starts before it is queued, which corrects an anchor that was taken too early. A float
 * loses digits with distance, so the work's start becomes the anchor once that is a second old. */
static uint64_t start_time(timed_work *work) {
  context_clock *clock = &clocks[work->context_id % MOST_CLOCKS];
  if (clock->context_id != work->context_id) *clock = (context_clock){work->context_id, NULL, 0};
  int64_t since = 0;
  bool is_anchored = clock->anchor && elapsed_ns(clock->anchor, work->start, &since);
  uint64_t ns =
      is_anchored ? RN_MAX(clock->anchor_ns + (uint64_t)since, work->queued_ns) : work->queued_ns;
  clock->anchor_ns = ns - (uint64_t)since;
  if (is_anchored && since < (int64_t)RN_NS_PER_S) return ns;
  rn_cu_event old = clock->anchor;
  *clock = (context_clock){work->context_id, work->start, ns};
  work->start = old;
  return ns;
}

static void add_to_trace(timed_work *work) {
  int64_t ns;
  if (!elapsed_ns(work->start, work->stop, &ns)) return;
  rn_device_span span = {work->stream, .start_ns = start_time(work)};
  span.end_ns = span.start_ns + (uint64_t)RN_MAX(ns, 0);
  switch (work->kind) {
  case KERNEL:
    rn_trace_kernel(&span, work->symbol ? work->symbol : "kernel", work->grid, work->block);
    break;
  case COPY: rn_trace_copy(&span, work->name, work->bytes); break;
  case GRAPH: rn_trace_graph(&span); break;
  }
}

static void destroy_events(const timed_work *work) {
  if (work->start) cu->cuEventDestroy(work->start);
  if (work->stop) cu->cuEventDestroy(work->stop);
}

/* False if it is still running. Work that a fault or a reset has ended is forgotten. */
static bool settle(timed_work *work) {
  unsigned long long id;
  if (cu->cuCtxGetId(work->context, &id) == REIN_OK && id == work->context_id) {
    RN_AT_EXIT(leave) visit inside = enter(work->context);
    rein_status status = cu->cuEventQuery(work->stop);
    if (status == REIN_ERROR_NOT_READY) return false;
    if (status == REIN_OK) add_to_trace(work);
    destroy_events(work);
  }
  rn_free(work->symbol);
  return true;
}

static void collect(void) {
  size_t kept = 0;
  for (timed_work *work = pending; work < pending + pending_count; work++) {
    bool is_behind = kept > 0 && pending[kept - 1].stream.id == work->stream.id;
    if (is_behind || !settle(work)) pending[kept++] = *work;
  }
  pending_count = kept;
}

void rn_trace_events_collect(bool is_last) {
  RN_LOCKED(&lock);
  if (pending_count) collect();
  if (left_out) rn_trace_note("%zu kernels or copies came too fast, and are left out", left_out);
  left_out = 0;
  if (is_last && pending_count)
    rn_trace_note("%zu kernels or copies never finished, and are left out", pending_count);
}

static bool keep(const timed_work *work) {
  RN_LOCKED(&lock);
  if (++added % COLLECT_EVERY == 0 && pending_count) collect();
  bool fits =
      pending_count < MOST_PENDING && RN_RESERVE(pending, pending_capacity, pending_count + 1);
  if (fits) pending[pending_count++] = *work;
  left_out += !fits;
  return fits;
}

/* Work that is being captured does not run now. */
static bool find_stream(rn_cu_stream stream, timed_work *work) {
  int capture;
  return cu->cuStreamIsCapturing(stream, &capture) == REIN_OK &&
         capture == RN_CU_STREAM_CAPTURE_STATUS_NONE &&
         cu->cuStreamGetCtx(stream, &work->context) == REIN_OK &&
         cu->cuCtxGetId(work->context, &work->context_id) == REIN_OK;
}

static bool record_start(rn_cu_stream stream, timed_work *work) {
  unsigned long long id;
  work->stream.device.kind = REIN_GPU;
  if (cu->cuStreamGetId(stream, &id) != REIN_OK ||
      cu->cuCtxGetDevice(&work->stream.device.index) != REIN_OK ||
      cu->cuEventCreate(&work->start, 0) != REIN_OK || cu->cuEventCreate(&work->stop, 0) != REIN_OK)
    return false;
  work->stream.id = (uint32_t)id;
  work->queued_ns = rn_now_ns();
  return cu->cuEventRecord(work->start, stream) == REIN_OK;
}

static void record_stop(rn_cu_stream stream, timed_work *work, bool is_queued) {
  if (is_queued && cu->cuEventRecord(work->stop, stream) == REIN_OK && keep(work)) return;
  destroy_events(work);
  rn_free(work->symbol);
}

/* The body of an entry: makes `call` between two events, for the work that the rest describes. */
#define RETURN_TIMED(stream, call, ...)                                                            \
  timed_work work = {__VA_ARGS__};                                                                 \
  RN_AT_EXIT(leave) visit inside = find_stream(stream, &work) ? enter(work.context) : (visit){0};  \
  bool is_timed = inside.entered && record_start(stream, &work);                                   \
  rein_status status = cu->call;                                                                   \
  record_stop(stream, &work, is_timed &&status == REIN_OK);                                        \
  return status

/* A driver before CUDA 12.3 cannot tell. */
static char *copy_symbol(rn_cu_function function) {
  const char *symbol;
  return cu->cuFuncGetName && cu->cuFuncGetName(&symbol, function) == REIN_OK ? rn_strdup(symbol)
                                                                              : NULL;
}

static rein_status launch(const rn_cu_launch_config *config, rn_cu_function function, void **params,
                          void **extra) {
  const unsigned *grid = config->grid, *block = config->block;
  RETURN_TIMED(config->stream, cuLaunchKernelEx(config, function, params, extra), KERNEL,
               .symbol = copy_symbol(function), .grid = {grid[0], grid[1], grid[2]},
               .block = {block[0], block[1], block[2]});
}

static rein_status launch_graph(rn_cu_executable executable, rn_cu_stream stream) {
  RETURN_TIMED(stream, cuGraphLaunch(executable, stream), .kind = GRAPH);
}

static rein_status upload(rn_cu_address to, const void *from, size_t size, rn_cu_stream stream) {
  RETURN_TIMED(stream, cuMemcpyHtoDAsync(to, from, size, stream), COPY, "upload", .bytes = size);
}

static rein_status download(void *to, rn_cu_address from, size_t size, rn_cu_stream stream) {
  RETURN_TIMED(stream, cuMemcpyDtoHAsync(to, from, size, stream), COPY, "download", .bytes = size);
}

static rein_status copy(rn_cu_address to, rn_cu_address from, size_t size, rn_cu_stream stream) {
  RETURN_TIMED(stream, cuMemcpyAsync(to, from, size, stream), COPY, "copy", .bytes = size);
}

static rein_status copy_box(const rn_cu_copy_3d *box, rn_cu_stream stream) {
  RETURN_TIMED(stream, cuMemcpy3DAsync(box, stream), COPY, "copy",
               .bytes = box->width_bytes * box->height * box->depth);
}

static rein_status copy_peer(rn_cu_address to, rn_cu_context to_context, rn_cu_address from,
                             rn_cu_context from_context, size_t size, rn_cu_stream stream) {
  RETURN_TIMED(stream, cuMemcpyPeerAsync(to, to_context, from, from_context, size, stream), COPY,
               "copy", .bytes = size);
}

#define DEFINE_FILL(bits, type)                                                                    \
  static rein_status fill_##bits(rn_cu_address to, type value, size_t count,                       \
                                 rn_cu_stream stream) {                                            \
    RETURN_TIMED(stream, cuMemsetD##bits##Async(to, value, count, stream), COPY, "fill",           \
                 .bytes = count * sizeof value);                                                   \
  }
DEFINE_FILL(8, unsigned char)
DEFINE_FILL(16, unsigned short)
DEFINE_FILL(32, unsigned)

void rn_trace_events_start(const rn_driver *real, rn_driver *traced) {
  cu = real;
  traced->cuLaunchKernelEx = launch;
  traced->cuGraphLaunch = launch_graph;
  traced->cuMemcpyHtoDAsync = upload;
  traced->cuMemcpyDtoHAsync = download;
  traced->cuMemcpyAsync = copy;
  traced->cuMemcpyBatchAsync = NULL; /* so that each copy comes by itself, to be timed */
  traced->cuMemcpy3DAsync = copy_box;
  traced->cuMemcpyPeerAsync = copy_peer;
  traced->cuMemsetD8Async = fill_8;
  traced->cuMemsetD16Async = fill_16;
  traced->cuMemsetD32Async = fill_32;
  traced->capabilities.graphs_are_opaque = true;
}
