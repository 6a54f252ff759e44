/* The resources that a graph keeps alive. Its launches are stamped on the executable alone, and
 * that usage passes to the resources when they are let go, so a launch never visits them. */
#ifndef RN_RUNTIME_TRACKING_GRAPH_REFERENCES_H
#define RN_RUNTIME_TRACKING_GRAPH_REFERENCES_H

#include "base/pointer_map.h"
#include "runtime/tracking/resource.h"

/* A set, with a reference to each member. Zero is empty. Its owner provides the locking. */
typedef struct rn_graph_references {
  rn_pointer_map resources;
} rn_graph_references;

rein_status rn_graph_references_add(rn_graph_references *references, rn_resource *resource);

/* The same for a resource that is new to graphs. A graph may be launched on any stream, so this
 * waits for an earlier owner's work on the memory. The context is entered. */
rein_status rn_graph_references_claim(rn_graph_references *references, rn_resource *resource);

/* Adds the members of `from` that are of `kind`, or all for RN_KIND_NONE. */
rein_status rn_graph_references_merge(rn_graph_references *references,
                                      const rn_graph_references *from, rn_kind kind);

/* Notes that the work of `usage` uses every member, and so may any other work if `unseen`. */
void rn_graph_references_stamp(const rn_graph_references *references, rn_usage usage, bool unseen);

/* Call it with no lock held. */
void rn_graph_references_clear(rn_graph_references *references);

#endif
