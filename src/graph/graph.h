/* Graphs as captures and executables see them. */
#ifndef RN_GRAPH_GRAPH_H
#define RN_GRAPH_GRAPH_H

#include <rein/graph.h>

#include "runtime/tracking/graph_references.h"
#include "runtime/tracking/resource.h"

/* The driver's graph. Executables hold it too, since its nodes name theirs; so that they hold no
 * buffer by that, it is apart from rn_graph. */
typedef struct rn_topology {
  rn_object object;
  rn_context *context;
  rn_cu_graph raw; /* NULL until a capture has ended */
  uint64_t serial;
  rn_mutex lock;        /* the driver's graphs are not thread-safe; also guards the rn_graphs */
  rn_pointer_map nodes; /* each known node, and the rn_cu_graph that it is in */
  rn_pointer_map early_starts; /* the nodes that rein gave a programmatic edge */
  bool has_priorities;         /* is known to have a kernel with one, at any depth */
} rn_topology;

typedef struct rn_graph {
  rn_object object;
  rn_topology *topology;
  rn_cu_graph raw;
  struct rn_graph *outermost; /* itself, or for a conditional node's body a reference */

  /* In the outermost: */
  rn_graph_references references;
  rn_pointer_map conditions; /* each with its rn_cu_graph, until it has a node */
  bool exposed;              /* someone else may launch it */
} rn_graph;

/* With no driver's graph yet. */
rein_status rn_graph_new(rn_context *context, rn_graph **graph);
rein_status rn_graph_new_body(rn_graph *parent, rn_graph **body);

/* Enters the graph's context and locks it, to the end of the block. */
#define RN_GRAPH_ENTER(graph)                                                                      \
  RN_ENTER((graph)->topology->context);                                                            \
  RN_LOCKED(&(graph)->topology->lock)

/* Fails unless `node` is directly in `graph`. The topology is locked and its context entered. */
rein_status rn_topology_check_node(rn_topology *topology, rn_cu_graph graph, rein_node node);

/* Fails if `graph` is a body, which cannot be `used_as` that. */
rein_status rn_graph_require_outermost(const rn_graph *graph, const char *used_as);

/* Sets `has_priorities` if a node that a capture or another library added has one. The topology is
 * locked and its context entered. */
rein_status rn_graph_find_priorities(const rn_graph *graph);

#endif
