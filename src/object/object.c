#include "object/object.h"

#include "base/alloc.h"
#include "base/process.h"
#include "base/thread.h"

_Thread_local bool rn_in_callback;

static _Atomic(rn_object *) postponed;
static atomic_uint destroyers;
static _Thread_local bool is_destroyer;
static rn_mutex label_lock = RN_MUTEX_INIT;

const char *rn_kind_name(rn_kind kind) {
#define NAME(kind) #kind,
  static const char *const names[] = {"object", REIN_HANDLE_KINDS(NAME)};
  return names[kind < RN_KIND_COUNT ? kind : RN_KIND_NONE];
}

bool rn_object_try_retain(rn_object *object) {
  size_t count = atomic_load(&object->references);
  while (count > 0)
    if (atomic_compare_exchange_weak(&object->references, &count, count + 1)) return true;
  return false;
}

static rein_status destroy(rn_object *object) {
  if (RN_UNLIKELY(rn_in_callback)) {
    if (object->type->disown) object->type->disown(object);
    object->next_postponed = atomic_load(&postponed);
    while (!atomic_compare_exchange_weak(&postponed, &object->next_postponed, object)) {
    }
    return REIN_OK;
  }
  char *label = object->label; /* messages about the destruction still use it */
  rein_status status = object->type->destroy(object);
  if (label) rn_free(label);
  return status;
}

static bool was_last_reference(rn_object *object) {
  if (!object) return false;
  if (object->type->never_revived &&
      atomic_load_explicit(&object->references, memory_order_acquire) == 1)
    return true;
  return atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) == 1;
}

rein_status rn_object_release(rn_object *object) {
  return was_last_reference(object) ? destroy(object) : REIN_OK;
}

void rn_object_drop(rn_object *object) {
  if (was_last_reference(object)) RN_QUIETLY(destroy(object));
}

void rn_object_drop_at_exit(void *pointer_address) {
  void *object;
  memcpy(&object, pointer_address, sizeof object);
  rn_object_drop(object);
}

void rn_destroy_postponed(void) {
  if (RN_LIKELY(!atomic_load_explicit(&postponed, memory_order_relaxed))) return;
  if (rn_in_callback || rn_process_forked()) return;
  bool was_destroyer = is_destroyer;
  is_destroyer = true;
  atomic_fetch_add(&destroyers, 1);
  for (rn_object *object = atomic_exchange(&postponed, NULL), *next; object; object = next) {
    next = object->next_postponed;
    RN_QUIETLY(destroy(object));
  }
  atomic_fetch_sub(&destroyers, 1);
  is_destroyer = was_destroyer;
}

/* The limit is for a destruction that is itself waiting, perhaps for this thread. */
void rn_finish_postponed(void) {
  rn_destroy_postponed();
  for (uint64_t deadline = rn_now_ns() + RN_NS_PER_S;
       atomic_load(&destroyers) > 0 && !is_destroyer && rn_now_ns() < deadline;)
    rn_thread_yield();
}

rein_status rn_object_set_label(rn_object *object, const char *label) {
  char *copy = NULL;
  if (label && *label && !(copy = rn_strdup(label))) return rn_fail_memory();
  RN_LOCKED(&label_lock);
  rn_free(object->label);
  object->label = copy;
  return REIN_OK;
}

void rn_object_append_label(const rn_object *object, rn_text *text) {
  RN_LOCKED(&label_lock);
  if (object->label) rn_text_printf(text, "%s", object->label);
}

void rn_object_describe(rn_object *object, rn_text *text) {
  RN_AT_EXIT(rn_text_free) rn_text label = {0};
  rn_object_append_label(object, &label);
  rn_text_printf(text, "%s", rn_kind_name(object->type->kind));
  if (label.size) rn_text_printf(text, " \"%s\"", label.data);
  rn_text_printf(text, ": ");
  text->failed |= label.failed;
  object->type->describe(object, text);
}

rn_name rn_object_name(const rn_object *object) {
  const char *kind = rn_kind_name(object->type->kind);
  rn_name name;
  char label[sizeof name.text - 24];
  RN_LOCKED(&label_lock);
  if (object->label) {
    rn_format(label, sizeof label, "%s", object->label);
    rn_format(name.text, sizeof name.text, "%s \"%s\"", kind, label);
  } else {
    rn_format(name.text, sizeof name.text, "the %s", kind);
  }
  return name;
}
