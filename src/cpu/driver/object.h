/* The software driver's objects. A caller's handle is an id that is looked up and never reused, so
 * a stale or forged one is an error. Everything here needs the driver's lock. */
#ifndef RN_CPU_DRIVER_OBJECT_H
#define RN_CPU_DRIVER_OBJECT_H

#include "base/list.h"
#include "cpu/driver/entry.h"

typedef struct rn_sw_object rn_sw_object;

typedef struct rn_sw_class {
  const char *name;
  rein_status bad_handle;                /* the status for one, or 0 for INVALID_HANDLE */
  void (*close)(rn_sw_object *object);   /* optional: called when its handle is closed */
  void (*destroy)(rn_sw_object *object); /* optional: frees what it holds, but not the object */
} rn_sw_class;

/* Each kind of object has this as its first member, named `object`. Queued work holds references,
 * so an object may outlive its handle. */
struct rn_sw_object {
  const rn_sw_class *type;
  size_t references;
  uintptr_t id;    /* 0 unless it has a handle */
  rn_link sibling; /* in its owner's list */
};

/* Ids below this are fixed handles: the special streams, primary contexts and default pools. */
#define RN_SW_FIRST_ID 0x1000

/* Zeroed, with one reference; NULL when memory runs out. */
void *rn_sw_new(const rn_sw_class *type, size_t size);
#define RN_SW_NEW(type, name, kind)                                                                \
  type *name = rn_sw_new(kind, sizeof *name);                                                      \
  if (!name) return rn_sw_fail_memory()

/* Both accept NULL. */
void *rn_sw_retain(void *object);
void rn_sw_release(void *object);

/* Gives the object a handle, which takes over one reference. If `owned` is not NULL, the object
 * joins that list, so that its owner can close the handles of all that it owns. */
void *rn_sw_open_handle(void *object, rn_link *owned);

/* Makes the handle invalid, and gives up its reference. */
void rn_sw_close_handle(void *object);
void rn_sw_close_handles(rn_link *owned);

static inline void *rn_sw_handle(const void *object) {
  return object ? (void *)((const rn_sw_object *)object)->id : NULL;
}

/* Counts the objects of a list, and writes the handles of the first `capacity`. */
size_t rn_sw_list_handles(const rn_link *owned, void *handles, size_t capacity);

/* NULL unless `handle` is a live one of that class. */
void *rn_sw_find(const void *handle, const rn_sw_class *type);

/* Declares `name` as the object behind `handle`, or returns the failure. */
#define RN_SW_FIND(type, name, handle, kind)                                                       \
  type *name = rn_sw_find((const void *)(handle), kind);                                           \
  if (!name) return rn_sw_fail_handle(kind)

static inline rein_status rn_sw_fail_handle(const rn_sw_class *type) {
  rein_status status = type->bad_handle ? type->bad_handle : REIN_ERROR_INVALID_HANDLE;
  return RN_SW_FAIL(status, "the %s was destroyed or never existed", type->name);
}

#endif
