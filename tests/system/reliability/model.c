#include "system/reliability/model.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/suite.h"

enum { THREADS = 8, STREAMS = 3, BUFFERS = 12, REPLAYS = 3, CELLS = BUFFERS + REPLAYS };

/* Reads a word `turns` times, to keep the device busy, and then adds to it. */
static const char ptx[] = TEST_PTX_HEADER
    ".visible .entry add(.param .u64 word, .param .u32 amount, .param .u32 turns) {\n"
    "  .reg .b64 %p; .reg .b32 %a, %n, %v; .reg .pred %more;\n"
    "  ld.param.u64 %p, [word]; ld.param.u32 %a, [amount]; ld.param.u32 %n, [turns];\n"
    "again:\n"
    "  setp.ne.u32 %more, %n, 0; sub.u32 %n, %n, 1;\n"
    "  @%more ld.volatile.global.u32 %v, [%p];\n"
    "  @%more bra again;\n"
    "  red.global.add.u32 [%p], %a; ret;\n"
    "}\n";

/* What one allocation should hold. */
typedef struct cell {
  unsigned holders; /* handles and executables */
  unsigned stream;  /* the one that used it last */
  uint32_t first, last;
  size_t size;
} cell;

typedef struct buffer_slot {
  rein_buffer handle;
  cell *cell;
} buffer_slot;

typedef struct replay {
  rein_executable handle;
  cell *cell;
  uint32_t amount;
} replay;

typedef struct actor {
  unsigned index;
  uint64_t random, step;
  uint64_t resets_ended_before, resets_begun_by; /* the moment that its context was retained */
  rein_context context;
  rein_stream streams[STREAMS];
  rein_event mark;
  rein_function add;
  cell cells[CELLS];
  buffer_slot buffers[BUFFERS];
  replay replays[REPLAYS];
  _Atomic uint64_t left_to_callback; /* a buffer's handle */
} actor;

/* A buffer on its way to another thread. */
typedef struct parcel {
  rein_buffer buffer;
  rein_event ready;
  cell contents;
} parcel;

_Atomic uint64_t model_replayed;
static model_plan plan;
static actor actors[THREADS];
static _Atomic uint64_t resets_begun, resets_ended;
static pthread_mutex_t mailbox_lock = PTHREAD_MUTEX_INITIALIZER;
static parcel mailbox;

/* Handles that every thread uses while any may be releasing them. */
static _Atomic uint64_t common_stream, common_buffer, common_add;

static uint32_t below(actor *self, uint64_t limit) {
  return (uint32_t)(test_random(&self->random) % limit);
}

static void require(const actor *self, bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "seed %llu, thread %u, step %llu: %s\nlast error %d: %s\n",
          (unsigned long long)plan.seed, self->index, (unsigned long long)self->step, what,
          rein_last_error()->status, rein_last_error()->message);
  abort();
}

static rein_status judge(const actor *self, rein_status status, rein_status wanted,
                         const char *call) {
  if (status == wanted) return REIN_OK;
  bool may_be_reset = resets_begun > self->resets_ended_before;
  require(self, may_be_reset && status == REIN_ERROR_CONTEXT_IS_DESTROYED, call);
  return status;
}

/* The call gives `wanted`, or else the context was reset, which ends the operation. */
#define EXPECT(wanted, call) REIN_TRY(judge(self, call, wanted, #call))
#define DO(call) EXPECT(REIN_OK, call)
#define RELEASE(kind, handle) require(self, rein_##kind##_release(handle) == REIN_OK, #handle)

static rein_status order(actor *self, rein_stream earlier, rein_stream later) {
  DO(rein_event_record(self->mark, earlier));
  DO(rein_stream_wait(later, self->mark));
  return REIN_OK;
}

static rein_status move_to(actor *self, cell *moved, unsigned stream) {
  unsigned from = moved->stream;
  moved->stream = stream;
  return from == stream ? REIN_OK : order(self, self->streams[from], self->streams[stream]);
}

/* Gives a stream whose later work follows all earlier work on the cell. */
static rein_status stream_for(actor *self, cell *used, rein_stream *stream) {
  unsigned index = below(self, 3) ? used->stream : below(self, STREAMS);
  *stream = self->streams[index];
  return move_to(self, used, index);
}

static void empty_slot(actor *self, buffer_slot *slot) {
  RELEASE(buffer, &slot->handle);
  if (slot->cell) slot->cell->holders--;
  slot->cell = NULL;
}

