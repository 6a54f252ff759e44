#include "cpu/driver/queue.h"

#include "base/process.h"
#include "cpu/driver/device.h"
#include "cpu/driver/precedence.h"
#include "cpu/memory/address_space.h"

#define MOST_SLEEPING_WORKERS 16
#define NO_WORK UINT64_MAX

/* A GPU's stream holds about a thousand launches. This one holds more, so that no program that
 * runs there can block here for good behind a host function of its own. */
#define QUEUE_LENGTH 4096

static void destroy_fence(rn_sw_object *object) {
  rn_clock_clear(&((rn_sw_fence *)object)->done);
}

const rn_sw_class rn_sw_fence_class = {.name = "fence", .destroy = destroy_fence};

static uint64_t next_number;
static rn_condition progress = RN_CONDITION_INIT;

/* A reference to the stream that this thread's current call has filled, or NULL. */
static _Thread_local rn_sw_stream *filled;

/* A stream is blocked while its first work waits for other work, and then ready until a worker
 * takes it. */
static rn_link blocked = {&blocked, &blocked}, ready = {&ready, &ready};
static size_t ready_count;

static struct {
  size_t count;
  size_t searching; /* awake, and about to look at `ready` */
  size_t sleeping, wake_ups;
  rn_condition woken;
} workers = {.woken = RN_CONDITION_INIT};

/* Work that belongs to no context goes here, where no reset or fault can cancel it. */
static rn_sw_context detached_context = {
    .object.references = 1,
    .work = {&detached_context.work, &detached_context.work},
};
static rn_sw_stream detached_stream = {
    .object.references = 1,
    .context = &detached_context,
    .flags = RN_CU_STREAM_NON_BLOCKING,
    .work = {&detached_stream.work, &detached_stream.work},
    .scheduled = {&detached_stream.scheduled, &detached_stream.scheduled},
};

static rn_sw_work *first_work(const rn_sw_stream *stream) {
  return RN_LIST_FIRST(rn_sw_work, &stream->work, in_stream);
}

static uint64_t number_of(const rn_sw_work *work) {
  return work ? work->number : NO_WORK;
}

static bool is_blocking(const rn_sw_stream *stream) {
  return !(stream->flags & RN_CU_STREAM_NON_BLOCKING);
}

/* The oldest unfinished work that the stream's newer work has to follow. */
static uint64_t oldest_dependency(const rn_sw_stream *stream) {
  const rn_sw_context *context = stream->context;
  if (rn_list_empty(&context->work)) return NO_WORK;
  if (stream == context->barrier)
    return number_of(RN_LIST_FIRST(rn_sw_work, &context->work, in_context));
  if (stream == context->legacy)
    return number_of(RN_LIST_FIRST(rn_sw_work, &context->blocking_work, in_blocking));
  uint64_t own = number_of(first_work(stream));
  uint64_t legacy = is_blocking(stream) ? number_of(first_work(context->legacy)) : NO_WORK;
  return RN_MIN(own, legacy);
}

bool rn_sw_stream_idle(const rn_sw_stream *stream) {
  return oldest_dependency(stream) == NO_WORK;
}

static bool may_start(const rn_sw_work *work) {
  if (work->after && !work->after->passed && !work->stream->context->failure) return false;
  return oldest_dependency(work->stream) >= work->number;
}

static bool needs_thread(const rn_sw_command *command) {
  return command->type->run != NULL;
}

void rn_sw_fence_pass(rn_sw_fence *fence) {
  if (!fence->passed) fence->time_ns = rn_now_ns();
  fence->passed = true;
}

