/* The functions that every kind of handle has, tried on each kind. */
#include <stdatomic.h>

#include "support/suite.h"

static const char empty_kernel[] = TEST_PTX_HEADER ".visible .entry k() { ret; }\n";

static rein_context make_context(const test_device *on) {
  rein_context context;
  assert_ok(rein_primary_retain(on->device, &context));
  return context;
}

static rein_stream make_stream(const test_device *on) {
  return new_stream(on->context);
}

static rein_event make_event(const test_device *on) {
  return new_event(on->context, 0);
}

static rein_buffer make_buffer(const test_device *on) {
  return new_zeroed(on->stream, 4);
}

static rein_module make_module(const test_device *on) {
  return test_load_ptx(on->context, empty_kernel);
}

static rein_function make_function(const test_device *on) {
  return test_load_kernel(on->context, empty_kernel, "k");
}

static rein_linker make_linker(const test_device *on) {
  rein_linker linker;
  assert_ok(rein_linker_create(on->context, NULL, &linker));
  assert_ok(rein_linker_add_ptx(linker, empty_kernel, strlen(empty_kernel), "k.ptx"));
  return linker;
}

static rein_image make_image(const test_device *on) {
  rein_linker linker = make_linker(on);
  rein_image image;
  assert_ok(rein_linker_complete(&linker, &image));
  return image;
}

#define KINDS(X) X(context) X(stream) X(event) X(buffer) X(module) X(function) X(linker) X(image)

/* A kind's functions, on bare ids. */
typedef struct kind {
  const char *name;
  uint64_t (*make)(const test_device *on);
  rein_status (*release)(uint64_t *id);
  rein_status (*try_release)(uint64_t *id);
  rein_status (*clone)(uint64_t id, uint64_t *clone);
  rein_status (*set_label)(uint64_t id, const char *label);
  rein_status (*label)(uint64_t id, char *text, size_t capacity, size_t *length);
  rein_status (*describe)(uint64_t id, char *text, size_t capacity, size_t *length);
} kind;

#define ADAPT(k)                                                                                   \
  static uint64_t k##_make(const test_device *on) {                                                \
    return make_##k(on).id;                                                                        \
  }                                                                                                \
  static rein_status k##_release(uint64_t *id) {                                                   \
    return rein_##k##_release((rein_##k *)id);                                                     \
  }                                                                                                \
  static rein_status k##_try_release(uint64_t *id) {                                               \
    return rein_##k##_try_release((rein_##k *)id);                                                 \
  }                                                                                                \
  static rein_status k##_clone(uint64_t id, uint64_t *clone) {                                     \
    return rein_##k##_clone((rein_##k){id}, (rein_##k *)clone);                                    \
  }                                                                                                \
  static rein_status k##_set_label(uint64_t id, const char *label) {                               \
    return rein_##k##_set_label((rein_##k){id}, label);                                            \
  }                                                                                                \
  static rein_status k##_label(uint64_t id, char *text, size_t capacity, size_t *length) {         \
    return rein_##k##_label((rein_##k){id}, text, capacity, length);                               \
  }                                                                                                \
  static rein_status k##_describe(uint64_t id, char *text, size_t capacity, size_t *length) {      \
    return rein_##k##_describe((rein_##k){id}, text, capacity, length);                            \
  }
KINDS(ADAPT)

