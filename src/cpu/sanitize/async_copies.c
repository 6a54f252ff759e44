#include "cpu/sanitize/async_copies.h"

#include "base/alloc.h"
#include "cpu/execute/access.h"
#include "cpu/sanitize/findings.h"

#define WORD 4 /* every copy is made of these, and aligned to them */

typedef struct copy {
  const rn_op *op;
  char *host;
  uint32_t address, size;
  uint32_t group;    /* how many its thread had committed before it */
  uint32_t mbarrier; /* as tag_of() gives it, once one is to hear of the copy; or 0 */
} copy;

typedef struct queue {
  copy *copies;
  size_t count, capacity;
  uint32_t commits;
} queue;

typedef struct copy_check {
  rn_block *block;
  size_t in_flight;
  queue *queues;     /* by thread; NULL until the first copy */
  uint16_t *senders; /* for each word of shared memory, 1 + the thread whose copy is on its way */
  uint32_t settled;  /* the tag of an mbarrier that no copy has */
} copy_check;

static void *attach(const rn_observer *self, rn_block *block) {
  (void)self;
  copy_check *check = rn_alloc(sizeof *check);
  if (check) check->block = block;
  return check;
}

static void detach(void *state) {
  copy_check *check = state;
  for (uint32_t i = 0; check->queues && i < check->block->run->thread_count; i++)
    rn_free(check->queues[i].copies);
  rn_free(check->queues);
  rn_free(check->senders);
  rn_free(check);
}

static uint32_t tag_of(uint32_t mbarrier, bool phase) {
  return mbarrier | phase;
}

static uint16_t *sender_of(const copy_check *check, const char *host) {
  return &check->senders[(host - check->block->shared) / WORD];
}

static void mark(copy_check *check, const copy *c, uint32_t sender) {
  for (uint32_t at = 0; at < c->size; at += WORD)
    *sender_of(check, c->host + at) = (uint16_t)sender;
}

static bool start(copy_check *check, const rn_copy_event *event) {
  const rn_run *run = check->block->run;
  if (!check->queues) check->queues = rn_alloc_array(run->thread_count, sizeof *check->queues);
  if (!check->senders)
    check->senders = rn_alloc_array(rn_shared_bytes(run) / WORD + 1, sizeof *check->senders);
  if (!check->queues || !check->senders) return false;
  queue *q = &check->queues[event->thread];
  /* A thread that repeats a copy adds nothing, so no loop can make its queue grow for ever. */
  if (*sender_of(check, event->host) == event->thread + 1 &&
      *sender_of(check, event->host + event->size - 1) == event->thread + 1)
    return true;
  if (!RN_RESERVE(q->copies, q->capacity, q->count + 1)) return false;
  q->copies[q->count] = (copy){event->op, event->host, event->address, event->size, q->commits, 0};
  mark(check, &q->copies[q->count++], event->thread + 1);
  check->in_flight++;
  return true;
}

/* Shows the other checks that the copy may have written as late as this. */
static void write_again(copy_check *check, uint32_t thread, const copy *c) {
  if (!*sender_of(check, c->host) || check->block->faulted) return;
  rn_resolve(check->block, c->op, thread,
             (rn_memory_access){RN_SPACE_SHARED, RN_WRITES, c->address, c->size, c->size, c->host});
}

/* Ends the thread's copies that have this mbarrier, or with none, those of all but the last groups.
 */
static void complete(copy_check *check, uint32_t thread, uint32_t mbarrier, uint32_t groups_left) {
  queue *q = &check->queues[thread];
  size_t kept = 0;
  for (size_t i = 0; i < q->count; i++) {
    const copy *c = &q->copies[i];
    if (mbarrier ? c->mbarrier != mbarrier : q->commits - c->group <= groups_left) {
      q->copies[kept++] = *c;
      continue;
    }
    if (!c->mbarrier) write_again(check, thread, c);
    mark(check, c, 0);
    check->in_flight--;
  }
  q->count = kept;
}

