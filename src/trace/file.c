#include "trace/file.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_system.h"
#include "base/host.h"

#define BUFFER_BYTES (256 * RN_KIB)
#define MOST_SIBLINGS 1000

static const char opening[] = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[";
static const char closing[] = "\n]}\n";

rn_mutex rn_trace_lock = RN_MUTEX_INIT;

static struct {
  int file; /* -1 once nothing more can be written */
  bool is_regular, has_events, is_finishing;
  int64_t end; /* of the last event in a regular file */
  uint64_t flushed_ns;
  rn_text buffer;
} out = {.file = -1};

static bool write_all(const char *data, size_t size) {
  while (size > 0) {
    ssize_t written = write(out.file, data, (unsigned)size);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    data += written;
    size -= (size_t)written;
  }
  return true;
}

/* Leaves `out.file` negative, and succeeds, if another process is writing its trace there. */
static rein_status claim(const char *path) {
  rn_file_info about;
  int file = rn_file_open(path, RN_OPEN_WRITE | RN_OPEN_CREATE, 0666);
  if (file < 0) return rn_fail_file("write", path);
  out.is_regular = rn_file_describe_open(file, &about) && about.is_regular;
  if (out.is_regular && !rn_file_try_lock(file) && errno == EWOULDBLOCK) {
    close(file);
    return REIN_OK;
  }
  out.file = file;
  return !out.is_regular || ftruncate(file, 0) == 0 ? REIN_OK : rn_fail_file("write", path);
}

/* A process can hold two copies of rein, and process numbers come round again. */
static rein_status claim_own_name(const char *start, const char *separator) {
  char path[PATH_MAX];
  for (int count = 0; out.file < 0 && count < MOST_SIBLINGS; count++) {
    rn_format(path, sizeof path, "%s%s%u%s%.0d.json", start, separator, rn_process_id(),
              count ? "-" : "", count);
    if (!rn_file_exists(path)) REIN_TRY(claim(path));
  }
  return out.file >= 0 ? REIN_OK
                       : RN_FAIL(REIN_ERROR_OPERATING_SYSTEM, "\"%s\" exists already", path);
}

static bool write_buffer(void) {
  size_t size = out.buffer.size;
  if (out.is_regular || out.is_finishing) rn_text_append(&out.buffer, closing, sizeof closing - 1);
  bool written = !out.buffer.failed &&
                 (!out.is_regular || lseek(out.file, out.end, SEEK_SET) >= 0) &&
                 write_all(out.buffer.data, out.buffer.size);
  if (written) out.end += (int64_t)size;
  out.buffer.size = 0;
  out.flushed_ns = rn_now_ns();
  return written;
}

rein_status rn_trace_file_open(const char *path) {
  rn_file_info about;
  bool is_folder = rn_file_describe(path, &about) && about.is_folder;
  if (!is_folder) REIN_TRY(claim(path));
  REIN_TRY(claim_own_name(path, is_folder ? "/rein-" : "."));
  rn_text_append(&out.buffer, opening, sizeof opening - 1);
  return write_buffer() ? REIN_OK : rn_fail_file("write", path);
}

/* A full disk ends the trace at the last write that fitted, which left room for the closing. */
void rn_trace_file_flush(void) {
  if (out.file < 0) {
    out.buffer.size = 0;
    return;
  }
  bool written = write_buffer();
  if (written && (out.is_regular || !out.is_finishing)) return;
  if (out.is_regular && ftruncate(out.file, out.end) == 0 && lseek(out.file, 0, SEEK_END) >= 0)
    write_all(closing, sizeof closing - 1);
  close(out.file);
  out.file = -1;
}

rn_text *rn_trace_file_begin_event(void) {
  rn_text_append(&out.buffer, out.has_events ? ",\n{" : "\n{", out.has_events ? 3 : 2);
  out.has_events = true;
  return &out.buffer;
}

void rn_trace_file_end_event(void) {
  rn_text_append(&out.buffer, "}", 1);
  if (out.buffer.size >= BUFFER_BYTES || out.is_finishing ||
      rn_now_ns() - out.flushed_ns >= RN_TRACE_FLUSH_PERIOD_NS)
    rn_trace_file_flush();
}

void rn_trace_file_finish(void) {
  out.is_finishing = true;
  rn_trace_file_flush();
}