static void finish(rn_sw_work *work) {
  rn_sw_stream *stream = work->stream;
  if (work->command.type->finish) work->command.type->finish(&work->command);
  rn_sw_note_finished(work);
  if (work->signal) rn_sw_fence_pass(work->signal);
  rn_list_remove(&work->in_stream);
  stream->work_count--;
  rn_list_remove(&work->in_context);
  rn_list_remove(&work->in_blocking);
  if (first_work(stream)) rn_list_append(&blocked, &stream->scheduled);
  rn_sw_release(work->after);
  rn_sw_release(work->signal);
  rn_sw_release(work->retained);
  rn_sw_release(stream);
  rn_free(work->command.data);
  rn_free(work);
}

static void run(rn_sw_work *work) {
  rn_sw_context *context = work->stream->context;
  if (context->failure && !work->command.type->runs_after_fault) return;
  rn_sw_run state = {.cancelled = &context->cancelled,
                     .earlier_failure = context->failure,
                     .queued_in = work->queued_in,
                     .stream = {{REIN_CPU, context->device}, work->stream->serial},
                     .position = rn_sw_note_started(work),
                     .context = {.device = context->device,
                                 .cache_preference = context->cache_preference,
                                 .device_attribute = rn_sw_cuDeviceGetAttribute,
                                 .resident_blocks = rn_sw_resident_blocks}};
  memcpy(state.context.limits, context->limits, sizeof context->limits);
  rn_unlock(&rn_sw_mutex);
  rein_status status = rn_sw_run_command(&work->command, &state);
  rn_lock(&rn_sw_mutex);
  if (status != REIN_OK) rn_sw_context_fail(context, status, &state.fault);
}

/* False if enough workers are asleep already, in which case this one ends. */
static bool sleep_until_needed(void) {
  if (workers.sleeping >= MOST_SLEEPING_WORKERS) return false;
  workers.sleeping++;
  while (!workers.wake_ups)
    rn_wait(&workers.woken, &rn_sw_mutex);
  workers.wake_ups--;
  return true;
}

/* The snapshot outlives the work, since what finishes after it may read variables too. */
static void take_turn(rn_sw_work *work) {
  rn_env_snapshot *environment = work->environment;
  rn_thread_env = environment;
  run(work);
  workers.searching++;
  finish(work);
  rn_sw_advance();
  rn_thread_env = NULL;
  rn_free(environment);
}

static void work_on_ready_streams(void *unused) {
  (void)unused;
  RN_LOCKED(&rn_sw_mutex);
  for (;;) {
    workers.searching--;
    rn_sw_stream *stream = RN_LIST_FIRST(rn_sw_stream, &ready, scheduled);
    if (!stream) {
      if (sleep_until_needed()) continue;
      break;
    }
    rn_list_remove(&stream->scheduled);
    ready_count--;
    take_turn(first_work(stream));
  }
  workers.count--;
}

/* Wakes a sleeping worker, or else starts one. */
static bool wake_worker(void) {
  if (workers.sleeping) {
    workers.sleeping--;
    workers.wake_ups++;
    rn_wake_one(&workers.woken);
  } else if (rn_thread_start(NULL, work_on_ready_streams, NULL)) {
    workers.count++;
  } else {
    return false;
  }
  workers.searching++;
  return true;
}

rein_status rn_sw_ensure_worker(void) {
  if (workers.count || wake_worker()) return REIN_OK;
  return RN_SW_FAIL(REIN_ERROR_OUT_OF_MEMORY, "the host is out of memory, or of threads");
}

/* `ready` is sorted by priority, which matters only when the system refuses more threads. */
static void make_ready(rn_sw_stream *stream) {
  rn_link *position = &ready;
  while (position->previous != &ready &&
         RN_CONTAINER(position->previous, rn_sw_stream, scheduled)->priority > stream->priority)
    position = position->previous;
  rn_list_append(position, &stream->scheduled);
  ready_count++;
}

/* True if it finished some work, which may let other streams go on. */
static bool start_first_work(rn_sw_stream *stream) {
  rn_sw_work *work = first_work(stream);
  if (!may_start(work)) return false;
  rn_list_remove(&stream->scheduled);
  if (!needs_thread(&work->command)) {
    finish(work);
    return true;
  }
  work->started = true;
  if (!work->run_by_caller) make_ready(stream);
  return false;
}