/* Their writes come before the arrival, which is what orders them for the threads that wait. */
static void hand_to_mbarrier(copy_check *check, uint32_t thread, uint32_t tag) {
  queue *q = &check->queues[thread];
  for (size_t i = 0; i < q->count; i++) {
    if (q->copies[i].mbarrier) continue;
    write_again(check, thread, &q->copies[i]);
    q->copies[i].mbarrier = tag;
    check->settled = 0;
  }
}

static void async_copy(void *state, const rn_copy_event *event) {
  copy_check *check = state;
  if (event->kind == RN_COPY_START && !start(check, event))
    rn_fault_memory(check->block, event->op);
  if (!check->in_flight) return;
  if (event->kind == RN_COPY_COMMIT) check->queues[event->thread].commits++;
  if (event->kind == RN_COPY_WAIT) complete(check, event->thread, 0, event->size);
  if (event->kind == RN_COPY_ARRIVE)
    hand_to_mbarrier(check, event->thread, tag_of(event->address, event->phase));
}

static void synchronize(void *state, const rn_sync_event *event) {
  copy_check *check = state;
  if (!check->in_flight) return;
  const rn_run *run = check->block->run;
  if (event->kind == RN_SYNC_BLOCK_START) {
    for (uint32_t thread = 0; thread < run->thread_count; thread++)
      check->queues[thread].count = 0;
    memset(check->senders, 0, (rn_shared_bytes(run) / WORD + 1) * sizeof *check->senders);
    check->in_flight = 0;
  }
  const uint32_t tag = tag_of(event->object, event->phase);
  if (event->kind != RN_SYNC_MBARRIER_WAIT || tag == check->settled) return;
  for (uint32_t thread = 0; thread < run->thread_count; thread++)
    complete(check, thread, tag, 0);
  check->settled = tag;
}

static const char *remedy_for(const queue *q, const copy *c) {
  if (c->mbarrier) return "Wait on the mbarrier that the copy arrives at first.";
  if (c->group == q->commits) return "Commit the copy's group and wait for it first.";
  return "Wait for the copy's group first, and put a barrier after the wait for other threads.";
}

static void report(copy_check *check, const rn_access_event *event, const char *host) {
  rn_block *block = check->block;
  const uint32_t sender = *sender_of(check, host) - 1U;
  const queue *q = &check->queues[sender];
  for (const copy *c = q->copies; c < q->copies + q->count; c++) {
    if (host < c->host || host >= c->host + c->size) continue;
    rn_finding finding = rn_finding_at(block, event, RN_CHECK_ASYNC_COPIES);
    finding.problem = "conflict";
    finding.reason = "as the copy has not been waited for";
    finding.remedy = remedy_for(q, c);
    finding.other =
        rn_thread_deed(block->run->launch, block->index, sender, c->op, "cp.async", c->size);
    rn_report_in_block(block, &finding);
    return;
  }
}

/* Writing what the copy brings does no harm. */
static void before_access(void *state, const rn_access_event *event) {
  copy_check *check = state;
  if (!check->in_flight || event->space != RN_SPACE_SHARED) return;
  const rn_memory_access *access = &event->access;
  if (access->kind == RN_WRITES && access->data &&
      memcmp(access->data, event->host, access->size) == 0)
    return;
  for (const char *host = event->host; host < event->host + access->size; host += WORD) {
    if (!*sender_of(check, host)) continue;
    report(check, event, host);
    return;
  }
}

static void before_batch(void *state, const rn_batch_event *batch) {
  copy_check *check = state;
  if (!check->in_flight || batch->space != RN_SPACE_SHARED) return;
  uint16_t any = 0;
  for (const uint16_t *sender = sender_of(check, (const char *)batch->low),
                      *last = sender_of(check, (const char *)batch->high - 1);
       sender <= last; sender++)
    any |= *sender;
  if (!any) return;
  RN_EACH_THREAD (thread, batch->threads) {
    char data[RN_MAX_ACCESS_BYTES];
    const rn_access_event event = rn_access_in_batch(check->block, batch, thread, data);
    if (!check->block->faulted) before_access(check, &event);
  }
}

const rn_observer rn_async_copy_check = {
    .attach = attach,
    .detach = detach,
    .before_access = before_access,
    .before_batch = before_batch,
    .synchronize = synchronize,
    .async_copy = async_copy,
};
