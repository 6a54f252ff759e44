/** @file
 * Graphs: work that is described once, by capture or node by node, and launched many times at the
 * cost of one launch.
 *
 * A graph, an executable made from it and that executable's queued launches each keep alive the
 * buffers and modules that their nodes use. Describing work blocks only when a buffer reuses memory
 * that earlier work has yet to finish with.
 */
#ifndef REIN_GRAPH_H
#define REIN_GRAPH_H

#include "launch.h"
#include "stream.h"

#ifdef __cplusplus
#include <initializer_list>
#include <type_traits>
#endif

/** A node of a graph. It is a plain value, valid while its graph lives; zero is "none". */
typedef struct rein_node {
  uint64_t graph; /**< Tells graphs apart. */
  void *raw;      /**< The driver's CUgraphNode. */
} rein_node;

/** Every kind of node that rein adds, as X(NAME, number). Each is the constant REIN_NODE_NAME. */
#define REIN_NODE_KINDS(X)                                                                         \
  X(KERNEL, 0)                                                                                     \
  X(MEMCPY, 1)                                                                                     \
  X(MEMSET, 2)                                                                                     \
  X(HOST, 3)                                                                                       \
  X(GRAPH, 4) X(EMPTY, 5) X(WAIT_EVENT, 6) X(EVENT_RECORD, 7) X(BATCH_MEM_OP, 12) X(CONDITIONAL, 13)

/** The driver's CUgraphNodeType. Another library's captured work may have kinds not listed. */
typedef int32_t rein_node_kind;
#define REIN_NODE_CONSTANT_(name, number) REIN_NODE_##name = number,
enum { REIN_NODE_KINDS(REIN_NODE_CONSTANT_) };
#undef REIN_NODE_CONSTANT_

/** @name Capture
 * While a stream captures, the work queued on it, by rein or by any other library, becomes nodes
 * and does not run. Another stream joins the capture by waiting for an event recorded in it, and
 * must be waited for in turn before the end. A call of rein's that would break the capture is
 * refused, and the capture goes on. Any thread may add to it, end it or release it.
 * @{
 */

/** Begins a capture. Releasing the handle abandons it, and the stream works as before. Blocks
 * while another thread is waiting for the whole context, since that would break the capture.
 *
 * - REIN_ERROR_ILLEGAL_STATE: the stream is capturing already.
 * - REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED: it is the NULL stream or one of the two special ones.
 */
REIN_CHECKED rein_status rein_capture_begin(rein_stream stream, rein_capture *capture);

/** Ends the capture and gives its graph. The capture's handle is consumed and its streams work as
 * before, on failure too.
 *
 * - REIN_ERROR_STREAM_CAPTURE_UNJOINED: a stream joined, added work and was not waited for.
 * - REIN_ERROR_STREAM_CAPTURE_INVALIDATED: a call from outside rein broke the capture.
 * - REIN_ERROR_ILLEGAL_STATE: it was ended through a clone of the handle.
 */
REIN_CHECKED rein_status rein_capture_end(rein_capture *capture, rein_graph *graph);

/** The node that the latest work on `stream` became, for use with the graph that the capture gives.
 * It is REIN_ERROR_ILLEGAL_STATE if the stream is not in this capture, or if no single node is last
 * on it: ask right after queueing the work.
 */
REIN_CHECKED rein_status rein_capture_last_node(rein_capture capture, rein_stream stream,
                                                rein_node *node);

/** @}
 * @name Building
 * Each rein_graph_add_* adds a node that runs after the `after_count` nodes of `after`, of which
 * those that are zero are skipped. `node` is optional, and may point into `after`. A node of
 * another graph, or one listed twice, is REIN_ERROR_INVALID_VALUE. A failure adds nothing. Captured
 * graphs can be added to as well.
 * @{
 */

/** The `after, after_count` of a node that follows nothing. */
#define REIN_AFTER_NOTHING NULL, 0

#ifdef __cplusplus
namespace rein {
template <size_t count>
std::integral_constant<size_t, count> count_nodes(const rein_node (&)[count]);
}
#define REIN_AFTER(...)                                                                            \
  std::initializer_list<rein_node>{__VA_ARGS__}.begin(),                                           \
      decltype(rein::count_nodes({__VA_ARGS__}))::value
#else
/** The `after, after_count` of a node that follows the given ones. */
#define REIN_AFTER(...)                                                                            \
  (const rein_node[]){__VA_ARGS__}, sizeof((const rein_node[]){__VA_ARGS__}) / sizeof(rein_node)
