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
  rn_sw_plan *child;
  rn_sw_graph *body;
  rn_cu_graph body_handle; /* the array of one that the caller is given */
  struct rn_sw_node **after;
  size_t after_count, after_capacity, followers;
} rn_sw_node;

/* References that a graph shares with its plans: to user objects and conditions. */
typedef struct rn_sw_holdings {
  rn_sw_object **items;
  size_t count, capacity;
} rn_sw_holdings;

struct rn_sw_graph {
  rn_sw_object object;
  rn_sw_node **nodes;
  size_t count, capacity;
  rn_sw_holdings holdings;
  rn_sw_graph *parent;       /* of a conditional node's body */
  bool borrowed;             /* a capture or a node owns the handle */
  rn_cu_executable instance; /* its latest; one with conditions may have only one at a time */
};

/* The value behind a conditional handle. Kernels set it by storing to `address`. */
typedef struct rn_sw_condition {
  rn_sw_object object;
  uint64_t address;
  uint32_t initial;
  bool resets, has_node;
} rn_sw_condition;

extern const rn_sw_class rn_sw_graph_class, rn_sw_node_class, rn_sw_condition_class;

#define RN_SW_GRAPH(name, handle) RN_SW_FIND(rn_sw_graph, name, handle, &rn_sw_graph_class)
#define RN_SW_NODE(name, handle) RN_SW_FIND(rn_sw_node, name, handle, &rn_sw_node_class)

/* With a handle; NULL when memory runs out. */
rn_sw_graph *rn_sw_graph_new(void);

/* Takes the command's data, on failure too. */
rein_status rn_sw_graph_add(rn_sw_graph *graph, const rn_cu_node *after, size_t count,
                            const rn_sw_command *command, rn_sw_node **node);

/* Fails unless all are ordinary dependencies. `edges` may be NULL. */
rein_status rn_sw_check_edges(const rn_cu_edge *edges, size_t count);

/* Takes a reference of its own. */
bool rn_sw_hold(rn_sw_holdings *holdings, void *object);
void rn_sw_holdings_clear(rn_sw_holdings *holdings);

#endif
