/* Overlapped starts, in chains that would show a read made too early. */
#include "chain.h"

enum { BLOCKS = 96, THREADS = 128, WORDS = BLOCKS * THREADS, LINKS = 48 };

/* Each thread reads a word that another block of the kernel before wrote, and writes its own late.
 * It reads its output first too, which leaves a stale copy in its multiprocessor's cache. */
static const char source[] =
    "#define LINK(name, QUALIFIER, first, load) \\\n"
    "  extern \"C\" __global__ void name(unsigned *QUALIFIER out, const unsigned *QUALIFIER in, "
    "\\\n"
    "                                  unsigned amount, int delay) { \\\n"
    "    first; \\\n"
    "    unsigned count = gridDim.x * blockDim.x, i = blockIdx.x * blockDim.x + threadIdx.x; \\\n"
    "    const unsigned *from = in + (i + 37 * blockDim.x) % count; \\\n"
    "    unsigned value = load, old = delay ? out[(i + 37 * blockDim.x) % count] : 0; \\\n"
    "    for (long long start = clock64(); delay && clock64() - start < delay + old % 2;) {} \\\n"
    "    out[i] = value * 3 + amount; \\\n"
    "  }\n"
    "LINK(pointer, , , *from)\n"
    "LINK(restricted, __restrict__, , *from)\n"
    "LINK(read_only, , , __ldg(from))\n"
    "#if __CUDA_ARCH__ >= 900\n"
    "LINK(hasty, , asm volatile(\"griddepcontrol.launch_dependents;\"), *from)\n"
    "#endif\n";

typedef struct links {
  rein_module module;
  rein_buffer words[2];
  uint32_t expected; /* of each word */
  int delay;
} links;

static void links_end(links *self) {
  assert_ok(rein_module_release(&self->module));
  assert_ok(rein_buffer_release(&self->words[0]));
  assert_ok(rein_buffer_release(&self->words[1]));
}

static bool can_overlap(const chain *on) {
  bool supported;
  assert_ok(rein_device_supports(on->device, REIN_FEATURE_DEPENDENT_LAUNCH, &supported));
  return supported;
}

static links links_begin(const chain *on, uint32_t overlaps) {
  REIN_SCOPED(rein_image, image);
  links self = {.delay = can_overlap(on) ? 20000 : 0};
  rein_status status = rein_compile(on->context, &(rein_source){"links.cu", source, 0}, 1, NULL,
                                    REIN_JIT(.overlap_starts = overlaps), &image);
  if (status == REIN_ERROR_NO_COMPILER) skip();
  assert_ok(status);
  assert_ok(rein_module_load_image(on->context, image, &self.module));
  for (size_t i = 0; i < 2; i++)
    self.words[i] = new_zeroed(on->stream, sizeof(uint32_t) * WORDS);
  assert_ok(rein_stream_synchronize(on->stream));
  return self;
}

#define LINKS_SHAPE(...)                                                                           \
  REIN_LAUNCH(.grid = REIN_DIM(BLOCKS), .block = REIN_DIM(THREADS), __VA_ARGS__)

static void queue_links(links *self, rein_stream stream, const char *kernel, uint32_t dependent,
                        uint32_t amount) {
  REIN_SCOPED(rein_function, link);
  assert_ok(rein_module_function(self->module, kernel, &link));
  for (uint32_t i = 0; i < LINKS; i++) {
    assert_ok(rein_launch(
        stream, link, LINKS_SHAPE(.dependent = dependent),
        REIN_ARGS(self->words[1 - i % 2], self->words[i % 2], amount + i, self->delay)));
    self->expected = self->expected * 3 + amount + i;
  }
}

static size_t count_wrong(const links *self, rein_stream stream) {
  static uint32_t found[WORDS];
  size_t wrong = 0;
  assert_ok(rein_download(stream, found, self->words[0], 0, sizeof found));
  for (size_t i = 0; i < WORDS; i++)
    wrong += found[i] != self->expected;
  return wrong;
}

static const char *const kernels[] = {"pointer", "restricted", "read_only"};

static unsigned programmatic_edges;
static rein_status count_edge(rn_cu_graph graph, const rn_cu_node *from, const rn_cu_node *to,
                              const rn_cu_edge *edges, size_t count) {
  rein_status status =
      test_driver(test_find_device())->cuGraphAddDependencies_v2(graph, from, to, edges, count);
  programmatic_edges +=
      status == REIN_OK && edges->type == RN_CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
  return status;
}

