#include "cpu/sanitize/work.h"

#include "base/alloc.h"
#include "cpu/execute/barriers.h"
#include "cpu/sanitize/shadow.h"

#define REMEMBERED_WORK 1024
#define SPANS ((uint64_t)1 << (63 - RN_SPAN_SHIFT))

_Atomic rn_actor *rn_span_actors;
static _Atomic uint64_t next_span = 1;

static rn_mutex lock = RN_MUTEX_INIT; /* guards the rest, and each work's references */
static rn_work *recent[REMEMBERED_WORK];
static uint64_t oldest, next; /* those between may not have been waited for by the host */
static size_t running;

static void release(rn_work *work) {
  if (!work || --work->references) return;
  rn_pointer_map_free(&work->sites);
  rn_free(work);
}

static bool is_known(const rn_clock *clock, const rn_work *work) {
  return rn_clock_time(clock, work->position.lane) >= work->position.step;
}

static bool follows(const rn_work *work, const rn_work *other) {
  return !work->position.lane || work->position.lane == other->position.lane ||
         is_known(work->position.after, other);
}

static void find_floors(rn_work *work) {
  while (oldest < next && is_known(work->position.settled, recent[oldest % REMEMBERED_WORK]))
    oldest++;
  uint64_t unordered = oldest;
  while (unordered < next && follows(work, recent[unordered % REMEMBERED_WORK]))
    unordered++;
  work->floor = unordered < next ? recent[unordered % REMEMBERED_WORK]->start : work->start;
  work->dead = oldest < next ? recent[oldest % REMEMBERED_WORK]->start : work->start;
}

/* A call may lead to anything. */
static bool communicates(const rn_cpu_launch *launch) {
  const rn_kernel *kernel = RN_CONTAINER(launch->kernel, const rn_kernel, described);
  const rn_ir_function *function = kernel->function;
  for (const rn_reference *named = function->references; named; named = named->next)
    if (kernel->program->entities[named->id].function) return true;
  for (const rn_op *op = function->ops; op < function->ops + function->op_count; op++)
    if (op->ordering.order >= RN_ORDER_ACQUIRE ||
        (op->run == rn_op_barrier && op->mode & RN_BARRIER_COUNTED))
      return true;
  return false;
}

static void remember(rn_work *work) {
  if (!running++ && next_span > SPANS / 2) {
    rn_clear_shadow(0, RN_SHADOWED_BYTES);
    next_span = 1;
    oldest = next;
  }
  work->number = next % (1U << RN_WORK_NUMBER_BITS);
  work->start = RN_MIN(next_span, SPANS - 1) << RN_SPAN_SHIFT;
  if (next - oldest == REMEMBERED_WORK) oldest++;
  find_floors(work);
  release(recent[next % REMEMBERED_WORK]);
  recent[next++ % REMEMBERED_WORK] = work;
}

rn_work *rn_begin_work(const rn_cpu_position *position, const rn_cpu_launch *launch,
                       const char *name) {
  rn_work *work = rn_alloc(sizeof *work);
  if (!work) return NULL;
  *work = (rn_work){.references = 2, .name = name, .lock = RN_MUTEX_INIT};
  if (position) work->position = *position;
  if (launch) work->launch = *launch;
  work->communicates = launch && communicates(launch);
  RN_LOCKED(&lock);
  if (!rn_span_actors) rn_span_actors = rn_alloc_array(RN_REMEMBERED_SPANS, sizeof(rn_actor));
  if (!rn_span_actors) {
    rn_free(work);
    return NULL;
  }
  remember(work);
  return work;
}

void rn_end_work(rn_work *work) {
  rn_clock_clear(&work->at_grid_barrier[0]);
  rn_clock_clear(&work->at_grid_barrier[1]);
  RN_LOCKED(&lock);
  running--;
  release(work);
}

