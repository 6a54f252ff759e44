/* Building a graph node by node. */
#include "graph/nodes.h"
#include "base/alloc.h"
#include "launch/fit.h"
#include "memory/buffer.h"
#include "memory/transfer/copy.h"
#include "runtime/callback.h"
#include "runtime/device/feature.h"
#include "runtime/event.h"

#define MOST_BODIES 4096

/* A node on its way into a graph. */
typedef struct addition {
  const rein_node *wanted;
  size_t wanted_count;
  rein_node *output;

  rn_graph *graph;
  rn_context *context;
  rn_graph_references *references;
  rn_cu_node *after;
  size_t count;
  rn_cu_node node; /* once it is in */
  uint64_t serial;
} addition;

/* The output is written last, since it may be among the nodes that the new one follows. */
static void finish(addition *adding) {
  rn_free(adding->after);
  if (adding->output)
    *adding->output = (rein_node){adding->node ? adding->serial : 0, adding->node};
}

/* The start of each public function: pins its `graph` as `self`, and takes charge of its `node`. */
#define ADDITION(adding)                                                                           \
  RN_AT_EXIT(finish)                                                                               \
  addition adding = {.wanted = after, .wanted_count = after_count, .output = node};                \
  RN_PIN(graph, self, graph);                                                                      \
  adding.graph = self;                                                                             \
  adding.context = self->topology->context;                                                        \
  adding.references = &self->outermost->references;                                                \
  adding.serial = self->topology->serial

/* Enters and locks the graph to the end of the block, and checks the nodes to follow. */
#define BEGIN(adding)                                                                              \
  RN_GRAPH_ENTER(adding.graph);                                                                    \
  REIN_TRY(resolve_dependencies(&adding))

static rein_status resolve_dependencies(addition *adding) {
  const rein_node *after = adding->wanted;
  if (!adding->wanted_count) return REIN_OK;
  RN_REQUIRE(after);
  adding->after = rn_alloc_array(adding->wanted_count, sizeof(rn_cu_node));
  if (!adding->after) return rn_fail_memory();
  RN_AT_EXIT(rn_pointer_map_free) rn_pointer_map seen = {0};
  for (size_t i = 0; i < adding->wanted_count; i++) {
    if (!after[i].graph && !after[i].raw) continue;
    rein_status status =
        rn_topology_check_node(adding->graph->topology, adding->graph->raw, after[i]);
    if (status == REIN_OK && rn_pointer_map_find(&seen, after[i].raw))
      status = RN_FAIL(REIN_ERROR_INVALID_VALUE, "the node is listed twice");
    if (status != REIN_OK) {
      rn_error_prefix("cannot add to %s: after[%zu]: ", RN_NAME(adding->graph), i);
      return status;
    }
    if (!rn_pointer_map_add(&seen, after[i].raw)) return rn_fail_memory();
    adding->after[adding->count++] = after[i].raw;
  }
  return REIN_OK;
}

static rein_status note_added(addition *adding, rein_status status) {
  if (status != REIN_OK) {
    adding->node = NULL;
    return status;
  }
  /* If memory runs out, the node is learnt from the driver when it is used. */
  rn_pointer_entry *entry = rn_pointer_map_add(&adding->graph->topology->nodes, adding->node);
  if (entry) entry->value = adding->graph->raw;
  return REIN_OK;
}

#define ADD(adding, entry, ...)                                                                    \
  note_added(adding, RN_CALL((adding)->context, entry, &(adding)->node, (adding)->graph->raw,      \
                             (adding)->count ? (adding)->after : NULL, __VA_ARGS__))

static rein_status add_empty(addition *adding) {
  return ADD(adding, cuGraphAddEmptyNode, adding->count);
}

rein_status rein_graph_add_empty(rein_graph graph, const rein_node *after, size_t after_count,
                                 rein_node *node) {
  ADDITION(adding);
  BEGIN(adding);
  return add_empty(&adding);
}

rein_status rn_kernel_node(rn_function *function, const rn_shape *shape, rn_arguments *arguments,
                           rn_graph_references *references, rn_cu_kernel_node *node) {
  REIN_TRY(rn_graph_references_claim(references, &function->module->resource));
  for (size_t i = 0; i < arguments->buffer_count; i++)
    REIN_TRY(rn_graph_references_claim(references, arguments->buffers[i]));
  *node = (rn_cu_kernel_node){.function = function->raw,
                              .shared_bytes = shape->config.shared_bytes,
                              .params = arguments->params};
  memcpy(node->grid, shape->config.grid, sizeof node->grid);
  memcpy(node->block, shape->config.block, sizeof node->block);
  return REIN_OK;
}

