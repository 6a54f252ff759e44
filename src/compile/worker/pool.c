#include "compile/worker/pool.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/environment.h"
#include "base/log.h"
#include "base/process.h"
#include "base/thread.h"
#include "compile/source/nvrtc.h"
#include "compile/worker/protocol.h"
#include "toolkit/helper.h"

/* A worker with CUB's headers peaks at 0.55 GiB, and its precompiled header takes 0.2 GiB more. */
#define BYTES_FOR_EACH_WORKER RN_GIB
#define MOST_WORKERS 256
#define KEYS_REMEMBERED 32

typedef struct held_pch {
  rn_key key;
  bool is_usable; /* if not, making it failed and would fail again */
} held_pch;

typedef struct worker {
  struct worker *next;
  rn_program program; /* closed until it is first needed */
  rn_key nvrtc;
  held_pch slots[RN_PCH_SLOTS];
  uint32_t last_slot;
} worker;

static struct {
  rn_mutex lock;
  rn_condition freed;
  worker *idle; /* the one used last comes first */
  size_t busy_count;

  rn_key recent[KEYS_REMEMBERED]; /* of the headers that recent jobs had */
  size_t recent_count;
  bool last_guess_failed;  /* a header was made at first sight, and none has been used since */
  atomic_bool pch_crashes; /* a job died with one and then worked without, as on a full disk */
} pool = {.lock = RN_MUTEX_INIT, .freed = RN_CONDITION_INIT};

static size_t workers_that_fit;

static void count_workers_that_fit(void) {
  workers_that_fit =
      RN_MAX(RN_MIN(rn_cpu_allowance(), rn_memory_allowance() / BYTES_FOR_EACH_WORKER), 1);
}

static size_t most_workers(void) {
  static rn_once_flag once = RN_ONCE_INIT;
  const char *given = rn_env("REIN_COMPILE_WORKERS");
  char *end = NULL;
  size_t count = given ? strtoul(given, &end, 10) : 0;
  if (given && !*end && count <= MOST_WORKERS) return count;
  if (given)
    rn_log(REIN_LOG_WARNING, "ignoring REIN_COMPILE_WORKERS=%s; write a number from 0 to %d", given,
           MOST_WORKERS);
  rn_once(&once, count_workers_that_fit);
  return workers_that_fit;
}

/* The slot that holds that precompiled header, or RN_PCH_SLOTS if none does. */
static uint32_t slot_of(const worker *self, rn_key key) {
  uint32_t slot = 0;
  while (slot < RN_PCH_SLOTS && !rn_key_equal(self->slots[slot].key, key))
    slot++;
  return slot;
}

/* Waits for a free worker, and prefers one that has the precompiled header. NULL without memory. */
static worker *acquire_worker(const rn_pch_hint *hint, size_t most) {
  RN_LOCKED(&pool.lock);
  while (pool.busy_count >= most)
    rn_wait(&pool.freed, &pool.lock);
  worker **link = &pool.idle, *found;
  while (!rn_key_is_empty(hint->key) && *link && slot_of(*link, hint->key) == RN_PCH_SLOTS)
    link = &(*link)->next;
  if (!*link) link = &pool.idle;
  if ((found = *link))
    *link = found->next;
  else if ((found = rn_alloc(sizeof *found)))
    found->program = (rn_program)RN_PROGRAM_INIT;
  pool.busy_count += found != NULL;
  return found;
}

static void release_worker(worker **acquired) {
  if (!*acquired) return;
  RN_LOCKED(&pool.lock);
  worker **link = &pool.idle;
  while ((*acquired)->program.channel < 0 && *link)
    link = &(*link)->next;
  (*acquired)->next = *link;
  *link = *acquired;
  pool.busy_count--;
  rn_wake_all(&pool.freed);
}

static void stop(worker *self) {
  rn_program_close(&self->program);
  *self = (worker){.program = RN_PROGRAM_INIT};
}

/* Making a header costs a third more, and pays from its second use. It is made for headers that
 * have been seen before, and at first sight unless that was wasted last time, as it is when each
 * source has other macros. In a batch that gives each worker one source, there is no second use. */
static rn_pch_plan plan_pch(const worker *self, const rn_pch_hint *hint, size_t most) {
  if (rn_key_is_empty(hint->key) || pool.pch_crashes) return (rn_pch_plan){RN_PCH_NONE, 0, 0};
  RN_LOCKED(&pool.lock);
  uint32_t slot = slot_of(self, hint->key);
  if (slot < RN_PCH_SLOTS) {
    pool.last_guess_failed &= !self->slots[slot].is_usable;
    return (rn_pch_plan){self->slots[slot].is_usable ? RN_PCH_USE : RN_PCH_NONE, slot,
                         hint->prefix_size};
  }
  bool was_seen = false;
  for (size_t i = 0; i < KEYS_REMEMBERED; i++)
    was_seen |= rn_key_equal(pool.recent[i], hint->key);
  if (!was_seen) pool.recent[pool.recent_count++ % KEYS_REMEMBERED] = hint->key;
  bool makes = hint->may_make && (hint->batch_size == 1 || hint->batch_size > most) &&
               (was_seen || !pool.last_guess_failed);
  pool.last_guess_failed |= makes && !was_seen;
  return (rn_pch_plan){makes ? RN_PCH_MAKE : RN_PCH_NONE, (self->last_slot + 1) % RN_PCH_SLOTS,
                       hint->prefix_size};
}