/* Without this, the other tests could pass because nothing overlaps. */
static void the_chain_shows_a_kernel_that_does_not_wait(void **state) {
  chain *on = *state;
  if (!can_overlap(on)) skip();
  RN_AT_EXIT(links_end) links self = links_begin(on, 0);
  for (uint32_t step = 0; step < 3; step++) {
    for (size_t i = 0; i < 2; i++)
      fill_words(on->plain, self.words[i], self.expected = 0);
    assert_ok(rein_stream_synchronize(on->plain));
    queue_links(&self, on->stream, "hasty", 1, step + 1);
    assert_int_not_equal(count_wrong(&self, on->stream), 0);
  }
  assert_in_range(stats_of(on->stream).replayed, 2 * LINKS, 3 * LINKS);
}

static void a_batched_stream_overlaps_kernels_that_wait(void **state) {
  chain *on = *state;
  if (on->driver->cuGraphAddDependencies_v2) on->driver->cuGraphAddDependencies_v2 = count_edge;
  for (uint32_t overlaps = 0; overlaps < 2; overlaps++) {
    RN_AT_EXIT(links_end) links self = links_begin(on, overlaps);
    programmatic_edges = 0;
    for (uint32_t step = 0; step < (can_overlap(on) ? 60 : 6); step++) {
      queue_links(&self, on->stream, kernels[step % RN_COUNT(kernels)], 0, step);
      assert_int_equal(count_wrong(&self, on->stream), 0);
      if (step == 29) self.delay = 0;
    }
    assert_int_equal(programmatic_edges >= 3 * (LINKS - 3), overlaps && can_overlap(on));
  }
}

/* Neither a fill nor a kernel that was built without the option can be overlapped in the same way.
 */
static void other_work_between_them_keeps_its_place(void **state) {
  chain *on = *state;
  RN_AT_EXIT(links_end) links self = links_begin(on, 1);
  RN_AT_EXIT(links_end) links ordinary = links_begin(on, 0);
  REIN_SCOPED(rein_function, early);
  REIN_SCOPED(rein_function, late);
  assert_ok(rein_module_function(self.module, "restricted", &early));
  assert_ok(rein_module_function(ordinary.module, "restricted", &late));
  for (uint32_t step = 0; step < 6; step++) {
    fill_words(on->stream, self.words[0], self.expected = step);
    for (uint32_t i = 0; i < 12; i++) {
      assert_ok(rein_launch(on->stream, i % 3 == 2 ? late : early, LINKS_SHAPE(.dependent = 0),
                            REIN_ARGS(self.words[1], self.words[0], i, self.delay)));
      if (i % 2) {
        assert_ok(
            rein_copy(on->stream, self.words[0], 0, self.words[1], 0, sizeof(uint32_t) * WORDS));
      } else {
        assert_ok(rein_launch(on->stream, early, LINKS_SHAPE(.dependent = 0),
                              REIN_ARGS(self.words[0], self.words[1], 0, self.delay)));
      }
      self.expected = (self.expected * 3 + i) * (i % 2 ? 1 : 3);
    }
    assert_int_equal(count_wrong(&self, on->stream), 0);
  }
}

static size_t count_programmatic_edges(rein_graph graph) {
  rn_driver whole;
  rn_cu_node from[LINKS], to[LINKS];
  rn_cu_edge edges[LINKS];
  size_t count = LINKS, found = 0;
  void *raw;
  assert_ok(rn_driver_load_whole(&whole));
  assert_ok(rein_graph_raw(graph, &raw));
  assert_ok(whole.cuGraphGetEdges_v2(raw, from, to, edges, &count));
  for (size_t i = 0; i < count; i++)
    found += edges[i].type == RN_CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
  return found;
}

static rein_graph capture_links(links *self, rein_stream stream, const char *kernel,
                                rein_node *last) {
  rein_capture capture;
  rein_graph graph;
  assert_ok(rein_capture_begin(stream, &capture));
  fill_words(stream, self->words[0], self->expected = 5);
  queue_links(self, stream, kernel, 0, 1);
  assert_ok(rein_capture_last_node(capture, stream, last));
  assert_ok(rein_capture_end(&capture, &graph));
  return graph;
}

static void so_does_a_capture(void **state) {
  chain *on = *state;
  RN_AT_EXIT(links_end) links self = links_begin(on, 1);
  for (size_t i = 0; i < RN_COUNT(kernels); i++) {
    REIN_SCOPED(rein_executable, executable);
    HOLD(rein_graph, graph, capture_links(&self, on->plain, kernels[i], &(rein_node){0}));
    if (can_overlap(on)) assert_int_equal(count_programmatic_edges(graph), LINKS - 1);
    assert_ok(rein_graph_instantiate(graph, &executable));
    assert_ok(rein_executable_launch(executable, on->plain));
    assert_int_equal(count_wrong(&self, on->plain), 0);
  }
}

