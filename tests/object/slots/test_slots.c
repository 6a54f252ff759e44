/* The handle table under races, with handles that are cold (counted pins) and hot (hazards). */
#include "base/alloc.h"
#include "base/thread.h"
#include "base/workers.h"
#include "object/handle.h"
#include "support/check.h"

#define ENOUGH_TO_TURN_HOT 300
#define READERS 3

typedef struct rn_event {
  rn_object object;
  atomic_int *destroyed;
} rn_event;

static rein_status destroy(rn_object *object) {
  atomic_fetch_add(((rn_event *)object)->destroyed, 1);
  rn_free(object);
  return REIN_OK;
}

static rein_event new_handle(atomic_int *destroyed) {
  static const rn_class type = {.kind = RN_KIND_event, .destroy = destroy};
  rn_event *event = rn_alloc(sizeof *event);
  rein_event handle;
  rn_object_init(&event->object, &type);
  event->destroyed = destroyed;
  assert_ok(RN_PUBLISH(event, &handle));
  return handle;
}

/* Fails with UNKNOWN if the object was destroyed under the pin. */
static rein_status use(rein_event handle, bool linger) {
  RN_PIN(event, event, handle);
  if (linger) rn_thread_yield();
  return atomic_load(event->destroyed) ? REIN_ERROR_UNKNOWN : REIN_OK;
}

static void the_last_pin_destroys_a_released_object(void **state) {
  (void)state;
  for (int uses = 0; uses <= ENOUGH_TO_TURN_HOT; uses += ENOUGH_TO_TURN_HOT) {
    atomic_int destroyed = 0;
    rein_event handle = new_handle(&destroyed), copy = handle;
    for (int i = 0; i < uses; i++)
      assert_ok(use(handle, false));
    rn_pin pins[2 * RN_HAZARDS_PER_THREAD];
    for (size_t i = 0; i < RN_COUNT(pins); i++)
      assert_ok(rn_handle_pin(handle.id, RN_KIND_event, &pins[i]));
    assert_ok(rein_event_release(&handle));
    assert_fails(use(copy, false), REIN_ERROR_STALE_HANDLE, "already released");
    for (size_t i = RN_COUNT(pins); i-- > 0;) {
      assert_int_equal(destroyed, 0);
      rn_unpin(&pins[i]);
    }
    assert_int_equal(destroyed, 1);
    assert_fails(rein_event_release(&copy), REIN_ERROR_STALE_HANDLE, "already released");
  }
}

typedef struct race {
  rein_event handle;
  int release_after;
  atomic_int uses, destroyed, wrong;
} race;

static void take_part(void *argument, unsigned index) {
  race *shared = argument;
  rein_event handle = shared->handle;
  rein_status status;
  while ((status = use(handle, shared->uses % 64 == 0)) == REIN_OK)
    if (++shared->uses >= shared->release_after && index == 0) break;
  if (status == REIN_OK) status = rein_event_release(&handle);
  shared->wrong += status != (index == 0 ? REIN_OK : REIN_ERROR_STALE_HANDLE);
}

static void a_racing_release_destroys_exactly_once_and_never_early(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int round = 0; round < 300; round++) {
    race shared = {.release_after = (int)(test_random(&seed) % (2 * ENOUGH_TO_TURN_HOT))};
    shared.handle = new_handle(&shared.destroyed);
    rn_parallel(READERS + 1, take_part, &shared);
    assert_int_equal(shared.wrong, 0);
    assert_int_equal(shared.destroyed, 1);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_last_pin_destroys_a_released_object),
      cmocka_unit_test(a_racing_release_destroys_exactly_once_and_never_early),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
