#include "compile/worker/program/serve.h"

#include <malloc.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/file_system.h"
#include "base/pages.h"
#include "base/program.h"
#include "compile/source/nvrtc.h"
#include "compile/worker/protocol.h"

#define IDLE_MS 60000
#define MOST_RESIDENT_BYTES RN_GIB
#define LEAST_FREE_BYTES RN_GIB

/* A precompiled header. Its file has no name, so it goes with the process however that ends. */
typedef struct slot {
  bool is_held;
  int file;
  rn_text log;
} slot;

static void empty(slot *self) {
  if (self->is_held) close(self->file);
  rn_text_free(&self->log);
  self->is_held = false;
}

/* Filling the disk would harm the host's other users of it. */
static bool has_room(const char *folder) {
  struct statvfs disk;
  return statvfs(folder, &disk) == 0 && disk.f_bavail * disk.f_frsize >= LEAST_FREE_BYTES;
}

/* NVRTC deletes the file that it is about to write, so that one does need a name. */
static rein_status compile_making(const rn_received_job *job, const char *scratch, slot *into,
                                  rn_pch *pch, rn_product *product) {
  empty(into);
  if (!rn_folder_make(scratch)) return rn_nvrtc_compile(&job->nvrtc, &job->request, NULL, product);
  rein_status status =
      rn_nvrtc_compile(&job->nvrtc, &job->request, has_room(scratch) ? pch : NULL, product);
  into->file = rn_file_open(pch->path, RN_OPEN_READ, 0);
  into->is_held = into->file >= 0;
  rn_scratch_remove(scratch);
  return status;
}

static rein_status compile(const rn_received_job *job, const char *scratch, slot *held,
                           rn_product *product) {
  char path[PATH_MAX];
  if (job->pch.action == RN_PCH_MAKE)
    rn_format(path, sizeof path, "%s/headers.pch", scratch);
  else
    rn_format(path, sizeof path, "/proc/self/fd/%d", held->file);
  rn_pch pch = {path, job->pch.action == RN_PCH_MAKE, job->pch.prefix_size, &held->log, false};
  if (pch.is_new || (job->pch.action == RN_PCH_USE && held->is_held)) {
    rein_status status = pch.is_new ? compile_making(job, scratch, held, &pch, product)
                                    : rn_nvrtc_compile(&job->nvrtc, &job->request, &pch, product);
    if (!pch.is_suspect) return status;
    empty(held);
    rn_product_free(product);
  }
  return rn_nvrtc_compile(&job->nvrtc, &job->request, NULL, product);
}

static uint64_t resident_bytes(void) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes numbers = {0};
  RN_DIVERTED(attempt);
  if (rn_file_read("/proc/self/statm", RN_KIB, &numbers) != REIN_OK) return 0;
  return strtoull(numbers.data + strcspn(numbers.data, " "), NULL, 10) * rn_page_size();
}

static bool is_too_large(void) {
  if (resident_bytes() > MOST_RESIDENT_BYTES) malloc_trim(0);
  return resident_bytes() > MOST_RESIDENT_BYTES;
}

/* The worker must not keep a folder in use once the job is done. */
static bool serve_one(int channel, const char *scratch, slot slots[RN_PCH_SLOTS]) {
  RN_AT_EXIT(rn_received_job_free) rn_received_job job = {0};
  RN_AT_EXIT(rn_product_free) rn_product product = {0};
  if (!rn_job_receive(channel, &job) || chdir(job.folder) != 0 ||
      !rn_answer_send(channel, (rn_answer){.kind = RN_ANSWER_BEGUN}, NULL))
    return false;
  slot *held = &slots[job.pch.slot];
  rn_answer answer = {.kind = RN_ANSWER_DONE, .status = compile(&job, scratch, held, &product)};
  answer.holds_pch = held->is_held;
  answer.is_last = chdir("/") != 0 || is_too_large();
  return rn_answer_send(channel, answer, &product) && !answer.is_last;
}

/* Asking the system for memory in fewer, larger steps wins back what starting this process costs.
 */
static void tune_malloc(void) {
  mallopt(M_TOP_PAD, 8 * RN_MIB);
  mallopt(M_MMAP_THRESHOLD, 32 * RN_MIB);
  mallopt(M_TRIM_THRESHOLD, 64 * RN_MIB);
}

void rn_worker_serve(int channel, const char *scratch) {
  static slot slots[RN_PCH_SLOTS];
  tune_malloc();
  while (poll(&(struct pollfd){channel, POLLIN, 0}, 1, IDLE_MS) > 0 &&
         serve_one(channel, scratch, slots)) {
  }
}
