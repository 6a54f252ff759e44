/* Launching graphs. */
#include "counter.h"

#define NODES 1000
#define MANY_BUFFERS 10000
/* Few enough that the driver's queue never fills. */
#define QUEUED 100

typedef struct graphs {
  const bench *on;
  bench_counter counter;
  unsigned nodes;
  rein_executable executable;
  rn_cu_executable raw;
  uint64_t total;
} graphs;

static void make_rein_graph(graphs *self, unsigned extra_buffers) {
  const bench *on = self->on;
  REIN_SCOPED(rein_graph, graph);
  rein_capture capture;
  BENCH_OK(rein_capture_begin(on->stream, &capture));
  bench_counter_launch(&self->counter, on->stream, self->nodes);
  BENCH_OK(rein_capture_end(&capture, &graph));
  for (unsigned i = 0; i < extra_buffers; i++) {
    REIN_SCOPED(rein_buffer, buffer);
    BENCH_OK(rein_buffer_create(on->stream, 256, NULL, &buffer));
    BENCH_OK(rein_graph_use(graph, buffer));
  }
  BENCH_OK(rein_graph_instantiate(graph, &self->executable));
}

static void make_raw_graph(graphs *self) {
  const bench *on = self->on;
  rn_cu_graph graph;
  bench_push_context(on);
  BENCH_RAW(on, cuStreamBeginCapture, on->raw_stream, RN_CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  bench_counter_launch_raw(on, &self->counter, on->raw_stream, self->nodes);
  BENCH_RAW(on, cuStreamEndCapture, on->raw_stream, &graph);
  BENCH_RAW(on, cuGraphInstantiateWithFlags, &self->raw, graph, 0);
  BENCH_RAW(on, cuGraphDestroy, graph);
  bench_pop_context(on);
}

static void make_graphs(graphs *self, unsigned nodes, unsigned extra_buffers) {
  self->nodes = nodes;
  make_rein_graph(self, extra_buffers);
  make_raw_graph(self);
}

static void release_graphs(graphs *self) {
  BENCH_OK(rein_executable_release(&self->executable));
  BENCH_RAW(self->on, cuGraphExecDestroy, self->raw);
}

/* A large graph is timed to its completion, and a small one for the host's cost of queueing it. */
static unsigned launches_in_round(graphs *self) {
  unsigned launches = self->nodes == NODES ? 1 : QUEUED;
  self->total += launches * self->nodes;
  return launches;
}

static double seconds_each(unsigned launches, double start, double queued) {
  return launches == 1 ? bench_seconds() - start : (queued - start) / launches;
}

static double rein_round(void *state) {
  graphs *self = state;
  unsigned launches = launches_in_round(self);
  double start = bench_seconds();
  for (unsigned i = 0; i < launches; i++)
    BENCH_OK(rein_executable_launch(self->executable, self->on->stream));
  double queued = bench_seconds();
  BENCH_OK(rein_stream_synchronize(self->on->stream));
  return seconds_each(launches, start, queued);
}

static double raw_round(graphs *self, bool as_graph) {
  const bench *on = self->on;
  unsigned launches = launches_in_round(self);
  bench_push_context(on);
  double start = bench_seconds();
  for (unsigned i = 0; i < launches; i++) {
    if (as_graph)
      BENCH_RAW(on, cuGraphLaunch, self->raw, on->raw_stream);
    else
      bench_counter_launch_raw(on, &self->counter, on->raw_stream, self->nodes);
  }
  double queued = bench_seconds();
  BENCH_RAW(on, cuStreamSynchronize, on->raw_stream);
  double seconds = seconds_each(launches, start, queued);
  bench_pop_context(on);
  return seconds;
}

static double raw_graph_round(void *state) {
  return raw_round(state, true);
}

static double raw_launches_round(void *state) {
  return raw_round(state, false);
}

static void compare(graphs *self, bench_row row) {
  row.rein = rein_round;
  row.state = self;
  row.rounds = 201;
  bench_compare(self->on, &row);
}

void bench_graph(const bench *on) {
  graphs self = {.on = on, .counter = bench_counter_create(on)};
  make_graphs(&self, NODES, 0);
  compare(&self, (bench_row){"graph of 1,000 launches", "raw graph", BENCH_COST, 1.02,
                             .baseline = raw_graph_round});
  compare(&self, (bench_row){"graph of 1,000 launches", "raw launches", BENCH_SPEEDUP,
                             .baseline = raw_launches_round});
  release_graphs(&self);

  make_graphs(&self, 1, 0);
  compare(&self, (bench_row){"queue a graph, 2 buffers", "cuGraphLaunch", BENCH_COST,
                             .baseline = raw_graph_round});
  release_graphs(&self);

  make_graphs(&self, 1, MANY_BUFFERS);
  compare(&self, (bench_row){"queue a graph, 10,000 buffers", "cuGraphLaunch", BENCH_COST,
                             .baseline = raw_graph_round});
  release_graphs(&self);
  bench_counter_finish(on, &self.counter, self.total);
}