#endif

/** Creates a graph with no nodes. */
REIN_CHECKED rein_status rein_graph_create(rein_context context, rein_graph *graph);

/** A kernel, with the checks and errors of rein_launch(). An empty grid adds an empty node, and
 * `dependent` has no effect. */
REIN_CHECKED rein_status rein_graph_add_kernel(rein_graph graph, const rein_node *after,
                                               size_t after_count, rein_function function,
                                               const rein_launch_desc *desc, const rein_arg *args,
                                               size_t count, rein_node *node);

/** A copy, with the checks and errors of rein_copy(). Size 0 adds an empty node. */
REIN_CHECKED rein_status rein_graph_add_copy(rein_graph graph, const rein_node *after,
                                             size_t after_count, rein_buffer to, size_t to_offset,
                                             rein_buffer from, size_t from_offset, size_t size,
                                             rein_node *node);

/** A fill, with the checks and errors of rein_fill(). Size 0 adds an empty node. */
REIN_CHECKED rein_status rein_graph_add_fill(rein_graph graph, const rein_node *after,
                                             size_t after_count, rein_buffer buffer, size_t offset,
                                             const void *pattern, size_t pattern_size, size_t size,
                                             rein_node *node);

/** A call on the host at each launch, under the rules of rein_stream_callback(). In a conditional
 * node's body it is REIN_ERROR_NOT_SUPPORTED.
 */
REIN_CHECKED rein_status rein_graph_add_callback(rein_graph graph, const rein_node *after,
                                                 size_t after_count, rein_host_callback callback,
                                                 void *user, rein_node *node);

/** Records the event at each launch, to be waited for and timed from outside; the graph keeps it
 * alive. In a conditional node's body it is REIN_ERROR_NOT_SUPPORTED.
 */
REIN_CHECKED rein_status rein_graph_add_event_record(rein_graph graph, const rein_node *after,
                                                     size_t after_count, rein_event event,
                                                     rein_node *node);

/** Waits for the event's latest record as of each launch. Otherwise as
 * rein_graph_add_event_record().
 */
REIN_CHECKED rein_status rein_graph_add_event_wait(rein_graph graph, const rein_node *after,
                                                   size_t after_count, rein_event event,
                                                   rein_node *node);

/** A node that does nothing but order others. */
REIN_CHECKED rein_status rein_graph_add_empty(rein_graph graph, const rein_node *after,
                                              size_t after_count, rein_node *node);

/** A copy of `child` as it is now. A child that has conditions is REIN_ERROR_NOT_SUPPORTED, one of
 * another context REIN_ERROR_INVALID_CONTEXT, and a body or the graph itself
 * REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_graph_add_child(rein_graph graph, const rein_node *after,
                                              size_t after_count, rein_graph child,
                                              rein_node *node);

/** Makes `later` run after `earlier`. If it does so already by a direct edge, or they are one node,
 * it is REIN_ERROR_INVALID_VALUE. rein_graph_instantiate() finds cycles.
 */
REIN_CHECKED rein_status rein_graph_add_dependency(rein_graph graph, rein_node earlier,
                                                   rein_node later);

/** Keeps alive a buffer that the graph uses unseen, through an address stored in another, say. */
REIN_CHECKED rein_status rein_graph_use(rein_graph graph, rein_buffer buffer);

/** @}
 * @name Conditional nodes
 * These need REIN_FEATURE_CONDITIONAL_NODES.
 * @{
 */

/** Creates a condition, which is `initial` at the start of each launch. A kernel takes it as a
 * 64-bit argument and changes it with `cudaGraphSetConditional(condition, value)`. It must get
 * exactly one node, in this same graph.
 */
REIN_CHECKED rein_status rein_graph_create_condition(rein_graph graph, bool initial,
                                                     uint64_t *condition);

/** A node that runs its body once if the condition is not 0. `*body` is a new handle to an empty
 * graph inside the node: add to it, with rein_graph_add_child() for captured work. A condition that
 * is not an unused one of `graph` is REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_graph_add_if(rein_graph graph, const rein_node *after,
                                           size_t after_count, uint64_t condition, rein_graph *body,
                                           rein_node *node);

/** As rein_graph_add_if(), but the body runs again for as long as the condition is not 0. */
REIN_CHECKED rein_status rein_graph_add_while(rein_graph graph, const rein_node *after,
                                              size_t after_count, uint64_t condition,
                                              rein_graph *body, rein_node *node);

