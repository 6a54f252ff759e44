/* A caller's resource whose lifetime follows graphs and their launches. */
#include "cpu/driver/graph.h"
#include "cpu/driver/host_function.h"
#include "cpu/driver/queue.h"

typedef struct user_object {
  rn_sw_object object;
  uint64_t callers;       /* references that the program holds */
  uint64_t graphs;        /* how many graph_references there are to it */
  rn_sw_work *destructor; /* made ahead, so that the last release cannot fail */
} user_object;

/* A graph's hold on a user object, which the graph shares with its snapshots and clones. */
typedef struct graph_reference {
  rn_sw_object object;
  user_object *target;
  uint64_t count;
} graph_reference;

static void destroy_if_unused(user_object *self) {
  if (self->callers || self->graphs) return;
  rn_sw_enqueue_detached(self->destructor);
  rn_sw_close_handle(self);
}

static void destroy_graph_reference(rn_sw_object *object) {
  user_object *target = ((graph_reference *)object)->target;
  target->graphs--;
  destroy_if_unused(target);
}

static const rn_sw_class user_class = {.name = "user object",
                                       .bad_handle = REIN_ERROR_INVALID_VALUE};
static const rn_sw_class graph_reference_class = {.name = "reference to a user object",
                                                  .destroy = destroy_graph_reference};

rein_status rn_sw_cuUserObjectCreate(rn_cu_user_object *object, void *user,
                                     rn_cu_host_function destroy, unsigned references,
                                     unsigned flags) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(object);
  RN_SW_REQUIRE(destroy);
  RN_SW_CHECK(references, "an object starts with at least one reference");
  RN_SW_CHECK(flags == RN_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, "NO_DESTRUCTOR_SYNC is required");
  REIN_TRY(rn_sw_ensure_worker());
  RN_SW_NEW(user_object, self, &user_class);
  self->destructor = rn_alloc(sizeof *self->destructor);
  if (!self->destructor) {
    rn_sw_release(self);
    return rn_sw_fail_memory();
  }
  self->destructor->command = rn_sw_host_command(destroy, user);
  self->callers = references;
  *object = rn_sw_open_handle(self, NULL);
  return REIN_OK;
}

static rein_status check_count(unsigned count, uint64_t most) {
  RN_SW_CHECK(count && count <= most, "the caller does not have %u references", count);
  return REIN_OK;
}

rein_status rn_sw_cuUserObjectRetain(rn_cu_user_object object, unsigned count) {
  RN_SW_ENTER();
  RN_SW_FIND(user_object, self, object, &user_class);
  REIN_TRY(check_count(count, INT32_MAX));
  self->callers += count;
  return REIN_OK;
}

rein_status rn_sw_cuUserObjectRelease(rn_cu_user_object object, unsigned count) {
  RN_SW_ENTER();
  RN_SW_FIND(user_object, self, object, &user_class);
  REIN_TRY(check_count(count, self->callers));
  self->callers -= count;
  destroy_if_unused(self);
  return REIN_OK;
}

static rein_status add_reference(rn_sw_graph *holder, user_object *target, uint64_t count) {
  RN_SW_NEW(graph_reference, reference, &graph_reference_class);
  reference->target = target;
  reference->count = count;
  target->graphs++;
  bool held = rn_sw_references_add(&holder->retained, reference);
  rn_sw_release(reference);
  return held ? REIN_OK : rn_sw_fail_memory();
}

rein_status rn_sw_cuGraphRetainUserObject(rn_cu_graph graph, rn_cu_user_object object,
                                          unsigned count, unsigned flags) {
  RN_SW_ENTER();
  RN_SW_GRAPH(holder, graph);
  RN_SW_FIND(user_object, self, object, &user_class);
  REIN_TRY(rn_sw_check_flags(flags, RN_CU_GRAPH_USER_OBJECT_MOVE));
  REIN_TRY(check_count(count, flags ? self->callers : UINT64_MAX));
  REIN_TRY(add_reference(holder, self, count));
  if (flags) self->callers -= count;
  return REIN_OK;
}

static uint64_t references_in(const rn_sw_object *held, const user_object *target) {
  const graph_reference *reference = (const graph_reference *)held;
  return held->type == &graph_reference_class && reference->target == target ? reference->count : 0;
}

/* Others share the graph's holds, so one for what is left takes the place of them all. */
rein_status rn_sw_cuGraphReleaseUserObject(rn_cu_graph graph, rn_cu_user_object object,
                                           unsigned count) {
  RN_SW_ENTER();
  RN_SW_GRAPH(holder, graph);
  RN_SW_FIND(user_object, self, object, &user_class);
  rn_sw_references *retained = &holder->retained;
  size_t earlier = retained->count;
  uint64_t total = 0;
  for (size_t i = 0; i < earlier; i++)
    total += references_in(retained->items[i], self);
  RN_SW_CHECK(count && count <= total, "the graph does not have %u references", count);
  if (count < total) REIN_TRY(add_reference(holder, self, total - count));
  for (size_t i = earlier; i--;) {
    rn_sw_object *held = retained->items[i];
    if (!references_in(held, self)) continue;
    retained->items[i] = retained->items[--retained->count];
    rn_sw_release(held);
  }
  return REIN_OK;
}