#define ROW(k)                                                                                     \
  {#k, k##_make, k##_release, k##_try_release, k##_clone, k##_set_label, k##_label, k##_describe},
static const kind kinds[] = {KINDS(ROW)};
#define EACH_KIND(k) for (const kind *k = kinds; k < kinds + RN_COUNT(kinds); k++)

static void assert_refused(const kind *k, uint64_t id, rein_status status) {
  char text[64] = "untouched";
  uint64_t clone = 1, copy = id;
  assert_fails(k->clone(id, &clone), status, k->name);
  assert_int_equal(clone, 0);
  assert_fails(k->set_label(id, "x"), status, k->name);
  assert_fails(k->describe(id, text, sizeof text, NULL), status, k->name);
  assert_string_equal(text, "");
  if (id == 0) return;
  assert_fails(k->try_release(&copy), status, k->name);
  copy = id;
  assert_fails(k->release(&copy), status, k->name);
  assert_int_equal(copy, 0);
}

static void zero_is_none_and_releases_quietly(void **state) {
  (void)state;
  EACH_KIND(k) {
    uint64_t none = 0;
    assert_ok(k->release(&none));
    assert_ok(k->try_release(&none));
    assert_refused(k, 0, REIN_ERROR_INVALID_HANDLE);
  }
}

static void a_released_handle_is_stale_even_when_its_slot_is_reused(void **state) {
  EACH_KIND(k) {
    uint64_t first = k->make(*state), copy = first;
    assert_ok(k->release(&first));
    assert_int_equal(first, 0);
    uint64_t second = k->make(*state);
    assert_int_not_equal(second, copy);
    assert_refused(k, copy, REIN_ERROR_STALE_HANDLE);
    assert_ok(k->try_release(&second));
    assert_int_equal(second, 0);
  }
}

static void another_kinds_handle_is_refused_and_unharmed(void **state) {
  EACH_KIND(actual) {
    uint64_t id = actual->make(*state);
    EACH_KIND(claimed) {
      if (claimed == actual) continue;
      assert_refused(claimed, id, REIN_ERROR_INVALID_HANDLE);
      assert_message(actual->name);
    }
    assert_ok(actual->release(&id));
  }
}

static void assert_not_a_handle(uint64_t id) {
  rein_status status = rein_event_synchronize((rein_event){id});
  assert_true(status == REIN_ERROR_INVALID_HANDLE || status == REIN_ERROR_STALE_HANDLE);
}

static void forged_handles_are_refused(void **state) {
  HOLD(rein_event, only, make_event(*state));
  uint64_t seed = 2;
  for (int bit = 0; bit < 64; bit++)
    assert_not_a_handle(only.id ^ (uint64_t)1 << bit);
  for (int i = 0; i < 10000; i++)
    assert_not_a_handle(test_random(&seed) >> i % 64);
  assert_not_a_handle(UINT64_MAX);
  assert_ok(rein_event_synchronize(only));
}

static void a_clone_is_a_second_handle_to_one_object(void **state) {
  EACH_KIND(k) {
    uint64_t original = k->make(*state), clone;
    char text[16];
    assert_ok(k->clone(original, &clone));
    assert_int_not_equal(clone, original);
    assert_fails(k->clone(original, NULL), REIN_ERROR_INVALID_VALUE, "NULL");
    assert_ok(k->set_label(original, "shared"));
    assert_ok(k->release(&original));
    assert_ok(k->label(clone, text, sizeof text, NULL));
    assert_string_equal(text, "shared");
    assert_ok(k->set_label(clone, NULL));
    assert_ok(k->release(&clone));
  }
}

static void labels_are_copied_and_appear_in_descriptions(void **state) {
  EACH_KIND(k) {
    uint64_t id = k->make(*state);
    char label[] = "100%s größe", text[512];
    size_t length;
    assert_ok(k->set_label(id, label));
    label[0] = 'x';
    assert_ok(k->describe(id, text, sizeof text, &length));
    assert_int_equal(length, strlen(text));
    assert_contains(text, k->name);
    assert_contains(text, "100%s größe");
    assert_null(strchr(text, '\n'));
    assert_ok(k->set_label(id, NULL));
    assert_ok(k->label(id, text, sizeof text, &length));
    assert_int_equal(length, 0);
    assert_ok(k->release(&id));
  }
}

static void text_outputs_are_cut_and_give_the_whole_length(void **state) {
  HOLD(rein_event, event, make_event(*state));
  char text[] = "#######";
  size_t length;
  assert_ok(rein_event_set_label(event, "abcdef"));
  assert_ok(rein_event_label(event, NULL, 0, &length));
  assert_int_equal(length, 6);
  assert_ok(rein_event_label(event, text, 4, &length));
  assert_memory_equal(text, "abc\0###", sizeof text);
  assert_int_equal(length, 6);
  assert_fails(rein_event_label(event, NULL, 4, &length), REIN_ERROR_INVALID_VALUE, "NULL");
}

static void scope_exit_releases_any_kind(void **state) {
  EACH_KIND(k) {
    uint64_t id = k->make(*state), copy = id;
    rein_scope_exit(&id);
    assert_int_equal(id, 0);
    assert_refused(k, copy, REIN_ERROR_STALE_HANDLE);
  }
}

typedef struct contest {
  const kind *kind;
  uint64_t id;
  _Atomic unsigned releases;
} contest;

static void use_or_release(void *user, unsigned index) {
  contest *c = user;
  uint64_t id = c->id;
  char text[256];
  rein_status status = REIN_OK;
  for (int i = 0; i < 50 && status == REIN_OK; i++) {
    status = index % 2 ? c->kind->set_label(id, i % 2 ? "odd" : NULL)
                       : c->kind->describe(id, text, sizeof text, NULL);
    if (index < 2 && i == 5) break;
  }
  if (status == REIN_OK) status = c->kind->release(&id);
  c->releases += status == REIN_OK;
  assert_true(status == REIN_OK || status == REIN_ERROR_STALE_HANDLE);
}

static void of_racing_releases_exactly_one_succeeds(void **state) {
  EACH_KIND(k) {
    for (int round = 0; round < 10; round++) {
      contest c = {k, k->make(*state), 0};
      run_threads(4, use_or_release, &c);
      assert_int_equal(c.releases, 1);
    }
  }
}

typedef struct watched {
  rein_stream stream;
  atomic_bool is_over;
  unsigned late;
} watched;

static void abandon_captures_or_list(void *user, unsigned index) {
  watched *it = user;
  while (index > 0 && !it->is_over)
    assert_ok(rein_live_handles(NULL, NULL, 0, &(size_t){0}));
  for (int round = 0; index == 0 && round < 5000; round++) {
    rein_capture capture;
    assert_ok(rein_capture_begin(it->stream, &capture));
    assert_ok(rein_capture_release(&capture));
    while (rein_stream_synchronize(it->stream) == REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED)
      it->late++;
  }
  it->is_over = true;
}

static void a_release_takes_effect_at_once_while_others_list_the_handles(void **state) {
  const test_device *on = *state;
  watched it = {.stream = on->stream};
  run_threads(3, abandon_captures_or_list, &it);
  assert_int_equal(it.late, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(zero_is_none_and_releases_quietly),
      DEVICE_TEST(a_released_handle_is_stale_even_when_its_slot_is_reused),
      DEVICE_TEST(another_kinds_handle_is_refused_and_unharmed),
      DEVICE_TEST(forged_handles_are_refused),
      DEVICE_TEST(a_clone_is_a_second_handle_to_one_object),
      DEVICE_TEST(labels_are_copied_and_appear_in_descriptions),
      DEVICE_TEST(text_outputs_are_cut_and_give_the_whole_length),
      DEVICE_TEST(scope_exit_releases_any_kind),
      DEVICE_TEST(of_racing_releases_exactly_one_succeeds),
      DEVICE_TEST(a_release_takes_effect_at_once_while_others_list_the_handles),
  };
  return RUN_DEVICE_TESTS(tests);
}