static void empty_replay(actor *self, replay *slot) {
  RELEASE(executable, &slot->handle);
  if (slot->cell) slot->cell->holders--;
  slot->cell = NULL;
}

/* The slot is empty, so there is a cell to spare. */
static cell *give_cell(actor *self, buffer_slot *slot, cell contents) {
  slot->cell = self->cells;
  while (slot->cell->holders)
    slot->cell++;
  *slot->cell = contents;
  slot->cell->holders = 1;
  return slot->cell;
}

static rein_status fill(actor *self, buffer_slot *slot, rein_stream stream) {
  uint32_t word = slot->cell->first = slot->cell->last = below(self, UINT32_MAX);
  DO(rein_fill(stream, slot->handle, 0, &word, sizeof word, slot->cell->size));
  return REIN_OK;
}

static rein_status create(actor *self, buffer_slot *slot) {
  empty_slot(self, slot);
  unsigned stream = below(self, STREAMS), rarity = below(self, 256);
  size_t size = 8 + 4 * (size_t)below(self, rarity < 248 ? 512 : 65536);
  rein_memory_kind kind = rarity % 8 == 1 ? REIN_MEMORY_PINNED
                          : rarity == 0   ? REIN_MEMORY_MANAGED
                                          : REIN_MEMORY_DEVICE;
  give_cell(self, slot, (cell){.stream = stream, .size = size});
  DO(rein_buffer_create(self->streams[stream], size, REIN_BUFFER(.kind = kind), &slot->handle));
  if (below(self, 2)) REIN_TRY(move_to(self, slot->cell, below(self, STREAMS)));
  return fill(self, slot, self->streams[slot->cell->stream]);
}

/* Declares a slot that holds a buffer, and a stream on which to use it. */
#define PICK(slot, stream)                                                                         \
  buffer_slot *slot = &self->buffers[below(self, BUFFERS)];                                        \
  rein_stream stream;                                                                              \
  if (!slot->cell) REIN_TRY(create(self, slot));                                                   \
  REIN_TRY(stream_for(self, slot->cell, &stream))

static rein_status replace_buffer(actor *self) {
  return create(self, &self->buffers[below(self, BUFFERS)]);
}

static rein_status launch_add(actor *self, rein_stream stream, rein_buffer word, uint32_t amount) {
  uint32_t turns = below(self, 8) ? 0 : 200;
  DO(rein_launch(stream, self->add, ONE_THREAD, REIN_ARGS(word, amount, turns)));
  return REIN_OK;
}

static rein_status launch(actor *self) {
  PICK(slot, stream);
  uint32_t amount = below(self, 1000);
  slot->cell->first += amount;
  return launch_add(self, stream, slot->handle, amount);
}

/* The same few operations each time, through a passing buffer, for a batched stream to replay. */
static rein_status run_step(actor *self, buffer_slot *slot, rein_stream stream) {
  DO(rein_stream_flush(stream));
  for (unsigned layers = 1 + 4 * below(self, 2); layers > 0; layers--) {
    REIN_SCOPED(rein_buffer, scratch);
    uint32_t amount = below(self, 1000);
    DO(rein_buffer_create(stream, 8, NULL, &scratch));
    DO(rein_fill(stream, scratch, 0, &amount, sizeof amount, 8));
    DO(rein_copy(stream, scratch, 0, slot->handle, 0, 4));
    REIN_TRY(launch_add(self, stream, scratch, amount));
    DO(rein_copy(stream, slot->handle, 0, scratch, 0, 4));
    slot->cell->first += amount;
  }
  return REIN_OK;
}

static rein_status run_familiar_steps(actor *self) {
  PICK(slot, stream);
  for (unsigned steps = 1 + below(self, 4); steps > 0; steps--)
    REIN_TRY(run_step(self, slot, stream));
  return REIN_OK;
}

static rein_status launch_by_address(actor *self) {
  PICK(slot, stream);
  uint64_t address;
  DO(rein_buffer_use(slot->handle, stream));
  DO(rein_buffer_raw(slot->handle, &address));
  DO(rein_launch(stream, self->add, ONE_THREAD, REIN_ARGS(rein_arg_address(address), 7, 200)));
  slot->cell->first += 7;
  if (below(self, 2)) empty_slot(self, slot);
  return REIN_OK;
}

