/* Objects that queued work can use, and that are disposed of only once it has finished. */
#ifndef RN_RUNTIME_TRACKING_RESOURCE_H
#define RN_RUNTIME_TRACKING_RESOURCE_H

#include "runtime/tracking/fence.h"

typedef struct rn_resource rn_resource;

/* Frees a released resource. The context is entered, or lost: use RN_DISPOSE. */
typedef rein_status rn_dispose(rn_resource *resource);

/* Embed it as the first member: `union { rn_object object; rn_resource resource; };`. */
struct rn_resource {
  rn_object object;
  rn_context *context;
  _Atomic uint64_t timelines, epoch;   /* its rn_usage */
  _Atomic uint64_t declared_timelines; /* that may use it, unseen, until it is released */
  rn_usage inherited; /* an earlier owner's work on the same memory, on one timeline */

  /* Once released: */
  rn_waiter waiter;
  rn_dispose *dispose;
  size_t weight;
  bool stalls;
};

/* Takes a reference to `context`, which its deferred free gives up. */
void rn_resource_init(rn_resource *resource, const rn_class *type, rn_context *context);

/* The same for memory that `inherited` may still be running on. The caller keeps `context` alive.
 */
static inline void rn_resource_inherit(rn_resource *resource, const rn_class *type,
                                       rn_context *context, rn_usage inherited) {
  rn_object_init(&resource->object, type);
  resource->context = context;
  atomic_init(&resource->timelines, inherited.timelines);
  atomic_init(&resource->epoch, inherited.epoch);
  atomic_init(&resource->declared_timelines, 0);
  resource->inherited = inherited;
}

static inline void rn_resource_stamp(rn_resource *resource, rn_usage usage) {
  if (RN_UNLIKELY(usage.timelines &
                  ~atomic_load_explicit(&resource->timelines, memory_order_relaxed)))
    atomic_fetch_or(&resource->timelines, usage.timelines);
  rn_raise(&resource->epoch, usage.epoch);
}

/* Declares that work which rein cannot see may use the resource on `timeline`. */
void rn_resource_declare(rn_resource *resource, unsigned timeline);

/* All the work that may be using the resource as of now. */
rn_usage rn_resource_usage(rn_resource *resource);

/* For rn_class.settle. */
rein_status rn_resource_settle(rn_object *object);

/* For a resource that must be freed at once: blocks until its work
 * has finished or a reset has stopped it. No lock is held. */
rein_status rn_resource_synchronize(rn_resource *resource);

/* Gives the driver any held work that may use the resource. No lock is held. */
void rn_resource_submit_work(rn_resource *resource);

/* For a released resource that the driver itself frees only after all work in the context: that
 * covers any use of its address, so it needs no fence of rein's. No lock is held. */
void rn_resource_leave_fence_to_driver(rn_resource *resource);

static inline bool rn_resource_is_exposed(const rn_resource *resource) {
  return atomic_load(&resource->declared_timelines) & RN_CONTEXT_TIMELINE_BIT;
}

#endif
