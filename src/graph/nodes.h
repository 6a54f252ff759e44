/* What adding a node shares with updating one in an executable. */
#ifndef RN_GRAPH_NODES_H
#define RN_GRAPH_NODES_H

#include "graph/graph.h"
#include "launch/arguments.h"
#include "launch/shape.h"

/* A checked launch in the form of a node, whose resources are added to `references`. */
rein_status rn_kernel_node(rn_function *function, const rn_shape *shape, rn_arguments *arguments,
                           rn_graph_references *references, rn_cu_kernel_node *node);

#endif