static rein_status upload(actor *self) {
  PICK(slot, stream);
  uint32_t word = slot->cell->last = below(self, UINT32_MAX);
  DO(rein_upload(stream, slot->handle, slot->cell->size - 4, &word, 4));
  return REIN_OK;
}

static rein_status copy(actor *self) {
  PICK(to, stream);
  buffer_slot *from = &self->buffers[below(self, BUFFERS)];
  if (!from->cell) return fill(self, to, stream);
  REIN_TRY(move_to(self, from->cell, to->cell->stream));
  DO(rein_copy(stream, to->handle, to->cell->size - 4, from->handle, 0, 4));
  to->cell->last = from->cell->first;
  return REIN_OK;
}

static rein_status verify(actor *self) {
  PICK(slot, stream);
  bool surely_reset = resets_ended > self->resets_begun_by;
  bool at_end = below(self, 3) == 0;
  uint32_t word;
  DO(rein_download(stream, &word, slot->handle, at_end ? slot->cell->size - 4 : 0, 4));
  require(self, !surely_reset, "a buffer outlived a reset");
  require(self, word == (at_end ? slot->cell->last : slot->cell->first), "a word is wrong");
  return REIN_OK;
}

static rein_status share(actor *self) {
  buffer_slot *from = &self->buffers[below(self, BUFFERS)];
  buffer_slot *to = &self->buffers[below(self, BUFFERS)];
  if (!from->cell || from == to) return REIN_OK;
  empty_slot(self, to);
  (to->cell = from->cell)->holders++;
  DO(below(self, 2) ? rein_buffer_clone(from->handle, &to->handle)
                    : rein_buffer_view(from->handle, 0, from->cell->size, &to->handle));
  return REIN_OK;
}

static rein_status release_and_use(actor *self) {
  PICK(slot, stream);
  rein_buffer stale = slot->handle;
  if (below(self, 4) == 0) DO(rein_buffer_try_release(&slot->handle));
  empty_slot(self, slot);
  EXPECT(REIN_ERROR_STALE_HANDLE, rein_fill(stream, stale, 0, "x", 1, 4));
  return REIN_OK;
}

static void release_left_buffer(void *user) {
  actor *self = user;
  RELEASE(buffer, &(rein_buffer){atomic_exchange(&self->left_to_callback, 0)});
}

static rein_status release_in_callback(actor *self) {
  PICK(slot, stream);
  slot->handle.id = atomic_exchange(&self->left_to_callback, slot->handle.id);
  empty_slot(self, slot);
  DO(rein_stream_callback(stream, release_left_buffer, self));
  return REIN_OK;
}

static rein_status new_model_stream(actor *self, rein_stream *stream) {
  rein_stream_flags flags = below(self, 2) ? REIN_STREAM_NON_BLOCKING : 0;
  if (below(self, 2)) flags |= REIN_STREAM_BATCHED;
  DO(rein_stream_create(self->context, REIN_STREAM(.flags = flags), stream));
  return REIN_OK;
}

static rein_status replace_stream(actor *self) {
  rein_stream *stream = &self->streams[below(self, STREAMS)];
  rein_stream_stats stats = REIN_STREAM_STATS_INIT;
  DO(rein_stream_get_stats(*stream, &stats));
  model_replayed += stats.replayed;
  HOLD(rein_stream, old, *stream);
  REIN_TRY(new_model_stream(self, stream));
  return order(self, old, *stream);
}

static rein_status replace_kernel(actor *self) {
  REIN_SCOPED(rein_module, module);
  RELEASE(function, &self->add);
  DO(rein_module_load_ptx(self->context, ptx, &module));
  DO(rein_module_function(module, "add", &self->add));
  return REIN_OK;
}

/* Adds `amount` to the word, through a second stream if `branch` is not `origin`. */
static rein_status record_work(actor *self, rein_stream origin, rein_stream branch,
                               rein_buffer word, uint32_t amount) {
  REIN_SCOPED(rein_buffer, scratch);
  DO(rein_buffer_create(origin, 64, NULL, &scratch));
  DO(rein_fill(origin, scratch, 0, "x", 1, 64));
  if (branch.id != origin.id) REIN_TRY(order(self, origin, branch));
  REIN_TRY(launch_add(self, branch, word, amount));
  EXPECT(REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, rein_stream_synchronize(branch));
  if (branch.id != origin.id) REIN_TRY(order(self, branch, origin));
  return REIN_OK;
}

