#include "system/reliability/load_model.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "memory/interop/tensor.h"
#include "support/suite.h"

enum { MOST_THREADS = 6, SLOTS = 10, KINDS = REIN_MEMORY_MANAGED + 1 };
enum { OWN, OTHER, WRAPPED, PER_THREAD, STREAMS, NO_STREAM = STREAMS };

#define PAGE (2 * RN_MIB)
#define SHARE (96 * RN_MIB)
#define FLOOD_SIZE (64 * RN_MIB)

/* After `ns`, visits the first word and one at each multiple of `step`. It writes `tag`, or with an
 * address in `faults` counts the words that lack it. Then it sets `*finished`. The visits are
 * atomic, because one buffer's kernels run on several streams in no order. */
static const char ptx[] =
    ".version 7.0\n.target sm_70\n.address_size 64\n"
    ".visible .entry visit(.param .u64 start, .param .u64 size, .param .u64 step, .param .u32 "
    "tag,\n"
    "    .param .u64 ns, .param .u64 faults, .param .u64 finished) {\n"
    "  .reg .b64 %p, %end, %step, %now, %due, %faults; .reg .b32 %tag, %v; .reg .pred %q, "
    "%checks;\n"
    "  ld.param.u64 %p, [start]; ld.param.u64 %end, [size]; add.u64 %end, %end, %p;\n"
    "  ld.param.u64 %step, [step]; ld.param.u32 %tag, [tag]; ld.param.u64 %faults, [faults];\n"
    "  setp.ne.u64 %checks, %faults, 0;\n"
    "  ld.param.u64 %due, [ns]; mov.u64 %now, %globaltimer; add.u64 %due, %due, %now;\n"
    "wait:\n"
    "  setp.lt.u64 %q, %now, %due; @!%q bra next;\n"
    "  nanosleep.u32 50000; mov.u64 %now, %globaltimer; bra wait;\n"
    "next:\n"
    "  @!%checks atom.global.exch.b32 %v, [%p], %tag;\n"
    "  atom.global.or.b32 %v, [%p], 0; setp.ne.and.u32 %q, %v, %tag, %checks;\n"
    "  @%q st.global.u32 [%faults], 1;\n"
    "  div.u64 %p, %p, %step; mad.lo.u64 %p, %p, %step, %step;\n"
    "  setp.lt.u64 %q, %p, %end; @%q bra next;\n"
    "  ld.param.u64 %p, [finished]; membar.sys; st.global.u32 [%p], %tag; ret;\n"
    "}\n";

enum { MOST_LAUNCHES = 8, FLAG_RING = 1 << 14 };

typedef struct slot {
  rein_buffer buffer;
  rein_memory_kind kind;
  size_t size;
  uint32_t tag;
  unsigned home; /* the stream on which the tag was first written */
  unsigned launches[MOST_LAUNCHES], launch_count; /* each is its flag's place */
  _Atomic bool is_leaving;                        /* a callback or a deleter is yet to release it */
  rn_dl_legacy tensor;
  int64_t length;
} slot;

typedef struct actor {
  uint64_t random;
  unsigned index, step, next_flag;
  rein_stream streams[STREAMS];
  rn_cu_stream raw; /* of the wrapped one */
  unsigned capturing;
  rein_capture capture; /* zero if the capture is another library's */
  slot slots[SLOTS];
  rein_buffer flags; /* pinned: a word for faults, and the ring */
  volatile uint32_t *words;
  uint64_t flags_address;
} actor;

static load_plan plan;
static rein_context context;
static rein_function visit;
static const rn_driver *driver;
static atomic_uint next_tag;

static void require(const actor *self, bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "seed %llu, thread %u, step %u: %s\nlast error %d: %s\n",
          (unsigned long long)plan.seed, self->index, self->step, what, rein_last_error()->status,
          rein_last_error()->message);
  abort();
}
#define DO(call) require(self, (call) == REIN_OK, #call)

