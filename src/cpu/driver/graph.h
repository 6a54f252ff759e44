/* Graphs, their nodes and their edges, as a caller edits them. */
#ifndef RN_CPU_DRIVER_GRAPH_H
#define RN_CPU_DRIVER_GRAPH_H

#include "cpu/driver/command.h"

/* Bounds the recursion through child graphs and conditional bodies. */
#define RN_SW_NESTING_LIMIT 64

typedef struct rn_sw_graph rn_sw_graph;

typedef struct rn_sw_node {
  rn_sw_object object;
  rn_sw_graph *graph;
  size_t index;
  rn_sw_command command;
  rn_sw_snapshot *child;     /* of a child graph node */
  rn_sw_graph *body;         /* of a conditional node */
  rn_cu_graph body_handle;   /* cuGraphAddNode gives its caller a pointer to this */
  struct rn_sw_node **after; /* the nodes that it depends on */
  size_t after_count, after_capacity;
  size_t dependents; /* how many nodes depend on it */
} rn_sw_node;

/* References that a graph shares with its snapshots: to user objects and conditions. */
typedef struct rn_sw_references {
  rn_sw_object **items;
  size_t count, capacity;
} rn_sw_references;

struct rn_sw_graph {
  rn_sw_object object;
  rn_sw_node **nodes;
  size_t count, capacity;
  rn_sw_references retained;
  rn_sw_graph *parent;       /* of a conditional node's body */
  bool borrowed;             /* a capture or a node owns the handle */
  rn_cu_executable instance; /* the latest executable graph that was made from it */
};

/* The value behind a conditional handle. Kernels set it by storing to `address`. */
typedef struct rn_sw_condition {
  rn_sw_object object;
  uint64_t address;
  uint32_t initial;
  bool resets; /* to `initial`, at each launch */
  bool has_node;
} rn_sw_condition;

extern const rn_sw_class rn_sw_graph_class, rn_sw_node_class, rn_sw_condition_class;

#define RN_SW_GRAPH(name, handle) RN_SW_FIND(rn_sw_graph, name, handle, &rn_sw_graph_class)
#define RN_SW_NODE(name, handle) RN_SW_FIND(rn_sw_node, name, handle, &rn_sw_node_class)

/* An empty graph that has a handle, or NULL when memory runs out. */
rn_sw_graph *rn_sw_graph_new(void);

/* Adds a node that depends on `after`. Takes the command's data, on failure too. */
rein_status rn_sw_graph_add(rn_sw_graph *graph, const rn_cu_node *after, size_t count,
                            const rn_sw_command *command, rn_sw_node **node);

/* Fails unless all are ordinary dependencies. `edges` may be NULL. */
rein_status rn_sw_check_edges(const rn_cu_edge *edges, size_t count);

/* Retains `object`. False when memory runs out. */
bool rn_sw_references_add(rn_sw_references *retained, void *object);
void rn_sw_references_clear(rn_sw_references *retained);

#endif
