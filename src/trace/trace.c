#include "trace/trace.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/environment.h"
#include "base/map.h"
#include "base/process.h"
#include "ptx/cxx_name.h"
#include "trace/file.h"
#include "trace/json_string.h"

/* Past these, a name is demangled again and a track is named again, so memory stays bounded. */
#define MOST_NAME_BYTES (4 * RN_MIB)
#define TRACK_SLOTS 1024

/* A viewer drops spans that partly overlap on one row, as kernels that start early do. A GPU runs
 * at most this many at once. The product of these three keeps a row's number within 31 bits. */
#define ROWS_PER_TRACK 128
#define STREAMS_PER_DEVICE 100000
#define DEVICES_PER_KIND 32

atomic_int rn_trace_state;
static char problem[sizeof((rein_error *)0)->message];
static uint32_t process;
static _Atomic(void (*)(void)) collector;

static void finish(void) {
  if (rn_process_forked()) return;
  RN_LOCKED(&rn_trace_lock);
  rn_trace_file_finish();
}

static void start(void) {
  const char *path = rn_env("REIN_TRACE");
  RN_DIVERTED(attempt);
  RN_LOCKED(&rn_trace_lock);
  bool is_on = path && rn_process_use() == REIN_OK && rn_trace_file_open(path) == REIN_OK;
  if (path && !is_on) rn_format(problem, sizeof problem, "REIN_TRACE: %s", attempt.record.message);
  if (is_on) atexit(finish);
  process = rn_process_id();
  rn_trace_state = is_on ? RN_TRACE_ON : RN_TRACE_OFF;
}

bool rn_trace_is_on(void) {
  static rn_once_flag once = RN_ONCE_INIT;
  if (rn_process_forked()) return false; /* the file is the parent's */
  rn_once(&once, start);
  return rn_trace_state == RN_TRACE_ON;
}

const char *rn_trace_problem(void) {
  return !rn_tracing() && *problem ? problem : NULL;
}

/* The format counts microseconds. No float is printed, since a locale can change its point. */
#define MICROSECONDS "%" PRIu64 ".%03u"
#define IN_MICROSECONDS(ns) (ns) / 1000, (unsigned)((ns) % 1000)

/* The lock is held from here on, except in the functions of the header. */
static rn_text *begin(char phase, const char *category, const char *name, uint32_t row,
                      uint64_t ns) {
  rn_text *event = rn_trace_file_begin_event();
  rn_text_printf(
      event,
      "\"ph\":\"%c\",\"cat\":\"%s\",\"pid\":%u,\"tid\":%u,\"ts\":" MICROSECONDS ",\"name\":", phase,
      category, process, row, IN_MICROSECONDS(ns));
  rn_json_append_string(event, name);
  return event;
}

static void end_with_argument(rn_text *event, const char *key, const char *value) {
  rn_text_printf(event, ",\"args\":{\"%s\":", key);
  rn_json_append_string(event, value);
  rn_text_append(event, "}", 1);
  rn_trace_file_end_event();
}

static void name_row(uint32_t row, const char *name) {
  end_with_argument(begin('M', "__metadata", "thread_name", row, 0), "name", name);
}

static uint32_t thread_row(void) {
  static uint32_t threads;
  static _Thread_local uint32_t row;
  if (row) return row;
  char name[32];
  row = ++threads;
  rn_format(name, sizeof name, "host thread %u", row);
  name_row(row, name);
  return row;
}

static const char *kind_name(rein_device device) {
  return device.kind == REIN_GPU ? "gpu" : "cpu";
}

static void name_stream_row(rn_trace_stream stream, uint32_t row, const char *label) {
  char name[256];
  rn_format(name, sizeof name, "%s:%d stream %u%s%s", kind_name(stream.device), stream.device.index,
            stream.id, label ? ": " : "", label ? label : "");
  name_row(row, name);
}

typedef struct track {
  uint32_t first_row, named_rows;
  uint64_t busy_until[ROWS_PER_TRACK];
} track;

static track *track_of(rn_trace_stream stream) {
  static track tracks[TRACK_SLOTS];
  uint32_t device = (uint32_t)stream.device.kind * DEVICES_PER_KIND +
                    (uint32_t)stream.device.index % DEVICES_PER_KIND;
  uint32_t number = device * STREAMS_PER_DEVICE + stream.id % STREAMS_PER_DEVICE;
  track *slot = &tracks[number % TRACK_SLOTS];
  if (slot->first_row != number * ROWS_PER_TRACK)
    *slot = (track){.first_row = number * ROWS_PER_TRACK};
  return slot;
}

static uint32_t choose_row(const rn_device_span *span) {
  track *own = track_of(span->stream);
  uint32_t row = 0;
  while (row + 1 < ROWS_PER_TRACK && own->busy_until[row] > span->start_ns)
    row++;
  own->busy_until[row] = span->end_ns;
  if (row == own->named_rows)
    name_stream_row(span->stream, own->first_row + own->named_rows++, row ? "overlapping" : NULL);
  return own->first_row + row;
}