static void refuse_logged_error(rein_log_level level, const char *message, void *user) {
  (void)level, (void)user;
  fprintf(stderr, "seed %llu: rein logged: %s\n", (unsigned long long)plan.seed, message);
  abort();
}

static unsigned below(actor *self, uint64_t limit) {
  return (unsigned)(test_random(&self->random) % limit);
}

static unsigned free_stream(actor *self) {
  unsigned index = below(self, STREAMS);
  return index == self->capturing ? (index + 1) % STREAMS : index;
}

static rein_pool_stats stats_of(const actor *self, rein_memory_kind kind) {
  rein_pool_stats stats = REIN_POOL_STATS_INIT;
  DO(rein_pool_get_stats(context, kind, &stats));
  return stats;
}

/* The most that a buffer can touch, wherever it lies. */
static size_t footprint(size_t size) {
  return size <= 256 ? PAGE : rn_align_up(size, PAGE) + PAGE;
}

static size_t footprint_of(const actor *self, rein_memory_kind kind) {
  size_t bytes = kind == REIN_MEMORY_PINNED ? PAGE : 0; /* for the flags */
  for (const slot *each = self->slots; each < self->slots + SLOTS; each++)
    if (each->kind == kind && (each->is_leaving || each->buffer.id)) bytes += footprint(each->size);
  return bytes;
}

static void launch_on(actor *self, slot *used, rein_buffer buffer, unsigned stream, uint64_t ns,
                      bool checks) {
  unsigned flag = 1 + self->next_flag++ % (FLAG_RING - 1);
  used->launches[used->launch_count++ % MOST_LAUNCHES] = flag;
  DO(rein_launch(self->streams[stream], visit, ONE_THREAD,
                 REIN_ARGS(buffer, used->size, used->size <= 64 * RN_KIB ? 256 : 512 * RN_KIB,
                           used->tag, ns, rein_arg_address(checks ? self->flags_address : 0),
                           rein_arg_address(self->flags_address + sizeof(uint32_t) * flag))));
}

static uint64_t some_delay(actor *self) {
  return below(self, 4) ? 0 : 1000 * (uint64_t)below(self, 3000);
}

static void require_finished(const actor *self, const slot *used, const char *what) {
  for (unsigned i = 0; i < RN_MIN(used->launch_count, MOST_LAUNCHES); i++)
    require(self, self->words[used->launches[i]] == used->tag, what);
}

static void require_no_overlap(const actor *self) {
  require(self, !plan.judges_order || self->words[0] == 0, "order: two owners' work overlapped");
}

static void check_tag(actor *self, slot *used) {
  if (used->home != self->capturing)
    launch_on(self, used, used->buffer, used->home, some_delay(self), true);
}

static size_t some_size(actor *self, rein_memory_kind kind) {
  static const size_t usual[] = {4096, 4096, 256, 3 * RN_MIB, 18 * RN_MIB};
  size_t size = below(self, 2) ? usual[below(self, RN_COUNT(usual))]
                               : 4 * (1 + (size_t)below(self, (size_t)64 << below(self, 18)));
  return kind == REIN_MEMORY_DEVICE ? size : RN_MIN(size, 5 * RN_MIB);
}

static rein_buffer_desc some_kind(actor *self) {
  unsigned choice = below(self, 16);
  return (rein_buffer_desc){.struct_size = sizeof(rein_buffer_desc),
                            .kind = choice < 3    ? REIN_MEMORY_PINNED
                                    : choice == 3 ? REIN_MEMORY_MANAGED
                                                  : REIN_MEMORY_DEVICE,
                            .max_size = choice == 4 ? 2 * FLOOD_SIZE : 0};
}

