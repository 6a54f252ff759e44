#include <stdlib.h>

#include "support/suite.h"

static int32_t function_attribute(rein_function function, rein_function_attribute_id id) {
  int32_t value;
  assert_ok(rein_function_attribute(function, id, &value));
  return value;
}

static void a_missing_kernel_lists_those_that_exist(void **state) {
  const test_device *on = *state;
  HOLD(rein_module, module, new_module(on->context));
  rein_function function = {1};
  assert_fails(rein_module_function(module, "stoer", &function), REIN_ERROR_NOT_FOUND, "stoer");
  assert_message("store");
  assert_message("count_threads");
  assert_int_equal(function.id, 0);
  assert_fails(rein_module_function(module, "scale(int)", &function), REIN_ERROR_NOT_FOUND,
               "scale(float*, int)");
  assert_fails(rein_module_function(module, "counter", &function), REIN_ERROR_NOT_FOUND, "counter");
  assert_fails(rein_module_function(module, "%s%n", &function), REIN_ERROR_NOT_FOUND, "%s%n");
  assert_fails(rein_module_function(module, NULL, &function), REIN_ERROR_INVALID_VALUE, "NULL");
}

static void a_cxx_kernel_is_found_by_its_name(void **state) {
  const test_device *on = *state;
  HOLD(rein_module, module, new_module(on->context));
  REIN_SCOPED(rein_function, function);
  const char *symbol;
  assert_ok(rein_module_function(module, "scale", &function));
  assert_ok(rein_function_name(function, &symbol));
  assert_string_equal(symbol, "_Z5scalePfi");
  assert_fails(rein_launch(on->stream, function, ONE_THREAD, REIN_ARGS(1)),
               REIN_ERROR_ARGUMENT_MISMATCH, "it is scale(float*, int)");
}

static void a_missing_global_lists_those_that_exist(void **state) {
  const test_device *on = *state;
  HOLD(rein_module, module, new_module(on->context));
  rein_buffer global = {1};
  assert_fails(rein_module_global(module, "store", &global), REIN_ERROR_NOT_FOUND, "store");
  assert_message("counter");
  assert_message("primes");
  assert_int_equal(global.id, 0);
}

static void globals_are_buffers_that_kernels_share(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, counter);
  REIN_SCOPED(rein_buffer, primes);
  rein_module module = new_module(on->context);
  rein_function bump;
  size_t size;
  assert_ok(rein_module_global(module, "counter", &counter));
  assert_ok(rein_module_global(module, "primes", &primes));
  assert_ok(rein_module_function(module, "bump", &bump));
  assert_ok(rein_module_release(&module));
  assert_ok(rein_buffer_size(primes, &size));
  assert_int_equal(size, 16);
  assert_int_not_equal(address_of(counter), 0);
  assert_int_equal(read_word(on->stream, primes, 3), 7);
  assert_ok(rein_upload(on->stream, primes, 12, &(uint32_t){100}, 4));
  assert_ok(rein_launch(on->stream, bump, ONE_THREAD, REIN_NO_ARGS));
  assert_ok(rein_function_release(&bump));
  assert_ok(rein_context_synchronize(on->context));
  assert_int_equal(read_word(on->stream, counter, 0), 140);
  assert_fails(rein_fill(on->stream, counter, 0, "a", 1, 5), REIN_ERROR_OUT_OF_BOUNDS, "counter");
}

static void each_load_has_its_own_globals_and_a_clone_shares_them(void **state) {
  const test_device *on = *state;
  rein_module modules[3] = {new_module(on->context), new_module(on->context)};
  rein_buffer counters[3];
  assert_ok(rein_module_clone(modules[0], &modules[2]));
  for (size_t i = 0; i < 3; i++) {
    assert_ok(rein_module_global(modules[i], "counter", &counters[i]));
    assert_ok(rein_module_release(&modules[i]));
  }
  fill_words(on->stream, counters[0], 1);
  assert_int_equal(read_word(on->stream, counters[1], 0), 40);
  assert_int_equal(read_word(on->stream, counters[2], 0), 1);
  for (size_t i = 0; i < 3; i++)
    assert_ok(rein_buffer_release(&counters[i]));
}

static void raw_handles_and_owners_agree_with_the_driver(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, function, new_kernel(on->context, "store"));
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_context, context);
  void *raw_module, *raw_function;
  rn_cu_function theirs;
  const char *name;
  assert_ok(rein_function_name(function, &name));
  assert_string_equal(name, "store");
  assert_ok(rein_function_module(function, &module));
  assert_ok(rein_module_context(module, &context));
  assert_ptr_equal(raw_context(context), raw_context(on->context));
  assert_ok(rein_module_raw(module, &raw_module));
  assert_ok(rein_function_raw(function, &raw_function));
  assert_ok(rein_context_push(context));
  assert_int_equal(on->driver->cuModuleGetFunction(&theirs, raw_module, "store"), REIN_OK);
  assert_ok(rein_context_pop());
  assert_ptr_equal(raw_function, theirs);
}

