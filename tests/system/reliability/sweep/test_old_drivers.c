/* Drivers that lack the optional entry points. */
#include <string.h>

#include "graph/words.h"
#include "runtime/device/backend.h"
#include "runtime/device/feature.h"
#include "system/reliability/sweep/scenarios.h"

typedef struct entry_row {
  const char *name;
  int version;
  size_t offset;
} entry_row;

static const entry_row entries[] = {
#define RN_LOADED(name, version, ...) {#name, version, offsetof(rn_driver, name)},
#include "driver/api.def"
};

/* The one scenario that cannot do without each; the other optional entries have a fallback. */
static const struct {
  const char *entry, *scenario;
} needs[] = {
    {"cuCtxSetFlags", "contexts"},
    {"cuGraphAddNode", "built graphs"},
    {"cuGraphConditionalHandleCreate", "built graphs"},
    {"cuDeviceGetDevResource", "green contexts"},
    {"cuDevSmResourceSplitByCount", "green contexts"},
    {"cuDevResourceGenerateDesc", "green contexts"},
    {"cuGreenCtxCreate", "green contexts"},
    {"cuGreenCtxDestroy", "green contexts"},
    {"cuGreenCtxStreamCreate", "green contexts"},
};

static bool is_needed(const entry_row *entry, const scenario *by) {
  for (size_t i = 0; i < RN_COUNT(needs); i++)
    if (!strcmp(needs[i].entry, entry->name) && !strcmp(needs[i].scenario, by->name)) return true;
  return false;
}

static void read_features(void) {
  rn_device *device;
  assert_ok(rn_device_get(CPU, &device));
  device->features = 0;
  assert_ok(rn_features_read(device));
}

static void remove_entry(const entry_row *entry) {
  memset((char *)wrapping_driver() + entry->offset, 0, sizeof(void (*)(void)));
  read_features();
}

static void run_without(const entry_row *entry, bool pooled) {
  for (const scenario *which = scenarios; which->name; which++) {
    rein_status status = run_scenario(which, pooled, (fault_plan){0}).status;
    if (!is_needed(entry, which)) {
      assert_ok(status);
      continue;
    }
    /* What a capability query foretells is "not supported". */
    bool is_feature = strcmp(which->name, "contexts") != 0;
    assert_fails(status, is_feature ? REIN_ERROR_NOT_SUPPORTED : REIN_ERROR_DRIVER_TOO_OLD,
                 entry->name);
    assert_non_null(strstr(rein_last_error()->message, "CUDA 12."));
  }
}

static void a_missing_entry_fails_only_its_own_feature(void **state) {
  (void)state;
  const rn_driver whole = *wrapping_driver();
  for (const entry_row *entry = entries; entry < entries + RN_COUNT(entries); entry++) {
    if (entry->version <= RN_OLDEST_DRIVER) continue;
    remove_entry(entry);
    run_without(entry, false);
    run_without(entry, true);
    *wrapping_driver() = whole;
  }
}

static void a_feature_with_no_entry_of_its_own_goes_by_the_version(void **state) {
  (void)state;
  rn_capabilities *capabilities = &wrapping_driver()->capabilities;
  const int version = capabilities->driver_version;
  capabilities->driver_version = 12060;
  read_features();
  assert_ok(rein_device_require(CPU, REIN_FEATURE_CONDITIONAL_NODES));
  assert_fails(rein_device_require(CPU, REIN_FEATURE_SWITCH_NODES), REIN_ERROR_NOT_SUPPORTED,
               "CUDA 12.8, and this one is for 12.6; upgrade");
  capabilities->driver_version = version;
  read_features();
}

static void the_oldest_driver_checks_arguments_from_the_image(void **state) {
  (void)state;
  for (const entry_row *entry = entries; entry < entries + RN_COUNT(entries); entry++)
    if (entry->version > RN_OLDEST_DRIVER) remove_entry(entry);
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  assert_ok(rein_primary_retain(CPU, &context));
  assert_ok(rein_stream_create(context, NULL, &stream));
  HOLD(rein_function, add, word_kernel(context, "add"));
  HOLD(rein_buffer, word, make_words(stream, 1, 1));
  const rein_status mismatch = REIN_ERROR_ARGUMENT_MISMATCH;
  assert_fails(rein_launch(stream, add, ONE_THREAD, REIN_ARGS(word)), mismatch, "takes 2");
  assert_fails(rein_launch(stream, add, ONE_THREAD, REIN_ARGS(word, 2.0F)), mismatch, "a float");
  assert_ok(rein_launch(stream, add, ONE_THREAD, REIN_ARGS(word, 2)));
  assert_int_equal(word_at(stream, word, 0), 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_missing_entry_fails_only_its_own_feature),
      cmocka_unit_test(a_feature_with_no_entry_of_its_own_goes_by_the_version),
      cmocka_unit_test(the_oldest_driver_checks_arguments_from_the_image),
  };
  return cmocka_run_group_tests(tests, scenarios_setup, scenarios_teardown);
}
