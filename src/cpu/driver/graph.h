/* Graphs, their nodes and their edges, as a caller edits them. */
#ifndef RN_CPU_DRIVER_GRAPH_H
#define RN_CPU_DRIVER_GRAPH_H

#include "cpu/driver/attributes.h"
#include "cpu/driver/command.h"

/* Bounds the recursion through child graphs and conditional bodies. */
#define RN_SW_NESTING_LIMIT 64

typedef struct rn_sw_graph rn_sw_graph;

/* The graphs that a node owns: a child, or a conditional node's bodies. */
typedef struct rn_sw_bodies {
  rn_sw_graph **graphs;
  rn_cu_graph *handles; /* cuGraphAddNode gives its caller a pointer to these */
  size_t count;
} rn_sw_bodies;

typedef struct rn_sw_node {
  rn_sw_object object;
  rn_sw_graph *graph;
  size_t index;
  rn_sw_command command;
  rn_sw_bodies bodies;
  rn_cu_node original; /* the node that it is a clone of */

  /* These are only read back. */
  rn_cu_node_params given; /* what the caller gave; zero in a node that was captured */
  rn_sw_attributes attributes;
  void **arguments; /* a kernel's, as pointers into the command's data; made on demand */

  struct rn_sw_node **after; /* the nodes that it depends on */
  size_t after_count, after_capacity;
  size_t dependents; /* how many nodes depend on it */
} rn_sw_node;

/* References that a graph shares with its snapshots: to user objects, conditions and memory. */
typedef struct rn_sw_references {
  rn_sw_object **items;
  size_t count, capacity;
} rn_sw_references;

struct rn_sw_graph {
  rn_sw_object object;
  rn_sw_node **nodes;
  size_t count, capacity;
  rn_sw_references retained;
  rn_sw_node *owner;         /* the node that it is the child or a body of */
  unsigned captures;         /* that are adding to it */
  bool has_memory;           /* allocation or free nodes, here or in a child */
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

/* Fails if a node or a capture owns the graph. */
rein_status rn_sw_check_independent(const rn_sw_graph *graph);

/* Fails if that many `levels` of graphs do not fit under `graph`. */
rein_status rn_sw_check_depth(const rn_sw_graph *graph, unsigned levels);

/* A deep copy that has a handle. */
rein_status rn_sw_graph_clone(const rn_sw_graph *graph, rn_sw_graph **clone);

/* Where a new node goes. */
typedef struct rn_sw_place {
  rn_sw_graph *graph;
  const rn_cu_node *after;
  size_t count;
  rn_sw_node *node; /* once it is added */
} rn_sw_place;

/* Takes the command's data, on failure too. */
rein_status rn_sw_graph_add(rn_sw_place *place, const rn_sw_command *command);

/* Makes room for `count` graphs, which are NULL until they are set. */
rein_status rn_sw_bodies_reserve(rn_sw_bodies *bodies, size_t count);
void rn_sw_bodies_clear(rn_sw_bodies *bodies);

/* The node takes over the graphs, in place of any that it had, and leaves `given` empty. */
void rn_sw_node_adopt(rn_sw_node *node, rn_sw_bodies *given);

/* Has `to` follow `from`, unless that is not allowed. */
rein_status rn_sw_add_edge(rn_cu_node from, rn_sw_node *to);
bool rn_sw_has_edge(const rn_sw_node *from, const rn_sw_node *to);
void rn_sw_remove_edge(rn_sw_node *from, rn_sw_node *to); /* if there is one */

/* Fails unless all are ordinary dependencies. `edges` may be NULL. */
rein_status rn_sw_check_edges(const rn_cu_edge *edges, size_t count);

/* Retains `object`. False when memory runs out. */
bool rn_sw_references_add(rn_sw_references *retained, void *object);
bool rn_sw_references_add_all(rn_sw_references *retained, const rn_sw_references *others);
void rn_sw_references_clear(rn_sw_references *retained);

#endif