static void the_loading_mode_is_the_drivers(void **state) {
  const test_device *on = *state;
  rein_loading_mode mode;
  int theirs;
  assert_ok(rein_module_loading_mode(on->device, &mode));
  assert_int_equal(on->driver->cuModuleGetLoadingMode(&theirs), REIN_OK);
  assert_int_equal(mode, theirs);
  assert_true(mode == REIN_LOADING_EAGER || mode == REIN_LOADING_LAZY);
}

static void parameters_have_offsets_sizes_and_types(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, function, new_kernel(on->context, "numbers"));
  const size_t expected[][3] = {{0, 8, REIN_PARAM_INTEGER},  {8, 1, REIN_PARAM_INTEGER},
                                {10, 2, REIN_PARAM_INTEGER}, {12, 4, REIN_PARAM_INTEGER},
                                {16, 8, REIN_PARAM_INTEGER}, {24, 4, REIN_PARAM_FLOAT},
                                {32, 8, REIN_PARAM_FLOAT},   {40, 2, REIN_PARAM_UNTYPED}};
  size_t count, offset, size;
  rein_param_type type;
  assert_ok(rein_function_param_count(function, &count));
  assert_int_equal(count, RN_COUNT(expected));
  for (size_t i = 0; i < RN_COUNT(expected); i++) {
    assert_ok(rein_function_param(function, i, &offset, &size, &type));
    assert_int_equal(offset, expected[i][0]);
    assert_int_equal(size, expected[i][1]);
    assert_int_equal(type, expected[i][2]);
  }
  assert_ok(rein_function_param(function, 0, NULL, NULL, NULL));
  assert_fails(rein_function_param(function, count, &offset, &size, &type),
               REIN_ERROR_INVALID_VALUE, "numbers");
  assert_int_equal(offset | size, 0);
}

static void attributes_describe_the_kernel(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, shared, new_kernel(on->context, "through_shared"));
  HOLD(rein_function, bounded, new_kernel(on->context, "at_most_128_threads"));
#define ID(name, number) REIN_FUNCTION_##name,
  const rein_function_attribute_id ids[] = {REIN_FUNCTION_ATTRIBUTES(ID)};
  for (size_t i = 0; i < RN_COUNT(ids); i++)
    assert_true(function_attribute(shared, ids[i]) >= -1);
  assert_int_equal(function_attribute(shared, REIN_FUNCTION_SHARED_SIZE_BYTES), 1024);
  assert_int_equal(function_attribute(shared, REIN_FUNCTION_MAX_THREADS_PER_BLOCK), 1024);
  assert_int_equal(function_attribute(bounded, REIN_FUNCTION_MAX_THREADS_PER_BLOCK), 128);
  int32_t value;
  assert_fails(rein_function_attribute(shared, 9999, &value), REIN_ERROR_INVALID_VALUE, "9999");
}

static void a_set_attribute_holds_for_every_handle(void **state) {
  const test_device *on = *state;
  HOLD(rein_module, module, new_module(on->context));
  REIN_SCOPED(rein_function, first);
  REIN_SCOPED(rein_function, second);
  const rein_function_attribute_id carveout = REIN_FUNCTION_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                   dynamic = REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  assert_ok(rein_module_function(module, "through_shared", &first));
  assert_ok(rein_module_function(module, "through_shared", &second));
  assert_ok(rein_function_set_attribute(first, carveout, 50));
  assert_int_equal(function_attribute(second, carveout), 50);
  assert_fails(rein_function_set_attribute(first, carveout, 101), REIN_ERROR_INVALID_VALUE, "101");
  assert_fails(rein_function_set_attribute(first, REIN_FUNCTION_NUM_REGS, 8),
               REIN_ERROR_INVALID_VALUE, "");
  assert_fails(rein_function_set_attribute(first, dynamic, -1), REIN_ERROR_INVALID_VALUE, "-1");
  assert_fails(rein_function_set_attribute(first, dynamic, 1 << 30), REIN_ERROR_INVALID_VALUE, "");
  int32_t before = function_attribute(first, dynamic);
  assert_ok(rein_function_set_attribute(second, dynamic, 16));
  assert_int_equal(function_attribute(first, dynamic), before);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_missing_kernel_lists_those_that_exist),
      DEVICE_TEST(a_cxx_kernel_is_found_by_its_name),
      DEVICE_TEST(a_missing_global_lists_those_that_exist),
      DEVICE_TEST(globals_are_buffers_that_kernels_share),
      DEVICE_TEST(each_load_has_its_own_globals_and_a_clone_shares_them),
      DEVICE_TEST(raw_handles_and_owners_agree_with_the_driver),
      DEVICE_TEST(the_loading_mode_is_the_drivers),
      DEVICE_TEST(parameters_have_offsets_sizes_and_types),
      DEVICE_TEST(attributes_describe_the_kernel),
      DEVICE_TEST(a_set_attribute_holds_for_every_handle),
  };
  return RUN_DEVICE_TESTS(tests);
}
