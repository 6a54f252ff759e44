#include "graph/words.h"

static const char ptx[] = TEST_PTX_HEADER
    ".visible .entry add(.param .u64 word, .param .u32 amount) {\n"
    "  .reg .b64 %p; .reg .b32 %a;\n"
    "  ld.param.u64 %p, [word]; ld.param.u32 %a, [amount]; red.global.add.u32 [%p], %a; ret;\n"
    "}\n"
    ".visible .entry scale(.param .u64 word, .param .u32 factor) {\n"
    "  .reg .b64 %p; .reg .b32 %f, %v;\n"
    "  ld.param.u64 %p, [word]; ld.param.u32 %f, [factor];\n"
    "  ld.global.u32 %v, [%p]; mul.lo.u32 %v, %v, %f; st.global.u32 [%p], %v; ret;\n"
    "}\n"
    ".visible .entry move(.param .u64 to, .param .u64 from) {\n"
    "  .reg .b64 %t, %f; .reg .b32 %v;\n"
    "  ld.param.u64 %t, [to]; ld.param.u64 %f, [from];\n"
    "  ld.global.u32 %v, [%f]; st.global.u32 [%t], %v; ret;\n"
    "}\n";

rein_function word_kernel(rein_context context, const char *name) {
  return test_load_kernel(context, ptx, name);
}

rein_buffer make_words(rein_stream stream, size_t count, uint32_t value) {
  rein_buffer words;
  assert_ok(rein_buffer_create(stream, count * sizeof value, NULL, &words));
  assert_ok(rein_fill(stream, words, 0, &value, sizeof value, count * sizeof value));
  assert_ok(rein_stream_synchronize(stream));
  return words;
}

uint32_t word_at(rein_stream stream, rein_buffer words, size_t index) {
  uint32_t word;
  assert_ok(rein_download(stream, &word, words, index * sizeof word, sizeof word));
  return word;
}

rein_executable finish_capture(rein_capture *capture) {
  REIN_SCOPED(rein_graph, graph);
  rein_executable executable;
  assert_ok(rein_capture_end(capture, &graph));
  assert_ok(rein_graph_instantiate(graph, &executable));
  return executable;
}

void run_graph(rein_graph graph, rein_stream stream, int times) {
  REIN_SCOPED(rein_executable, executable);
  assert_ok(rein_graph_instantiate(graph, &executable));
  while (times--)
    assert_ok(rein_executable_launch(executable, stream));
}

size_t node_count(rein_graph graph) {
  size_t count;
  assert_ok(rein_graph_nodes(graph, NULL, 0, &count));
  return count;
}

uint64_t live_buffers(rein_context context) {
  rein_pool_stats stats = REIN_POOL_STATS_INIT;
  assert_ok(rein_context_synchronize(context));
  assert_ok(rein_pool_get_stats(context, REIN_MEMORY_DEVICE, &stats));
  return stats.live_buffers;
}

void count_call(void *counter) {
  ++*(atomic_int *)counter;
}
