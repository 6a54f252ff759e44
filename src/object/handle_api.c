/* The functions that every kind of handle has, derived from REIN_HANDLE_KINDS. */
#include "base/log.h"
#include "base/process.h"
#include "object/handle.h"
#include "object/profiler.h"

#define PIN_OBJECT(id, kind)                                                                       \
  RN_AT_EXIT(rn_unpin) rn_pin pin;                                                                 \
  REIN_TRY(rn_handle_pin(id, kind, &pin));                                                         \
  rn_object *object = pin.object

static rein_status release(uint64_t *handle, rn_kind kind) {
  RN_REQUIRE(handle);
  rn_destroy_postponed();
  rein_status status = rn_handle_release(handle, kind);
  if (status != REIN_OK)
    rn_log(REIN_LOG_ERROR, "rein_%s_release: %s", rn_kind_name(kind), rein_last_error()->message);
  return status;
}

void rein_scope_exit(void *handle) {
  if (!handle || *(uint64_t *)handle == 0) return;
  rn_destroy_postponed();
  RN_QUIETLY(rn_handle_release(handle, RN_KIND_NONE));
}

static rein_status settle(uint64_t id, rn_kind kind) {
  PIN_OBJECT(id, kind);
  return object->type->settle ? object->type->settle(object) : REIN_OK;
}

static rein_status try_release(uint64_t *handle, rn_kind kind) {
  RN_REQUIRE(handle);
  if (*handle && !rn_process_forked()) REIN_TRY(settle(*handle, kind));
  return release(handle, kind);
}

static rein_status clone_handle(uint64_t id, rn_kind kind, uint64_t *clone) {
  RN_OUTPUT(clone);
  PIN_OBJECT(id, kind);
  rn_object_retain(object);
  return rn_handle_create(object, clone);
}

static rein_status set_label(uint64_t id, rn_kind kind, const char *label) {
  PIN_OBJECT(id, kind);
  REIN_TRY(rn_object_set_label(object, label));
  rn_profiler_note_label(object, label);
  return REIN_OK;
}

static void write_label(rn_object *object, rn_text *text) {
  rn_object_append_label(object, text);
}

static rein_status get_text(uint64_t id, rn_kind kind, void (*write)(rn_object *, rn_text *),
                            char *text, size_t capacity, size_t *length) {
  REIN_TRY(rn_text_output("", text, capacity, length));
  PIN_OBJECT(id, kind);
  RN_AT_EXIT(rn_text_free) rn_text written = {0};
  write(object, &written);
  if (written.failed) return rn_fail_memory();
  return rn_text_output(rn_text_string(&written), text, capacity, length);
}

/* False if another thread has just released the handle. */
static bool write_line(uint64_t id, rn_text *text) {
  if (!rn_handle_describe(id, text)) return false;
  rn_text_printf(text, "\n");
  return true;
}

rein_status rein_live_handles(size_t *count, char *text, size_t capacity, size_t *length) {
  RN_SET(count, 0);
  REIN_TRY(rn_text_output("", text, capacity, length));
  REIN_TRY(rn_process_use());
  RN_AT_EXIT(rn_text_free) rn_text lines = {0};
  size_t found = 0;
  for (uint64_t id = 0; (id = rn_handle_next(id));)
    found += capacity || length ? write_line(id, &lines) : 1;
  if (lines.failed) return rn_fail_memory();
  RN_SET(count, found);
  return rn_text_output(rn_text_string(&lines), text, capacity, length);
}

#define DEFINE_HANDLE(kind)                                                                        \
  rein_status rein_##kind##_release(rein_##kind *handle) {                                         \
    return release((uint64_t *)handle, RN_KIND_##kind);                                            \
  }                                                                                                \
  rein_status rein_##kind##_try_release(rein_##kind *handle) {                                     \
    return try_release((uint64_t *)handle, RN_KIND_##kind);                                        \
  }                                                                                                \
  rein_status rein_##kind##_clone(rein_##kind handle, rein_##kind *clone) {                        \
    return clone_handle(handle.id, RN_KIND_##kind, (uint64_t *)clone);                             \
  }                                                                                                \
  rein_status rein_##kind##_set_label(rein_##kind handle, const char *label) {                     \
    return set_label(handle.id, RN_KIND_##kind, label);                                            \
  }                                                                                                \
  rein_status rein_##kind##_label(rein_##kind handle, char *text, size_t capacity,                 \
                                  size_t *length) {                                                \
    return get_text(handle.id, RN_KIND_##kind, write_label, text, capacity, length);               \
  }                                                                                                \
  rein_status rein_##kind##_describe(rein_##kind handle, char *text, size_t capacity,              \
                                     size_t *length) {                                             \
    return get_text(handle.id, RN_KIND_##kind, rn_object_describe, text, capacity, length);        \
  }

REIN_HANDLE_KINDS(DEFINE_HANDLE)