/* Leaves the event's arguments open. */
static rn_text *begin_on_device(const rn_device_span *span, const char *category,
                                const char *name) {
  rn_text *event = begin('X', category, name, choose_row(span), span->start_ns);
  rn_text_printf(event, ",\"dur\":" MICROSECONDS ",\"args\":{\"device\":\"%s:%d\",\"stream\":%u",
                 IN_MICROSECONDS(span->end_ns - span->start_ns), kind_name(span->stream.device),
                 span->stream.device.index, span->stream.id);
  return event;
}

/* The symbol itself if memory runs out. */
static const char *readable_name(const char *symbol) {
  static rn_map names;
  static rn_arena texts;
  static size_t bytes;
  size_t size = strlen(symbol);
  const char *known = rn_map_get(&names, symbol, size);
  if (known) return known;
  if (bytes > MOST_NAME_BYTES) {
    rn_map_free(&names);
    rn_arena_free(&texts);
    bytes = 0;
  }
  RN_DIVERTED(attempt);
  RN_AT_EXIT(rn_cxx_name_free) rn_cxx_name name = {0};
  if (rn_cxx_name_read(symbol, &name) != REIN_OK) return symbol;
  bytes += size + name.name_size + sizeof(rn_map_entry);
  char *key = rn_arena_copy(&texts, symbol, size);
  char *text = rn_arena_copy(&texts, name.text.data, name.name_size);
  void **place = key && text ? rn_map_place(&names, key, size) : NULL;
  return place ? *place = text : symbol;
}

void rn_trace_kernel(const rn_device_span *span, const char *symbol, const uint32_t grid[3],
                     const uint32_t block[3]) {
  RN_LOCKED(&rn_trace_lock);
  rn_text_printf(begin_on_device(span, "kernel", readable_name(symbol)),
                 ",\"grid\":[%u,%u,%u],\"block\":[%u,%u,%u]}", grid[0], grid[1], grid[2], block[0],
                 block[1], block[2]);
  rn_trace_file_end_event();
}

void rn_trace_copy(const rn_device_span *span, const char *name, uint64_t bytes) {
  RN_LOCKED(&rn_trace_lock);
  rn_text_printf(begin_on_device(span, "copy", name), ",\"bytes\":%" PRIu64 "}", bytes);
  rn_trace_file_end_event();
}

void rn_trace_graph(const rn_device_span *span) {
  RN_LOCKED(&rn_trace_lock);
  rn_text_append(begin_on_device(span, "graph", "graph"), "}", 1);
  rn_trace_file_end_event();
}

void rn_trace_name_stream(rn_trace_stream stream, const char *label) {
  RN_LOCKED(&rn_trace_lock);
  track *own = track_of(stream);
  own->named_rows = RN_MAX(own->named_rows, 1);
  name_stream_row(stream, own->first_row, label);
}

void rn_trace_host_span(const rn_host_span *span) {
  uint64_t ns = rn_now_ns() - span->start_ns;
  RN_LOCKED(&rn_trace_lock);
  rn_text *event = begin('X', span->category, span->name, thread_row(), span->start_ns);
  rn_text_printf(event, ",\"dur\":" MICROSECONDS, IN_MICROSECONDS(ns));
  if (span->subject)
    end_with_argument(event, "of", span->subject);
  else
    rn_trace_file_end_event();
}

static void add_instant(char phase, const char *category, const char *name) {
  RN_LOCKED(&rn_trace_lock);
  begin(phase, category, name, thread_row(), rn_now_ns());
  rn_trace_file_end_event();
}

static _Thread_local size_t open_ranges;

void rn_trace_push(const char *name) {
  open_ranges++;
  add_instant('B', "range", name);
}

void rn_trace_pop(void) {
  if (!open_ranges) return;
  open_ranges--;
  add_instant('E', "range", "");
}

void rn_trace_mark(const char *name) {
  add_instant('i', "mark", name);
}

void rn_trace_pool_size(const char *device, const char *kind, const void *pool, uint64_t bytes) {
  char name[64];
  rn_format(name, sizeof name, "%s %s pool", device, kind);
  RN_LOCKED(&rn_trace_lock);
  rn_text_printf(begin('C', "pool", name, 0, rn_now_ns()),
                 ",\"id\":\"%" PRIxPTR "\",\"args\":{\"bytes\":%" PRIu64 "}", (uintptr_t)pool,
                 bytes);
  rn_trace_file_end_event();
}

void rn_trace_note(const char *format, ...) {
  char note[sizeof problem];
  va_list arguments;
  va_start(arguments, format);
  rn_vformat(note, sizeof note, format, arguments);
  va_end(arguments);
  add_instant('i', "note", note);
}

void rn_trace_set_collector(void (*collect)(void)) {
  collector = collect;
}

void rn_trace_flush(void) {
  void (*collect)(void) = collector;
  if (collect) collect();
  RN_LOCKED(&rn_trace_lock);
  rn_trace_file_flush();
}