static rein_status capture(actor *self) {
  REIN_SCOPED(rein_capture, open);
  REIN_SCOPED(rein_graph, graph);
  PICK(slot, stream);
  replay *made = &self->replays[below(self, REPLAYS)];
  empty_replay(self, made);
  made->amount = below(self, 1000);
  DO(rein_capture_begin(stream, &open));
  REIN_TRY(
      record_work(self, stream, self->streams[below(self, STREAMS)], slot->handle, made->amount));
  if (below(self, 4) == 0) return REIN_OK; /* abandons it */
  DO(rein_capture_end(&open, &graph));
  DO(rein_graph_instantiate(graph, &made->handle));
  (made->cell = slot->cell)->holders++;
  return REIN_OK;
}

static rein_status run_replay(actor *self) {
  replay *slot = &self->replays[below(self, REPLAYS)];
  if (!slot->cell) return REIN_OK;
  rein_stream stream;
  REIN_TRY(stream_for(self, slot->cell, &stream));
  DO(rein_executable_launch(slot->handle, stream));
  slot->cell->first += slot->amount;
  if (below(self, 8) == 0) empty_replay(self, slot);
  return REIN_OK;
}

static void discard(parcel *held) {
  assert_ok(rein_buffer_release(&held->buffer));
  assert_ok(rein_event_release(&held->ready));
}

/* Exchanges a buffer for the one that some thread left in the mailbox. */
static rein_status swap_by_mail(actor *self) {
  PICK(slot, stream);
  if (slot->cell->holders > 1) return REIN_OK;
  RN_AT_EXIT(discard) parcel mine = {.contents = *slot->cell};
  DO(rein_event_create(self->context, REIN_EVENT_DISABLE_TIMING, &mine.ready));
  DO(rein_event_record(mine.ready, stream));
  DO(rein_buffer_clone(slot->handle, &mine.buffer));
  unsigned stream_index = slot->cell->stream;
  empty_slot(self, slot);

  pthread_mutex_lock(&mailbox_lock);
  parcel theirs = mailbox;
  mailbox = mine;
  mine = theirs;
  pthread_mutex_unlock(&mailbox_lock);
  if (!mine.buffer.id) return REIN_OK;
  rein_status status = rein_stream_wait(stream, mine.ready);
  if (status == REIN_ERROR_CONTEXT_IS_DESTROYED && resets_begun) return REIN_OK;
  DO(status);
  give_cell(self, slot, mine.contents)->stream = stream_index;
  DO(rein_buffer_clone(mine.buffer, &slot->handle));
  return REIN_OK;
}

static rein_status use_common_handles(actor *self) {
  rein_stream stream = {common_stream};
  rein_buffer word = {common_buffer};
  rein_function add = {common_add};
  if (!stream.id || !word.id || !add.id) return REIN_OK;
  rein_status status = rein_launch(stream, add, ONE_THREAD, REIN_ARGS(word, 1, 0));
  require(self,
          status == REIN_OK || status == REIN_ERROR_STALE_HANDLE ||
              (status == REIN_ERROR_CONTEXT_IS_DESTROYED && resets_begun),
          "a launch raced with a release");
  return REIN_OK;
}

static void exchange_common(actor *self, rein_stream stream, rein_buffer word, rein_function add) {
  RELEASE(stream, &(rein_stream){atomic_exchange(&common_stream, stream.id)});
  RELEASE(buffer, &(rein_buffer){atomic_exchange(&common_buffer, word.id)});
  RELEASE(function, &(rein_function){atomic_exchange(&common_add, add.id)});
}

static rein_status replace_common_handles(actor *self) {
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_buffer, word);
  rein_function add;
  REIN_TRY(new_model_stream(self, &stream));
  DO(rein_buffer_create(stream, 4, NULL, &word));
  DO(rein_fill(stream, word, 0, "", 1, 4));
  DO(rein_stream_synchronize(stream));
  DO(rein_function_clone(self->add, &add));
  exchange_common(self, stream, word, add);
  stream.id = word.id = 0;
  return REIN_OK;
}

static rein_status wait_for_stream(actor *self) {
  rein_stream stream = self->streams[below(self, STREAMS)];
  DO(below(self, 2) ? rein_stream_synchronize(stream) : rein_stream_query(stream, &(bool){0}));
  return REIN_OK;
}

