#include "cpu/driver/object.h"

/* Ids count up in steps, so that they look like aligned pointers and need no hashing. */
#define ID_STEP 16

static rn_sw_object *first_buckets[256];
static rn_sw_object **buckets = first_buckets;
static size_t bucket_count = RN_COUNT(first_buckets), handle_count;
static uintptr_t next_id = RN_SW_FIRST_ID;

static rn_sw_object **bucket(uintptr_t id) {
  return &buckets[id / ID_STEP & (bucket_count - 1)];
}

static void insert(rn_sw_object *object) {
  object->next_in_bucket = *bucket(object->id);
  *bucket(object->id) = object;
}

/* If memory runs out, the chains just get longer. */
static void grow(void) {
  rn_sw_object **old = buckets, **larger = rn_alloc_array(2 * bucket_count, sizeof(void *));
  if (!larger) return;
  buckets = larger;
  bucket_count *= 2;
  for (size_t i = 0; i < bucket_count / 2; i++)
    for (rn_sw_object *object = old[i], *next; object; object = next) {
      next = object->next_in_bucket;
      insert(object);
    }
  if (old != first_buckets) rn_free(old);
}

void *rn_sw_new(const rn_sw_class *type, size_t size) {
  rn_sw_object *object = rn_alloc(size);
  if (!object) return NULL;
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
}

void *rn_sw_open_handle(void *object, rn_link *owned) {
  rn_sw_object *self = object;
  if (++handle_count > bucket_count) grow();
  self->id = next_id += ID_STEP;
  insert(self);
  if (owned) rn_list_append(owned, &self->sibling);
  return rn_sw_handle(self);
}

void rn_sw_close_handle(void *object) {
  rn_sw_object *self = object, **place = bucket(self->id);
  while (*place != self)
    place = &(*place)->next_in_bucket;
  *place = self->next_in_bucket;
  handle_count--;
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
  rn_sw_object *object = *bucket((uintptr_t)handle);
  while (object && object->id != (uintptr_t)handle)
    object = object->next_in_bucket;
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
