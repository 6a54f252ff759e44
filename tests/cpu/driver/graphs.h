/* What the tests of graphs share. */
#ifndef TEST_GRAPHS_H
#define TEST_GRAPHS_H

#include "cpu/driver/raw.h"

/* One thread of add(word, amount). */
#define ADD_FIELDS(add, word, amount)                                                              \
  .function = (add), .grid = {1, 1, 1}, .block = {1, 1, 1}, .params = (void *[]) {                 \
    &(word), &(unsigned) {                                                                         \
      amount                                                                                       \
    }                                                                                              \
  }
#define ADD(add, word, amount) (&(rn_cu_kernel_node){ADD_FIELDS(add, word, amount)})

static inline rn_cu_graph new_graph(void) {
  rn_cu_graph graph = NULL;
  succeeds(cuGraphCreate(&graph, 0));
  return graph;
}

static inline rn_cu_executable instantiate(rn_cu_graph graph, unsigned flags) {
  rn_cu_executable executable = NULL;
  succeeds(cuGraphInstantiateWithFlags(&executable, graph, flags));
  return executable;
}

static inline void run(rn_cu_executable executable) {
  succeeds(cuGraphLaunch(executable, stream));
  succeeds(cuStreamSynchronize(stream));
}

static inline void destroy(rn_cu_executable executable, rn_cu_graph graph) {
  succeeds(cuGraphExecDestroy(executable));
  succeeds(cuGraphDestroy(graph));
}

static inline void run_once_and_destroy(rn_cu_graph graph) {
  rn_cu_executable executable = instantiate(graph, 0);
  run(executable);
  destroy(executable, graph);
}

static inline int type_of(rn_cu_node node) {
  int type = -1;
  succeeds(cuGraphNodeGetType(node, &type));
  return type;
}

static inline size_t node_count(rn_cu_graph graph) {
  size_t count = 0;
  succeeds(cuGraphGetNodes(graph, NULL, &count));
  return count;
}

#endif