static void wake_enough_workers(void) {
  while (workers.searching < ready_count && wake_worker()) {
  }
}

void rn_sw_advance(void) {
  for (bool again = true; again;) {
    again = false;
    RN_LIST_EACH (rn_sw_stream, stream, &blocked, scheduled) {
      again |= start_first_work(stream);
    }
  }
  wake_enough_workers();
  rn_wake_all(&progress);
}

void rn_sw_await_progress(void) {
  rn_wait(&progress, &rn_sw_mutex);
}

static void append(rn_sw_stream *stream, rn_sw_work *work) {
  bool first = !first_work(stream);
  work->stream = rn_sw_retain(stream);
  work->number = next_number++;
  work->queued_in = rn_cpu_memory_generation();
  rn_sw_note_queued(work);
  rn_list_append(&stream->work, &work->in_stream);
  stream->work_count++;
  rn_list_append(&stream->context->work, &work->in_context);
  rn_list_init(&work->in_blocking);
  if (is_blocking(stream)) rn_list_append(&stream->context->blocking_work, &work->in_blocking);
  if (!first) return;
  /* Nothing can be waiting for work this new, so no other stream needs a look. */
  rn_list_append(&blocked, &stream->scheduled);
  start_first_work(stream);
  wake_enough_workers();
}

void rn_sw_enqueue_detached(rn_sw_work *work) {
  work->environment = rn_env_take_snapshot();
  append(&detached_stream, work);
}

/* This comes last in a call, where no pointer has to outlive letting go of the lock. */
static void await_room(void) {
  while (filled->work_count >= QUEUE_LENGTH)
    rn_sw_await_progress();
  rn_sw_release(filled);
  filled = NULL;
}

static rein_status prepare_for_worker(rn_env_snapshot **environment) {
  REIN_TRY(rn_sw_ensure_worker());
  *environment = rn_env_take_snapshot();
  return *environment ? REIN_OK : rn_sw_fail_memory();
}

rein_status rn_sw_enqueue(rn_sw_stream *stream, const rn_sw_work *work) {
  rn_env_snapshot *environment = NULL;
  rein_status status = needs_thread(&work->command) ? prepare_for_worker(&environment) : REIN_OK;
  rn_sw_work *queued = status == REIN_OK ? rn_alloc(sizeof *queued) : NULL;
  if (!queued) {
    rn_free(environment);
    rn_free(work->command.data);
    return status != REIN_OK ? status : rn_sw_fail_memory();
  }
  *queued = *work;
  queued->environment = environment;
  rn_sw_retain(work->after);
  rn_sw_retain(work->signal);
  rn_sw_retain(work->retained);
  if (stream->work_count >= QUEUE_LENGTH && !filled) {
    filled = rn_sw_retain(stream);
    rn_sw_at_end_of_call = await_room;
  }
  append(stream, queued);
  return REIN_OK;
}

static rein_status status_and_release(rn_sw_stream *stream) {
  rein_status status = rn_sw_context_status(stream->context);
  rn_sw_release(stream);
  return status;
}

rein_status rn_sw_run_on_caller(rn_sw_stream *stream, const rn_sw_command *command) {
  rn_sw_work *work = rn_alloc(sizeof *work);
  if (!work) return rn_sw_fail_memory();
  *work = (rn_sw_work){.command = *command, .run_by_caller = true};
  append(rn_sw_retain(stream), work);
  while (!work->started)
    rn_sw_await_progress();
  run(work);
  finish(work);
  rn_sw_advance();
  return status_and_release(stream);
}

rein_status rn_sw_stream_wait(rn_sw_stream *stream) {
  rn_sw_retain(stream);
  for (uint64_t now = next_number; oldest_dependency(stream) < now;)
    rn_sw_await_progress();
  rn_sw_host_follows_stream(stream);
  return status_and_release(stream);
}