static rein_status wait_for_context(actor *self) {
  rein_status status = rein_context_synchronize(self->context);
  if (status != REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED) DO(status);
  return REIN_OK;
}

static rein_status disturb_pool(actor *self) {
  if (below(self, 2)) DO(rein_pool_trim(self->context));
  DO(rein_pool_set_caching(self->context, below(self, 8) != 0));
  return REIN_OK;
}

static rein_status list_handles(actor *self) {
  size_t count;
  DO(rein_live_handles(&count, NULL, 0, &(size_t){0}));
  require(self, count > STREAMS, "live handles are missing");
  return REIN_OK;
}

static const struct {
  rein_status (*run)(actor *self);
  unsigned weight;
} operations[] = {
    {launch, 500},
    {verify, 300},
    {replace_buffer, 300},
    {use_common_handles, 300},
    {run_familiar_steps, 50},
    {copy, 100},
    {upload, 100},
    {share, 100},
    {run_replay, 100},
    {release_and_use, 60},
    {swap_by_mail, 60},
    {wait_for_stream, 40},
    {capture, 30},
    {replace_stream, 20},
    {launch_by_address, 20},
    {wait_for_context, 10},
    {release_in_callback, 20},
    {replace_kernel, 1},
    {replace_common_handles, 1},
    {disturb_pool, 1},
    {list_handles, 1},
};

static rein_status operate(actor *self) {
  unsigned total = 0;
  for (size_t i = 0; i < RN_COUNT(operations); i++)
    total += operations[i].weight;
  size_t chosen = 0;
  for (unsigned left = below(self, total); left >= operations[chosen].weight; chosen++)
    left -= operations[chosen].weight;
  return operations[chosen].run(self);
}

static void release_all(actor *self) {
  RELEASE(context, &self->context);
  for (size_t i = 0; i < STREAMS; i++)
    RELEASE(stream, &self->streams[i]);
  RELEASE(function, &self->add);
  for (size_t i = 0; i < BUFFERS; i++)
    empty_slot(self, &self->buffers[i]);
  for (size_t i = 0; i < REPLAYS; i++)
    empty_replay(self, &self->replays[i]);
  RELEASE(event, &self->mark);
}

static rein_status start_afresh(actor *self) {
  release_all(self);
  self->resets_ended_before = resets_ended;
  DO(rein_primary_retain(plan.device, &self->context));
  self->resets_begun_by = resets_begun;
  DO(rein_pool_set_caching(self->context, true));
  DO(rein_event_create(self->context, REIN_EVENT_DISABLE_TIMING, &self->mark));
  for (size_t i = 0; i < STREAMS; i++)
    REIN_TRY(new_model_stream(self, &self->streams[i]));
  REIN_TRY(replace_kernel(self));
  return replace_common_handles(self);
}

static void reset(actor *self) {
  resets_begun++;
  require(self, rein_primary_reset(plan.device) == REIN_OK, "rein_primary_reset");
  resets_ended++;
}

static void act(void *steps_taken, unsigned index) {
  actor *self = &actors[index];
  uint64_t between_resets = plan.operations / (plan.resets + 1) + 1;
  rein_status status = REIN_ERROR_CONTEXT_IS_DESTROYED;
  while ((self->step = ++*(_Atomic uint64_t *)steps_taken) <= plan.operations) {
    if (self->step % between_resets == 0) reset(self);
    while (status != REIN_OK)
      status = start_afresh(self);
    status = operate(self);
  }
  release_all(self);
}

uint64_t model_setting(const char *name, uint64_t fallback) {
  const char *text = getenv(name);
  return text && *text ? strtoull(text, NULL, 10) : fallback;
}

void model_run(model_plan wanted) {
  plan = wanted;
  resets_begun = resets_ended = 0;
  for (unsigned i = 0; i < THREADS; i++) {
    actors[i].index = i;
    actors[i].random = test_random(&wanted.seed);
  }
  _Atomic uint64_t steps_taken = 0;
  run_threads(THREADS, act, &steps_taken);

  REIN_SCOPED(rein_context, context);
  assert_ok(rein_primary_retain(plan.device, &context));
  discard(&mailbox);
  exchange_common(actors, (rein_stream){0}, (rein_buffer){0}, (rein_function){0});
  for (unsigned i = 0; i < THREADS; i++)
    release_left_buffer(&actors[i]);
  assert_ok(rein_context_synchronize(context));
}
