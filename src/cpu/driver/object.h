/* The software driver's objects. A caller's handle is an id that is looked up and never reused, so
 * a stale or forged one is an error. Everything here needs the driver's lock. */
#ifndef RN_CPU_DRIVER_OBJECT_H
#define RN_CPU_DRIVER_OBJECT_H

#include "base/list.h"
#include "cpu/driver/entry.h"

typedef struct rn_sw_object rn_sw_object;

typedef struct rn_sw_class {
  const char *name;
  rein_status bad_handle;                /* the answer to one, if not INVALID_HANDLE */
  void (*retire)(rn_sw_object *object);  /* optional: its handle has ended */
  void (*destroy)(rn_sw_object *object); /* optional: frees what it holds, but not the object */
} rn_sw_class;

/* The first member, named `object`, of each. */
struct rn_sw_object {
  const rn_sw_class *type;
  size_t references;
  uintptr_t id; /* 0 unless it has a handle */
  rn_sw_object *next_in_bucket;
  rn_link sibling; /* in the list of the owner that its handle ends with */
};

/* Ids below this are the driver's fixed handles. */
#define RN_SW_FIRST_ID 0x1000

/* Zeroed, with one reference; NULL when memory runs out. */
void *rn_sw_new(const rn_sw_class *type, size_t size);
#define RN_SW_NEW(type, name, kind)                                                                \
  type *name = rn_sw_new(kind, sizeof *name);                                                      \
  if (!name) return rn_sw_fail_memory()

/* Both accept NULL. */
void *rn_sw_retain(void *object);
void rn_sw_release(void *object);

/* Gives the object a handle, which takes over one reference. `owned` may be NULL. */
void *rn_sw_publish(void *object, rn_link *owned);

/* Ends the handle and gives up its reference. */
void rn_sw_retire(void *object);
void rn_sw_retire_all(rn_link *owned);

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