/* The last kernel reads, before it waits, what the one before the previous one wrote. */
static void queue_prefetching_launch(links *self, const links *ordinary, rein_stream stream,
                                     rein_buffer aside, uint32_t amount) {
  REIN_SCOPED(rein_function, early);
  REIN_SCOPED(rein_function, hasty);
  assert_ok(rein_module_function(self->module, "pointer", &early));
  assert_ok(rein_module_function(ordinary->module, "hasty", &hasty));
  fill_words(stream, self->words[0], amount);
  assert_ok(rein_launch(stream, early, LINKS_SHAPE(.dependent = 0),
                        REIN_ARGS(self->words[1], self->words[0], 0, self->delay)));
  assert_ok(rein_launch(stream, early, LINKS_SHAPE(.dependent = 0),
                        REIN_ARGS(aside, self->words[1], 0, self->delay)));
  assert_ok(rein_launch(stream, hasty, LINKS_SHAPE(.dependent = 1),
                        REIN_ARGS(self->words[0], self->words[1], 0, 0)));
  self->expected = 9 * amount;
}

static void a_callers_dependent_launch_overlaps_only_the_kernel_before_it(void **state) {
  chain *on = *state;
  if (!can_overlap(on)) skip();
  RN_AT_EXIT(links_end) links self = links_begin(on, 1);
  RN_AT_EXIT(links_end) links ordinary = links_begin(on, 0);
  for (uint32_t step = 1; step < 5; step++) {
    queue_prefetching_launch(&self, &ordinary, on->stream, ordinary.words[0], step);
    assert_int_equal(count_wrong(&self, on->stream), 0);
  }
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  assert_ok(rein_capture_begin(on->plain, &capture));
  queue_prefetching_launch(&self, &ordinary, on->plain, ordinary.words[0], 7);
  assert_ok(rein_capture_end(&capture, &graph));
  assert_int_equal(count_programmatic_edges(graph), 1);
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_executable_launch(executable, on->plain));
  assert_int_equal(count_wrong(&self, on->plain), 0);
}

static void a_kernel_that_would_not_wait_cannot_take_such_a_node(void **state) {
  chain *on = *state;
  if (!can_overlap(on)) skip();
  RN_AT_EXIT(links_end) links self = links_begin(on, 1);
  RN_AT_EXIT(links_end) links ordinary = links_begin(on, 0);
  REIN_SCOPED(rein_executable, executable);
  REIN_SCOPED(rein_function, early);
  REIN_SCOPED(rein_function, late);
  rein_node last;
  HOLD(rein_graph, graph, capture_links(&self, on->plain, "pointer", &last));
  HOLD(rein_graph, other, capture_links(&ordinary, on->plain, "pointer", &(rein_node){0}));
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_module_function(self.module, "restricted", &early));
  assert_ok(rein_module_function(ordinary.module, "restricted", &late));
  assert_fails(rein_executable_set_kernel(executable, last, late, LINKS_SHAPE(.dependent = 0),
                                          REIN_ARGS(self.words[0], self.words[1], LINKS, 0)),
               REIN_ERROR_INVALID_VALUE, "`overlap_starts`");
  assert_fails(rein_executable_set_kernel(executable, last, early,
                                          REIN_LAUNCH(.grid = REIN_DIM(0), .block = REIN_DIM(1)),
                                          REIN_ARGS(self.words[0], self.words[1], LINKS, 0)),
               REIN_ERROR_INVALID_VALUE, "not empty");
  assert_ok(rein_executable_set_kernel(executable, last, early, LINKS_SHAPE(.dependent = 0),
                                       REIN_ARGS(self.words[0], self.words[1], LINKS, 0)));
  assert_fails(rein_executable_update(executable, other), REIN_ERROR_GRAPH_EXEC_UPDATE_FAILURE,
               "instantiate the graph instead");
  assert_ok(rein_executable_launch(executable, on->plain));
  assert_int_equal(count_wrong(&self, on->plain), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CHAIN_TEST(the_chain_shows_a_kernel_that_does_not_wait),
      CHAIN_TEST(a_batched_stream_overlaps_kernels_that_wait),
      CHAIN_TEST(so_does_a_capture),
      CHAIN_TEST(other_work_between_them_keeps_its_place),
      CHAIN_TEST(a_callers_dependent_launch_overlaps_only_the_kernel_before_it),
      CHAIN_TEST(a_kernel_that_would_not_wait_cannot_take_such_a_node),
  };
  return RUN_DEVICE_TESTS(tests);
}