/* A node always waits for the whole of those before it, so `dependent` has nothing to allow. */
static rein_status set_attributes(addition *adding, const rn_shape *shape) {
  rein_status status = REIN_OK;
  for (unsigned i = 0; status == REIN_OK && i < shape->config.attribute_count; i++) {
    const rn_cu_launch_attribute *attribute = &shape->attributes[i];
    if (attribute->id != RN_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
      status = RN_CALL(adding->context, cuGraphKernelNodeSetAttribute, adding->node, attribute->id,
                       attribute->value);
  }
  if (status == REIN_OK) return REIN_OK;
  rn_pointer_entry *entry = rn_pointer_map_find(&adding->graph->topology->nodes, adding->node);
  if (entry) entry->value = NULL;
  adding->context->driver->cuGraphDestroyNode(adding->node);
  adding->node = NULL;
  return status;
}

rein_status rein_graph_add_kernel(rein_graph graph, const rein_node *after, size_t after_count,
                                  rein_function function, const rein_launch_desc *desc,
                                  const rein_arg *args, size_t count, rein_node *node) {
  ADDITION(adding);
  RN_PIN(function, kernel, function);
  REIN_TRY(rn_same_context(&kernel->object, kernel->module->resource.context, adding.context));
  RN_ARGUMENTS(arguments, kernel, args, count);
  rn_shape shape;
  REIN_TRY(rn_shape_check(kernel, desc, &shape));
  BEGIN(adding);
  if (shape.empty) return add_empty(&adding);
  REIN_TRY(rn_shape_check_fit(kernel, &shape, adding.context->device->multiprocessors));
  rn_cu_kernel_node launch;
  REIN_TRY(rn_kernel_node(kernel, &shape, &arguments, adding.references, &launch));
  REIN_TRY(ADD(&adding, cuGraphAddKernelNode, adding.count, &launch));
  if (rn_shape_attribute(&shape, RN_CU_LAUNCH_ATTRIBUTE_PRIORITY))
    self->topology->has_priorities = true;
  return set_attributes(&adding, &shape);
}

rein_status rein_graph_add_copy(rein_graph graph, const rein_node *after, size_t after_count,
                                rein_buffer to, size_t to_offset, rein_buffer from,
                                size_t from_offset, size_t size, rein_node *node) {
  ADDITION(adding);
  RN_PIN(buffer, target, to);
  RN_PIN(buffer, source, from);
  REIN_TRY(rn_copy_check(adding.context, target, to_offset, source, from_offset, size));
  BEGIN(adding);
  if (!size) return add_empty(&adding);
  REIN_TRY(rn_graph_references_claim(adding.references, target->owner));
  REIN_TRY(rn_graph_references_claim(adding.references, source->owner));
  rn_cu_copy_3d copy = rn_copy_describe(target, to_offset, source, from_offset, size);
  return ADD(&adding, cuGraphAddMemcpyNode, adding.count, &copy, adding.context->raw);
}

rein_status rein_graph_add_fill(rein_graph graph, const rein_node *after, size_t after_count,
                                rein_buffer buffer, size_t offset, const void *pattern,
                                size_t pattern_size, size_t size, rein_node *node) {
  ADDITION(adding);
  RN_PIN(buffer, target, buffer);
  REIN_TRY(rn_fill_check(adding.context, target, offset, pattern, pattern_size, size));
  BEGIN(adding);
  if (!size) return add_empty(&adding);
  REIN_TRY(rn_graph_references_claim(adding.references, target->owner));
  rn_cu_fill_node fill = {.to = target->address + offset,
                          .element_size = (unsigned)pattern_size,
                          .width = size / pattern_size,
                          .height = 1};
  memcpy(&fill.value, pattern, pattern_size);
  return ADD(&adding, cuGraphAddMemsetNode, adding.count, &fill, adding.context->raw);
}

static rein_status refuse_body(const rn_graph *graph, const char *added) {
  if (graph->outermost == graph) return REIN_OK;
  return RN_FAIL(REIN_ERROR_NOT_SUPPORTED,
                 "%s is a conditional node's body, which runs on the device alone; add the %s "
                 "after the conditional node",
                 RN_NAME(graph), added);
}

rein_status rein_graph_add_callback(rein_graph graph, const rein_node *after, size_t after_count,
                                    rein_host_callback callback, void *user, rein_node *node) {
  ADDITION(adding);
  RN_REQUIRE(callback);
  REIN_TRY(refuse_body(self, "callback"));
  RN_OWNED rn_resource *call = NULL;
  BEGIN(adding);
  REIN_TRY(rn_callback_create(adding.context, callback, user, &call));
  REIN_TRY(rn_graph_references_add(adding.references, call));
  rn_cu_host_node host = {rn_callback_run, call};
  return ADD(&adding, cuGraphAddHostNode, adding.count, &host);
}

static rein_status add_event(rein_graph graph, const rein_node *after, size_t after_count,
                             rein_event event, rein_node_kind kind, rein_node *node) {
  ADDITION(adding);
  RN_PIN(event, mark, event);
  REIN_TRY(rn_same_context(&mark->object, mark->context, adding.context));
  REIN_TRY(refuse_body(self, "event"));
  RN_OWNED rn_resource *loan = NULL;
  BEGIN(adding);
  REIN_TRY(rn_event_lend_to_graph(mark, &loan));
  REIN_TRY(rn_graph_references_add(adding.references, loan));
  return kind == REIN_NODE_EVENT_RECORD
             ? ADD(&adding, cuGraphAddEventRecordNode, adding.count, mark->raw)
             : ADD(&adding, cuGraphAddEventWaitNode, adding.count, mark->raw);
}

rein_status rein_graph_add_event_record(rein_graph graph, const rein_node *after,
                                        size_t after_count, rein_event event, rein_node *node) {
  return add_event(graph, after, after_count, event, REIN_NODE_EVENT_RECORD, node);
}

rein_status rein_graph_add_event_wait(rein_graph graph, const rein_node *after, size_t after_count,
                                      rein_event event, rein_node *node) {
  return add_event(graph, after, after_count, event, REIN_NODE_WAIT_EVENT, node);
}

static rein_status add_locked_child(addition *adding, const rn_graph *child) {
  if (child->conditions.count)
    return RN_FAIL(REIN_ERROR_NOT_SUPPORTED,
                   "%s has conditions, so the driver cannot copy it; build its nodes in place",
                   RN_NAME(child));
  REIN_TRY(resolve_dependencies(adding));
  REIN_TRY(rn_graph_references_merge(adding->references, &child->references, RN_KIND_NONE));
  REIN_TRY(rn_graph_find_priorities(child));
  adding->graph->topology->has_priorities |= child->topology->has_priorities;
  return ADD(adding, cuGraphAddChildGraphNode, adding->count, child->raw);
}

rein_status rein_graph_add_child(rein_graph graph, const rein_node *after, size_t after_count,
                                 rein_graph child, rein_node *node) {
  ADDITION(adding);
  RN_PIN(graph, inner, child);
  REIN_TRY(rn_same_context(&inner->object, inner->topology->context, adding.context));
  REIN_TRY(rn_graph_require_outermost(inner, "a child"));
  if (inner == self->outermost)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%s cannot be a child of itself", RN_NAME(inner));
  /* Two graphs are locked in order of age, so that opposite calls cannot deadlock. */
  bool inner_is_older = inner->topology->serial < adding.serial;
  RN_GRAPH_ENTER(inner_is_older ? inner : self);
  rn_mutex *younger = rn_lock(&(inner_is_older ? self : inner)->topology->lock);
  rein_status status = add_locked_child(&adding, inner);
  rn_unlock(younger);
  return status;
}

rein_status rein_graph_add_dependency(rein_graph graph, rein_node earlier, rein_node later) {
  RN_PIN(graph, self, graph);
  RN_GRAPH_ENTER(self);
  REIN_TRY(rn_topology_check_node(self->topology, self->raw, earlier));
  REIN_TRY(rn_topology_check_node(self->topology, self->raw, later));
  if (earlier.raw == later.raw)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "a node of %s cannot follow itself", RN_NAME(self));
  rn_cu_node from = earlier.raw, to = later.raw;
  rein_status status =
      RN_CALL(self->topology->context, cuGraphAddDependencies, self->raw, &from, &to, 1);
  if (status == REIN_ERROR_INVALID_VALUE)
    rn_error_prefix("%s has that dependency already: ", RN_NAME(self));
  return status;
}

