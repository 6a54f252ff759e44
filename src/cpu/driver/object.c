#include "cpu/driver/object.h"

#include "base/map.h"

/* Ids count up in steps, so that they look like aligned pointers. */
#define ID_STEP 16

/* From a handle to its object. It has room for every object, so that opening one cannot fail. */
static rn_map handles_in_use;
static size_t object_count;
static uintptr_t next_id = RN_SW_FIRST_ID;

/* An odd factor gives consecutive ids different entries, so that most lookups take one probe. */
static uint32_t hash_of(const void *handle) {
  return (uint32_t)((uintptr_t)handle / ID_STEP) * 0x9e3779b9U;
}

static rn_map_entry *entry_of(const void *handle) {
  return rn_map_probe(&handles_in_use, handle, RN_MAP_POINTER_KEY, hash_of(handle));
}

void *rn_sw_new(const rn_sw_class *type, size_t size) {
  rn_sw_object *object = rn_map_reserve(&handles_in_use, object_count + 1) ? rn_alloc(size) : NULL;
  if (!object) return NULL;
  object_count++;
  object->type = type;
  object->references = 1;
  rn_list_init(&object->sibling);
  return object;
}

void *rn_sw_retain(void *object) {
  if (object) ((rn_sw_object *)object)->references++;
  return object;
}

void rn_sw_release(void *object) {
  rn_sw_object *self = object;
  if (!self || --self->references) return;
  if (self->type->destroy) self->type->destroy(self);
  rn_free(self);
  object_count--;
}

void *rn_sw_open_handle(void *object, rn_link *owned) {
  rn_sw_object *self = object;
  self->id = next_id += ID_STEP;
  void *handle = rn_sw_handle(self);
  rn_map_add(&handles_in_use, handle, RN_MAP_POINTER_KEY, hash_of(handle))->value = self;
  if (owned) rn_list_append(owned, &self->sibling);
  return handle;
}

void rn_sw_close_handle(void *object) {
  rn_sw_object *self = object;
  rn_map_remove(&handles_in_use, entry_of(rn_sw_handle(self)));
  self->id = 0;
  rn_list_remove(&self->sibling);
  if (self->type->close) self->type->close(self);
  rn_sw_release(self);
}

void rn_sw_close_handles(rn_link *owned) {
  while (!rn_list_empty(owned))
    rn_sw_close_handle(RN_LIST_FIRST(rn_sw_object, owned, sibling));
}

void *rn_sw_find(const void *handle, const rn_sw_class *type) {
  rn_sw_object *object = handles_in_use.count ? entry_of(handle)->value : NULL;
  return object && object->type == type ? object : NULL;
}

size_t rn_sw_list_handles(const rn_link *owned, void *handles, size_t capacity) {
  size_t count = 0;
  RN_LIST_EACH (rn_sw_object, object, owned, sibling) {
    void *handle = rn_sw_handle(object);
    if (count < capacity) memcpy((void **)handles + count, &handle, sizeof handle);
    count++;
  }
  return count;
}