static void create(actor *self, slot *made, unsigned through) {
  rein_buffer_desc desc = some_kind(self);
  size_t size = some_size(self, desc.kind);
  if (footprint_of(self, desc.kind) + footprint(size) > SHARE) return;
  *made = (slot){.kind = desc.kind, .size = size, .tag = ++next_tag, .home = free_stream(self)};
  require(self, rein_buffer_create(self->streams[through], size, &desc, &made->buffer) == REIN_OK,
          "false failure: an allocation within the limit was refused");
  if (below(self, 16) == 0) DO(rein_buffer_raw(made->buffer, &(uint64_t){0}));
  launch_on(self, made, made->buffer, made->home, 0, false);
  rein_pool_stats stats = stats_of(self, desc.kind);
  require(self, !stats.limit || stats.held_bytes <= stats.limit, "held bytes: past the limit");
}

static void write_late(actor *self, slot *used) {
  launch_on(self, used, used->buffer,
            below(self, 2) && used->home != self->capturing ? used->home : free_stream(self),
            some_delay(self), false);
}

static void release(actor *self, slot *used) {
  check_tag(self, used);
  DO(rein_buffer_release(&used->buffer));
}

/* The new buffer is likely to get the old one's memory, before the old work has run. */
static void hand_on(actor *self, slot *used) {
  unsigned stream = used->home;
  if (stream == self->capturing) return;
  launch_on(self, used, used->buffer, stream, 2000000, false);
  DO(rein_buffer_release(&used->buffer));
  create(self, used, stream);
}

static void wait_and_release(actor *self, slot *used) {
  if (!plan.judges_order) return;
  write_late(self, used);
  DO(rein_buffer_try_release(&used->buffer));
  require_finished(self, used, "order: try_release returned while a kernel was running");
}

static void release_leaving(void *user) {
  slot *left = user;
  if (rein_buffer_release(&(rein_buffer){left->buffer.id}) != REIN_OK) abort();
  left->buffer.id = 0;
  left->is_leaving = false;
}

static void release_in_callback(actor *self, slot *used) {
  write_late(self, used);
  used->is_leaving = true;
  DO(rein_stream_callback(self->streams[free_stream(self)], release_leaving, used));
}

static void delete_tensor(rn_dl_legacy *tensor) {
  release_leaving(tensor->manager);
}

static void release_in_deleter(actor *self, slot *used) {
  if (used->kind != REIN_MEMORY_PINNED) return;
  REIN_SCOPED(rein_buffer, borrowed);
  uint64_t address;
  unsigned stream = free_stream(self);
  DO(rein_buffer_use(used->buffer, self->streams[stream]));
  DO(rein_buffer_raw(used->buffer, &address));
  used->length = (int64_t)used->size;
  used->tensor = (rn_dl_legacy){{.data = (void *)(uintptr_t)address,
                                 .device_type = RN_DL_CUDA_HOST,
                                 .rank = 1,
                                 .code = 1,
                                 .bits = 8,
                                 .lanes = 1,
                                 .shape = &used->length},
                                used,
                                delete_tensor};
  DO(rein_buffer_from_dlpack_legacy(context, &used->tensor, NULL, &borrowed));
  used->is_leaving = true;
  launch_on(self, used, borrowed, stream, some_delay(self), false);
}

/* The source has its tag only once the stream has got there. */
static void upload_from(actor *self, slot *used) {
  if (!plan.judges_order || used->kind == REIN_MEMORY_DEVICE || used->launch_count > 1) return;
  REIN_SCOPED(rein_buffer, target);
  uint32_t word;
  size_t most = 4 * (1 + (size_t)below(self, 2048)), size = RN_MIN(used->size, most);
  if (used->home == self->capturing) return;
  rein_stream stream = self->streams[used->home];
  DO(rein_buffer_view(self->flags, 4 * (size_t)FLAG_RING, size, &target));
  used->tag = ++next_tag;
  used->launch_count = 0;
  launch_on(self, used, used->buffer, used->home, 1000000, false);
  DO(rein_upload(stream, target, 0, host_of(used->buffer), size));
  DO(rein_download(stream, &word, target, 0, sizeof word));
  require(self, word == used->tag, "order: an upload overtook the stream's work");
}