/* A worker that has been idle may have ended meanwhile, which only shows now. */
static bool begins(worker *self, const rn_tool *nvrtc, const rn_request *request, rn_pch_plan pch) {
  if (rn_job_send(self->program.channel, nvrtc, request, pch) &&
      rn_answer_receive(self->program.channel, &(rn_product){0}).kind == RN_ANSWER_BEGUN)
    return true;
  stop(self);
  return false;
}

static bool starts(worker *self, const rn_tool *nvrtc) {
  RN_AT_EXIT(rn_error_discard) rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = rn_helper_start(&self->program);
  rn_error_undivert(&attempt);
  if (status != REIN_OK) rn_log(REIN_LOG_INFO, "%s", attempt.record.message);
  self->nvrtc = nvrtc->identity;
  return status == REIN_OK;
}

static rein_status fail_died(const rn_request *request, int signal_number) {
  rn_error_set(REIN_ERROR_COMPILER_CRASHED, "NVRTC died while compiling \"%s\"", request->name);
  if (signal_number) rn_error_append(", of signal %d", signal_number);
  rn_error_append(signal_number == SIGSEGV || signal_number == SIGABRT
                      ? "; that is a fault in NVRTC, so try another version, or the compiler nvcc"
                      : "; the machine may have run out of memory");
  return REIN_ERROR_COMPILER_CRASHED;
}

static rein_status finish(worker *self, const rn_request *request, rn_key key, rn_pch_plan pch,
                          rn_product *product) {
  if (pch.action != RN_PCH_NONE)
    rn_log(REIN_LOG_DEBUG, "\"%s\" %s a precompiled header", request->name,
           pch.action == RN_PCH_MAKE ? "makes" : "uses");
  rn_answer answer = rn_answer_receive(self->program.channel, product);
  if (pch.action != RN_PCH_NONE)
    self->slots[self->last_slot = pch.slot] = (held_pch){key, answer.holds_pch};
  if (answer.kind != RN_ANSWER_DONE || answer.is_last) stop(self);
  return answer.kind == RN_ANSWER_DONE ? answer.status : fail_died(request, answer.signal);
}

/* False if no worker can be started. */
static bool compile_in_worker(const rn_tool *nvrtc, const rn_request *request,
                              const rn_pch_hint *hint, rn_product *product, rein_status *status,
                              bool *had_pch) {
  size_t most = most_workers();
  RN_AT_EXIT(release_worker) worker *self = most ? acquire_worker(hint, most) : NULL;
  if (!self) return false;
  if (!rn_key_equal(self->nvrtc, nvrtc->identity) || !rn_program_is_open(&self->program))
    stop(self);
  for (bool is_new = false; !is_new;) {
    is_new = self->program.channel < 0;
    if (is_new && !starts(self, nvrtc)) return false;
    rn_pch_plan pch = plan_pch(self, hint, most);
    if (!begins(self, nvrtc, request, pch)) continue;
    *had_pch = pch.action != RN_PCH_NONE;
    *status = finish(self, request, hint->key, pch, product);
    return true;
  }
  rn_log(REIN_LOG_INFO, RN_HELPER_NAME " does not answer, so NVRTC runs in this process");
  return false;
}

static rein_status compile(const rn_tool *nvrtc, const rn_request *request, const rn_pch_hint *hint,
                           rn_product *product, bool *had_pch) {
  rein_status status;
  *had_pch = false;
  return compile_in_worker(nvrtc, request, hint, product, &status, had_pch)
             ? status
             : rn_nvrtc_compile(nvrtc, request, NULL, product);
}

rein_status rn_workers_compile(const rn_tool *nvrtc, const rn_request *request,
                               const rn_pch_hint *hint, rn_product *product) {
  bool had_pch;
  RN_AT_EXIT(rn_error_discard) rn_error_slot first;
  rn_error_divert(&first);
  rein_status status = compile(nvrtc, request, hint, product, &had_pch);
  rn_error_undivert(&first);
  if (status == REIN_OK) return REIN_OK;
  if (status != REIN_ERROR_COMPILER_CRASHED || !had_pch) return rn_error_adopt(&first);
  rn_product_free(product);
  status = compile(nvrtc, request, &(rn_pch_hint){0}, product, &had_pch);
  if (status != REIN_ERROR_COMPILER_CRASHED) pool.pch_crashes = true;
  return status;
}