rein_status rein_graph_use(rein_graph graph, rein_buffer buffer) {
  RN_PIN(graph, self, graph);
  RN_PIN(buffer, used, buffer);
  REIN_TRY(rn_buffer_check(used, self->topology->context, 0, 0, RN_READ));
  RN_GRAPH_ENTER(self);
  return rn_graph_references_claim(&self->outermost->references, used->owner);
}

/* A condition may be 0, which a key may not. */
static void *condition_key(uint64_t condition) {
  return (void *)(uintptr_t)~condition;
}

rein_status rein_graph_create_condition(rein_graph graph, bool initial, uint64_t *condition) {
  RN_OUTPUT(condition);
  RN_PIN(graph, self, graph);
  rn_context *context = self->topology->context;
  REIN_TRY(rn_require_feature(context->device, REIN_FEATURE_CONDITIONAL_NODES));
  RN_GRAPH_ENTER(self);
  /* The driver cannot take a condition back, so nothing may fail after it has made one. */
  rn_pointer_map *conditions = &self->outermost->conditions;
  if (!rn_pointer_map_reserve(conditions)) return rn_fail_memory();
  uint64_t made;
  REIN_TRY(RN_CALL(context, cuGraphConditionalHandleCreate, &made, self->raw, context->raw, initial,
                   RN_CU_GRAPH_COND_ASSIGN_DEFAULT));
  rn_pointer_map_add(conditions, condition_key(made))->value = self->raw;
  *condition = made;
  return REIN_OK;
}