/** As rein_graph_add_if(), but of its `body_count` bodies, from 1 to 4,096, it runs the one that
 * the condition numbers, and none if there is no such body. A condition starts as 0 or 1, so any
 * other choice takes a kernel. Each of `bodies` is a new handle. Needs REIN_FEATURE_SWITCH_NODES.
 */
REIN_CHECKED rein_status rein_graph_add_switch(rein_graph graph, const rein_node *after,
                                               size_t after_count, uint64_t condition,
                                               rein_graph *bodies, size_t body_count,
                                               rein_node *node);

/** @}
 * @name Inspecting
 * @{
 */

/** Writes up to `capacity` of the graph's nodes, and the number of all of them to `*count`. */
REIN_CHECKED rein_status rein_graph_nodes(rein_graph graph, rein_node *nodes, size_t capacity,
                                          size_t *count);

/** What the node does. */
REIN_CHECKED rein_status rein_graph_node_kind(rein_graph graph, rein_node node,
                                              rein_node_kind *kind);

/** Writes the graph to a file in Graphviz's DOT language. The layout is the driver's. A file that
 * cannot be written is REIN_ERROR_OPERATING_SYSTEM, or _FILE_NOT_FOUND if its folder is missing.
 */
REIN_CHECKED rein_status rein_graph_write_dot(rein_graph graph, const char *path);

/** A new handle to the graph's context. */
REIN_CHECKED rein_status rein_graph_context(rein_graph graph, rein_context *context);

/** The driver's CUgraph, valid while the graph lives. You may add nodes to it, but not remove any.
 * Keep the graph for as long as you launch anything made from this.
 */
REIN_CHECKED rein_status rein_graph_raw(rein_graph graph, void **raw);

/** @}
 * @name Executables
 * @{
 */

/** Prepares the graph, as it is now, for launching. A cycle, a condition with no node, or a body in
 * place of its graph is REIN_ERROR_INVALID_VALUE. A graph with conditions has one executable at a
 * time: a second is REIN_ERROR_NOT_SUPPORTED.
 *
 * If any kernel has a priority other than 0, from its launch or from the stream that captured it,
 * each runs at its own, and an update cannot change that. Otherwise all take the launching
 * stream's.
 */
REIN_CHECKED rein_status rein_graph_instantiate(rein_graph graph, rein_executable *executable);

/** Queues one run of the executable. Its runs never overlap, whatever their streams. The cost does
 * not depend on how many buffers it uses. On a capturing stream it is
 * REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, and on another context's REIN_ERROR_INVALID_CONTEXT.
 */
REIN_CHECKED rein_status rein_executable_launch(rein_executable executable, rein_stream stream);

/** Gives later launches the kernels, arguments and buffers of `graph`, and lets go of the earlier
 * buffers. The graph must have the same kinds of node, added in the same order, with the same
 * dependencies. Otherwise it is REIN_ERROR_GRAPH_EXEC_UPDATE_FAILURE, and nothing changes.
 */
REIN_CHECKED rein_status rein_executable_update(rein_executable executable, rein_graph graph);

/** Changes one kernel node for later launches, with the checks and errors of rein_launch(); with an
 * empty grid the node does nothing. `node` is from the graph that was instantiated, which need not
 * live on, and not from a body. The executable holds the buffers that the node had in that graph
 * until rein_executable_update(). The node keeps its priority, and changing `cooperative` or
 * `cluster` is REIN_ERROR_INVALID_VALUE. So is an empty grid, or a kernel built without
 * `overlap_starts`, for a node that a capture has let start early.
 */
REIN_CHECKED rein_status rein_executable_set_kernel(rein_executable executable, rein_node node,
                                                    rein_function function,
                                                    const rein_launch_desc *desc,
                                                    const rein_arg *args, size_t count);

/** Turns a kernel, copy or fill off or on again for later launches. While it is off it only orders
 * other nodes, and neither rein_executable_set_kernel() nor an update turns it on. `node` is as for
 * rein_executable_set_kernel(). An empty node is accepted. Any other kind, or a kernel that a
 * capture has let start early, is REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_executable_set_enabled(rein_executable executable, rein_node node,
                                                     bool enabled);

/** A new handle to the executable's context. */
REIN_CHECKED rein_status rein_executable_context(rein_executable executable, rein_context *context);

/** The driver's CUgraphExec, valid while the executable lives. rein cannot see your launches of it,
 * so its buffers are reused only after all work in the context, as with rein_buffer_raw().
 */
REIN_CHECKED rein_status rein_executable_raw(rein_executable executable, void **raw);

/** @} */

#endif