static void end_capture(actor *self) {
  rn_cu_graph graph;
  if (self->capturing == WRAPPED) {
    DO(driver->cuStreamEndCapture(self->raw, &graph));
    DO(driver->cuGraphDestroy(graph));
  } else if (self->capturing != NO_STREAM) {
    REIN_SCOPED(rein_graph, whole);
    DO(rein_capture_end(&self->capture, &whole));
  }
  self->capturing = NO_STREAM;
}

/* Another library's capture can race with a context-wide wait, which nothing could prevent. */
static void toggle_capture(actor *self, slot *used) {
  if (self->capturing != NO_STREAM) {
    end_capture(self);
  } else if (plan.threads > 1 || below(self, 2)) {
    DO(rein_capture_begin(self->streams[self->capturing = OTHER], &self->capture));
  } else {
    launch_on(self, used, used->buffer, WRAPPED, 3000000, false);
    DO(rein_buffer_release(&used->buffer));
    DO(driver->cuStreamBeginCapture(self->raw, (int)below(self, 3)));
    create(self, used, self->capturing = WRAPPED);
  }
}

static void wrap_new_stream(actor *self) {
  DO(driver->cuStreamCreateWithPriority(&self->raw, REIN_STREAM_NON_BLOCKING, 0));
  DO(rein_stream_wrap(context, self->raw, &self->streams[WRAPPED]));
}

static void release_stream(void *stream) {
  if (rein_stream_release(stream) != REIN_OK) abort();
}

static void replace_wrapped_stream(actor *self, slot *used) {
  if (!plan.judges_order || self->capturing == WRAPPED) return;
  rein_stream left = self->streams[WRAPPED];
  launch_on(self, used, used->buffer, WRAPPED, some_delay(self), false);
  DO(rein_stream_callback(left, release_stream, &left));
  DO(driver->cuStreamSynchronize(self->raw));
  DO(driver->cuStreamDestroy(self->raw));
  wrap_new_stream(self);
}

static void wait_for_stream(actor *self, slot *used) {
  (void)used;
  DO(rein_stream_synchronize(self->streams[free_stream(self)]));
}

static void trim(actor *self, slot *used) {
  (void)used;
  size_t allowed[KINDS];
  for (rein_memory_kind kind = 0; kind < KINDS; kind++)
    allowed[kind] = footprint_of(self, kind);
  DO(rein_pool_trim(context));
  for (rein_memory_kind kind = 0; plan.threads == 1 && kind < KINDS; kind++)
    require(self, stats_of(self, kind).held_bytes <= allowed[kind],
            "false failure: a trim kept pages that no live buffer touches");
  DO(rein_pool_set_caching(context, below(self, 4) != 0));
}

/* Buffers come and go behind a stream that is held up. */
static void flood(actor *self, slot *used) {
  (void)used;
  if (!plan.has_floods) return;
  static unsigned serial;
  const unsigned choice = serial++ % 5, stream = free_stream(self), through = free_stream(self);
  const rein_buffer_desc *desc = REIN_BUFFER(.kind = choice < KINDS ? (int)choice : 0,
                                             .max_size = choice == KINDS ? FLOOD_SIZE : 0);
  const bool takes_address = below(self, 2);
  DO(rein_pool_trim(context));
  DO(rein_pool_set_caching(context, choice != KINDS + 1));
  size_t allowed = stats_of(self, desc->kind).held_bytes + RN_GIB + 3 * FLOOD_SIZE;
  test_gate_open_after(test_gate_shut(self->streams[stream]), 150);
  for (int i = 0; i < 24; i++) {
    slot passing = {.size = 4, .tag = ++next_tag};
    DO(rein_buffer_create(self->streams[through], FLOOD_SIZE, desc, &passing.buffer));
    if (takes_address) DO(rein_buffer_raw(passing.buffer, &(uint64_t){0}));
    launch_on(self, &passing, passing.buffer, stream, 0, false);
    DO(rein_buffer_release(&passing.buffer));
    require(self, stats_of(self, desc->kind).held_bytes <= allowed,
            "held bytes: released buffers piled up");
  }
  DO(rein_stream_synchronize(self->streams[stream]));
}