typedef struct body_list {
  rn_graph **graphs; /* each a reference, or NULL */
  size_t count;
} body_list;

static void drop_bodies(body_list *list) {
  for (size_t i = 0; list->graphs && i < list->count; i++)
    RN_DROP(list->graphs[i]);
  rn_free(list->graphs);
}

static rein_status publish_bodies(rn_graph *parent, body_list *list, rein_graph *bodies) {
  if (!(list->graphs = rn_alloc_array(list->count, sizeof(rn_graph *)))) return rn_fail_memory();
  for (size_t i = 0; i < list->count; i++) {
    REIN_TRY(rn_graph_new_body(parent, &list->graphs[i]));
    REIN_TRY(RN_PUBLISH(RN_RETAIN(list->graphs[i]), &bodies[i]));
  }
  return REIN_OK;
}

static rein_status add_with_bodies(addition *adding, int type, uint64_t condition,
                                   const body_list *list) {
  RN_GRAPH_ENTER(adding->graph);
  REIN_TRY(resolve_dependencies(adding));
  rn_pointer_entry *unused =
      rn_pointer_map_find(&adding->graph->outermost->conditions, condition_key(condition));
  if (!unused || unused->value != adding->graph->raw)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the condition is not an unused one of %s; each node needs its own from "
                   "rein_graph_create_condition",
                   RN_NAME(adding->graph));
  rn_cu_node_params params = {.type = RN_CU_GRAPH_NODE_TYPE_CONDITIONAL};
  params.conditional = (rn_cu_conditional_node){.condition = condition,
                                                .type = type,
                                                .body_count = (unsigned)list->count,
                                                .context = adding->context->raw};
  REIN_TRY(ADD(adding, cuGraphAddNode, adding->count, &params));
  unused->value = NULL;
  for (size_t i = 0; i < list->count; i++)
    list->graphs[i]->raw = params.conditional.bodies[i];
  return REIN_OK;
}

/* The handles come first, since the node cannot be taken back. */
static rein_status add_conditional(rein_graph graph, const rein_node *after, size_t after_count,
                                   int type, uint64_t condition, rein_graph *body,
                                   size_t body_count, rein_node *node) {
  bool count_is_valid = body_count >= 1 && body_count <= MOST_BODIES;
  if (body && count_is_valid) memset(body, 0, body_count * sizeof *body);
  ADDITION(adding);
  RN_REQUIRE(body);
  if (!count_is_valid)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "a switch has 1 to %d bodies, not %zu", MOST_BODIES,
                   body_count);
  if (type == RN_CU_GRAPH_COND_TYPE_SWITCH)
    REIN_TRY(rn_require_feature(adding.context->device, REIN_FEATURE_SWITCH_NODES));
  RN_AT_EXIT(drop_bodies) body_list list = {.count = body_count};
  rein_status status = publish_bodies(self, &list, body);
  if (status == REIN_OK) status = add_with_bodies(&adding, type, condition, &list);
  for (size_t i = 0; status != REIN_OK && i < body_count; i++)
    rein_scope_exit(&body[i]);
  return status;
}

rein_status rein_graph_add_if(rein_graph graph, const rein_node *after, size_t after_count,
                              uint64_t condition, rein_graph *body, rein_node *node) {
  return add_conditional(graph, after, after_count, RN_CU_GRAPH_COND_TYPE_IF, condition, body, 1,
                         node);
}

rein_status rein_graph_add_while(rein_graph graph, const rein_node *after, size_t after_count,
                                 uint64_t condition, rein_graph *body, rein_node *node) {
  return add_conditional(graph, after, after_count, RN_CU_GRAPH_COND_TYPE_WHILE, condition, body, 1,
                         node);
}

rein_status rein_graph_add_switch(rein_graph graph, const rein_node *after, size_t after_count,
                                  uint64_t condition, rein_graph *bodies, size_t body_count,
                                  rein_node *node) {
  return add_conditional(graph, after, after_count, RN_CU_GRAPH_COND_TYPE_SWITCH, condition, bodies,
                         body_count, node);
}