void rn_forget_kernels(const rn_cpu_program *program) {
  RN_LOCKED(&lock);
  for (size_t i = 0; i < RN_MIN(next, REMEMBERED_WORK); i++) {
    const rn_cpu_kernel **kernel = &recent[i]->launch.kernel;
    if (*kernel && RN_CONTAINER(*kernel, const rn_kernel, described)->program == program)
      *kernel = NULL;
  }
}

rn_stamp rn_take_span(rn_actor actor) {
  uint64_t span = atomic_fetch_add_explicit(&next_span, 1, memory_order_relaxed);
  if (span >= SPANS) return 0;
  atomic_store_explicit(&rn_span_actors[span % RN_REMEMBERED_SPANS], actor, memory_order_relaxed);
  return span << RN_SPAN_SHIFT;
}

bool rn_span_is_forgotten(rn_stamp stamp) {
  return next_span - (stamp >> RN_SPAN_SHIFT) >= RN_REMEMBERED_SPANS || next_span >= SPANS;
}

rn_stamp rn_site_bits(rn_work *work, const rn_op *op) {
  RN_LOCKED(&work->lock);
  rn_pointer_entry *entry = rn_pointer_map_add(&work->sites, (void *)op);
  if (entry && !entry->value && work->sites.count < RN_SITES)
    entry->value = (void *)(uintptr_t)work->sites.count;
  return entry ? (uintptr_t)entry->value << RN_SITE_SHIFT : 0;
}

static rn_work *find(uint32_t number) {
  rn_work *work = recent[number % REMEMBERED_WORK];
  return work && work->number == number ? work : NULL;
}

bool rn_work_follows(const rn_work *work, uint32_t other) {
  RN_LOCKED(&lock);
  const rn_work *found = find(other);
  return !found || !found->position.lane || follows(work, found);
}

static const rn_op *op_of(rn_work *work, rn_stamp stamp) {
  const uintptr_t site = stamp >> RN_SITE_SHIFT & (RN_SITES - 1);
  RN_LOCKED(&work->lock);
  RN_POINTER_MAP_EACH(entry, &work->sites) {
    if (site && (uintptr_t)entry->value == site) return (const rn_op *)entry->key;
  }
  return NULL;
}

static rn_deed deed_of(rn_work *work, rn_stamp stamp) {
  const char *action = rn_action_of(!(stamp & RN_STAMP_WRITES) ? RN_READS
                                    : stamp & RN_STAMP_ATOMIC  ? RN_READS | RN_WRITES | RN_ATOMIC
                                                               : RN_WRITES);
  if (!work || !work->launch.kernel)
    return (rn_deed){.action = action, .work = work ? work->name : "earlier work"};
  return rn_thread_deed(&work->launch, (uint32_t)rn_stamp_actor(stamp), rn_stamp_thread(stamp),
                        op_of(work, stamp), action, 0);
}

/* The lock keeps the other kernel loaded. */
rein_status rn_report_race(const rn_work *work, rn_finding *finding, rn_stamp other,
                           rn_block *block, rn_cpu_fault *fault) {
  RN_LOCKED(&lock);
  const uint32_t number = (uint32_t)(rn_stamp_actor(other) >> 32);
  rn_work *earlier = number == work->number ? (rn_work *)work : find(number);
  finding->problem = "race";
  finding->other = deed_of(earlier, other);
  if (earlier != work) {
    finding->check = RN_CHECK_STREAM_RACES;
    finding->deed.stream = work->position.stream;
    finding->other.stream = earlier ? earlier->position.stream : 0;
    bool in_graph = finding->deed.stream == finding->other.stream;
    finding->reason = in_graph ? "in another branch of the graph" : "with no event or wait between";
    finding->remedy = in_graph ? "Make one node depend on the other."
                               : "Record an event after one and have the other's stream wait for "
                                 "it, or put both in one stream.";
  }
  if (!block) return rn_report(finding, fault);
  return rn_report_in_block(block, finding) ? REIN_OK : REIN_ERROR_LAUNCH_FAILED;
}