static const struct {
  void (*run)(actor *self, slot *used);
  unsigned weight;
} operations[] = {{release, 30},
                  {write_late, 20},
                  {check_tag, 10},
                  {hand_on, 10},
                  {toggle_capture, 8},
                  {wait_and_release, 5},
                  {upload_from, 8},
                  {release_in_callback, 4},
                  {release_in_deleter, 3},
                  {replace_wrapped_stream, 2},
                  {wait_for_stream, 3},
                  {trim, 2},
                  {flood, 3}};

static void operate(actor *self) {
  slot *used = &self->slots[below(self, SLOTS)];
  if (used->is_leaving) return;
  if (!used->buffer.id) create(self, used, below(self, STREAMS));
  unsigned total = 0;
  for (size_t i = 0; i < RN_COUNT(operations); i++)
    total += operations[i].weight;
  size_t chosen = 0;
  for (unsigned left = below(self, total); left >= operations[chosen].weight; chosen++)
    left -= operations[chosen].weight;
  if (used->buffer.id) operations[chosen].run(self, used);
  require_no_overlap(self);
}

static void begin(actor *self) {
  DO(rein_context_push(context));
  for (unsigned i = OWN; i <= OTHER; i++)
    DO(rein_stream_create(
        context,
        REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING | (below(self, 2) ? REIN_STREAM_BATCHED : 0)),
        &self->streams[i]));
  wrap_new_stream(self);
  DO(rein_stream_wrap(context, REIN_RAW_STREAM_PER_THREAD, &self->streams[PER_THREAD]));
  self->capturing = NO_STREAM;
  self->flags = new_buffer(self->streams[OWN], 8 * (size_t)FLAG_RING, REIN_MEMORY_PINNED);
  self->words = memset(host_of(self->flags), 0, 8 * (size_t)FLAG_RING);
  self->flags_address = address_of(self->flags);
}

static void end(actor *self) {
  end_capture(self);
  for (slot *each = self->slots; each < self->slots + SLOTS; each++)
    if (!each->is_leaving && each->buffer.id) release(self, each);
  for (unsigned i = 0; i < STREAMS; i++) {
    DO(rein_stream_synchronize(self->streams[i]));
    DO(rein_stream_release(&self->streams[i]));
  }
  require_no_overlap(self);
  DO(driver->cuStreamDestroy(self->raw));
  DO(rein_buffer_release(&self->flags));
  DO(rein_context_pop());
}

static void act(void *actors, unsigned index) {
  actor *self = (actor *)actors + index;
  begin(self);
  for (self->step = 0; self->step < plan.operations; self->step++)
    operate(self);
  end(self);
}

void load_model_run(load_plan wanted) {
  static actor actors[MOST_THREADS];
  const actor *self = actors;
  plan = wanted;
  driver = test_driver(plan.device);
  context = new_private_context(plan.device);
  visit = test_load_kernel(context, ptx, "visit");
  assert_ok(rein_pool_set_caching(context, true));
  for (rein_memory_kind kind = 0; plan.has_limit && kind < KINDS; kind++)
    assert_ok(rein_pool_set_limit(context, kind, plan.threads * SHARE));
  for (unsigned i = 0; i < plan.threads; i++)
    actors[i] = (actor){.index = i, .random = test_random(&wanted.seed)};

  rein_log_set_callback(REIN_LOG_ERROR, refuse_logged_error, NULL);
  run_threads(plan.threads, act, actors);
  /* The first runs the deleters, and the second gives back what they released. */
  for (int i = 0; i < 2; i++)
    assert_ok(rein_pool_trim(context));
  for (rein_memory_kind kind = 0; kind < KINDS; kind++)
    require(self, stats_of(self, kind).held_bytes == 0, "held bytes: some are left at the end");
  assert_ok(rein_function_release(&visit));
  assert_ok(rein_context_release(&context));
  rein_log_set_callback(REIN_LOG_OFF, NULL, NULL);
}
