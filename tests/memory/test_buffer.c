#include <stdlib.h>

#include "support/suite.h"

static const rein_memory_kind kinds[] = {REIN_MEMORY_DEVICE, REIN_MEMORY_PINNED,
                                         REIN_MEMORY_MANAGED};

static size_t size_of(rein_buffer buffer) {
  size_t size;
  assert_ok(rein_buffer_size(buffer, &size));
  return size;
}

static void each_kind_knows_itself_and_is_aligned(void **state) {
  const test_device *on = *state;
  for (size_t i = 0; i < RN_COUNT(kinds); i++) {
    HOLD(rein_buffer, first, new_buffer(on->stream, 3, kinds[i]));
    HOLD(rein_buffer, second, new_buffer(on->stream, 1001, kinds[i]));
    REIN_SCOPED(rein_context, context);
    rein_memory_kind kind;
    assert_int_equal(size_of(second), 1001);
    assert_ok(rein_buffer_kind(second, &kind));
    assert_int_equal(kind, kinds[i]);
    assert_int_equal((address_of(first) | address_of(second)) % 256, 0);
    assert_int_not_equal(address_of(first), address_of(second));
    assert_ok(rein_buffer_context(second, &context));
    assert_ptr_equal(raw_context(context), raw_context(on->context));
  }
}

static void host_and_kernel_share_pinned_and_managed_memory(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, copy, new_kernel(on->context, "copy_word"));
  for (size_t i = 1; i < RN_COUNT(kinds); i++) {
    HOLD(rein_buffer, buffer, new_buffer(on->stream, 8, kinds[i]));
    uint32_t *words = host_of(buffer);
    words[0] = 0, words[1] = 77;
    assert_ok(rein_launch(on->stream, copy, ONE_THREAD, REIN_ARGS(buffer, rein_arg_at(buffer, 4))));
    assert_ok(rein_stream_synchronize(on->stream));
    assert_int_equal(words[0], 77);
  }
}

static void device_memory_has_no_host_pointer(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, 4));
  void *host = &host;
  assert_fails(rein_buffer_host(buffer, &host), REIN_ERROR_INVALID_VALUE, "device");
  assert_null(host);
}

static void zero_bytes_is_a_valid_size(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, unused, new_kernel(on->context, "_Z5scalePfi"));
  for (size_t i = 0; i < RN_COUNT(kinds); i++) {
    HOLD(rein_buffer, empty, new_buffer(on->stream, 0, kinds[i]));
    assert_int_equal(size_of(empty), 0);
    assert_int_equal(address_of(empty), 0);
    assert_ok(rein_upload(on->stream, empty, 0, NULL, 0));
    assert_ok(rein_launch(on->stream, unused, ONE_THREAD, REIN_ARGS(empty, 0)));
    assert_ok(rein_download(on->stream, NULL, empty, 0, 0));
  }
}

static void impossible_sizes_and_kinds_are_refused(void **state) {
  const test_device *on = *state;
  const size_t sizes[] = {(size_t)1 << 50, SIZE_MAX / 2 + 2, SIZE_MAX - 100, SIZE_MAX};
  rein_buffer buffer = {1};
  for (size_t i = 0; i < RN_COUNT(sizes); i++) {
    assert_fails(rein_buffer_create(on->stream, sizes[i], NULL, &buffer), REIN_ERROR_OUT_OF_MEMORY,
                 "");
    assert_int_equal(buffer.id, 0);
  }
  assert_fails(rein_buffer_create(on->stream, 4, REIN_BUFFER(.kind = 33), &buffer),
               REIN_ERROR_INVALID_VALUE, "33");
  assert_context_works(on->context);
}

static void views_nest_and_outlive_their_parents(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, inner);
  rein_buffer parent = new_buffer(on->stream, 64, REIN_MEMORY_PINNED), outer;
  uint32_t *words = host_of(parent);
  words[6] = 99;
  assert_ok(rein_buffer_view(parent, 16, 32, &outer));
  assert_ok(rein_buffer_view(outer, 8, 4, &inner));
  assert_int_equal(size_of(inner), 4);
  assert_int_equal(address_of(inner), address_of(parent) + 24);
  assert_ptr_equal(host_of(inner), words + 6);
  assert_ok(rein_buffer_release(&parent));
  assert_ok(rein_buffer_release(&outer));
  assert_ok(rein_pool_trim(on->context));
  assert_int_equal(read_word(on->stream, inner, 0), 99);
  assert_fails(rein_upload(on->stream, inner, 0, "1234", 5), REIN_ERROR_OUT_OF_BOUNDS, "5");
}

static void a_view_must_fit(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, parent, new_zeroed(on->stream, 64));
  REIN_SCOPED(rein_buffer, view);
  const size_t ranges[][2] = {{0, 65}, {65, 0}, {60, 5}, {SIZE_MAX, 2}, {2, SIZE_MAX}};
  for (size_t i = 0; i < RN_COUNT(ranges); i++)
    assert_fails(rein_buffer_view(parent, ranges[i][0], ranges[i][1], &view),
                 REIN_ERROR_OUT_OF_BOUNDS, "64");
  assert_ok(rein_buffer_view(parent, 64, 0, &view));
}

static void wrapped_memory_is_checked_and_never_freed(void **state) {
  const test_device *on = *state;
  rn_cu_address theirs;
  rein_buffer wrapped;
  assert_ok(rein_context_push(on->context));
  assert_int_equal(on->driver->cuMemAlloc(&theirs, 1024), REIN_OK);
  assert_fails(rein_buffer_wrap(on->context, theirs + 512, 1024, &wrapped),
               REIN_ERROR_OUT_OF_BOUNDS, "1024");
  assert_fails(rein_buffer_wrap(on->context, (uintptr_t)&wrapped, 4, &wrapped),
               REIN_ERROR_INVALID_VALUE, "0x");
  assert_ok(rein_buffer_wrap(on->context, theirs + 512, 512, &wrapped));
  assert_int_equal(address_of(wrapped), theirs + 512);
  fill_words(on->stream, wrapped, 8);
  assert_int_equal(read_word(on->stream, wrapped, 127), 8);
  assert_ok(rein_buffer_release(&wrapped));
  assert_ok(rein_pool_trim(on->context));
  assert_int_equal(on->driver->cuMemFree(theirs), REIN_OK);
  assert_ok(rein_context_pop());
}

static void wrapping_finds_the_kind_of_memory(void **state) {
  const test_device *on = *state;
  for (size_t i = 0; i < RN_COUNT(kinds); i++) {
    HOLD(rein_buffer, owner, new_buffer(on->stream, 64, kinds[i]));
    REIN_SCOPED(rein_buffer, wrapped);
    rein_memory_kind kind;
    assert_ok(rein_buffer_wrap(on->context, address_of(owner), 64, &wrapped));
    assert_ok(rein_buffer_kind(wrapped, &kind));
    assert_int_equal(kind, kinds[i]);
    if (kind != REIN_MEMORY_DEVICE) assert_ptr_equal(host_of(wrapped), host_of(owner));
  }
}

static void registered_memory_may_be_freed_after_its_release(void **state) {
  const test_device *on = *state;
  HOLD(rein_buffer, source, new_zeroed(on->stream, 4096));
  uint32_t *words = malloc(4096);
  rein_buffer pinned, again;
  assert_ok(rein_buffer_register(on->context, words, 4096, 0, &pinned));
  assert_ptr_equal(host_of(pinned), words);
  assert_fails(rein_buffer_register(on->context, words, 4096, 0, &again),
               REIN_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "");
  fill_words(on->stream, source, 21);
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_download_async(on->stream, pinned, 0, source, 0, 4096));
  test_gate_open_after(gate, 20);
  assert_ok(rein_buffer_release(&pinned));
  assert_int_equal(words[1023], 21);
  assert_ok(rein_buffer_register(on->context, words, 4096, 0, &again));
  assert_ok(rein_buffer_release(&again));
  free(words);
}

static void read_only_memory_refuses_writes(void **state) {
  const test_device *on = *state;
  static _Alignas(4096) uint32_t words[1024] = {31};
  REIN_SCOPED(rein_buffer, fixed);
  if (!device_attribute(on->device, REIN_DEVICE_READ_ONLY_HOST_REGISTER_SUPPORTED)) skip();
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, 4));
  assert_ok(rein_buffer_register(on->context, words, 4096, REIN_REGISTER_READ_ONLY, &fixed));
  assert_ok(rein_upload_async(on->stream, buffer, 0, fixed, 0, 4));
  assert_int_equal(read_word(on->stream, buffer, 0), 31);
  assert_fails(rein_upload(on->stream, fixed, 0, "abc", 4), REIN_ERROR_NOT_PERMITTED, "read-only");
  assert_fails(rein_fill(on->stream, fixed, 0, "a", 1, 4), REIN_ERROR_NOT_PERMITTED, "read-only");
  assert_fails(rein_copy(on->stream, fixed, 0, buffer, 0, 4), REIN_ERROR_NOT_PERMITTED,
               "read-only");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(each_kind_knows_itself_and_is_aligned),
      DEVICE_TEST(host_and_kernel_share_pinned_and_managed_memory),
      DEVICE_TEST(device_memory_has_no_host_pointer),
      DEVICE_TEST(zero_bytes_is_a_valid_size),
      DEVICE_TEST(impossible_sizes_and_kinds_are_refused),
      DEVICE_TEST(views_nest_and_outlive_their_parents),
      DEVICE_TEST(a_view_must_fit),
      DEVICE_TEST(wrapped_memory_is_checked_and_never_freed),
      DEVICE_TEST(wrapping_finds_the_kind_of_memory),
      DEVICE_TEST(registered_memory_may_be_freed_after_its_release),
      DEVICE_TEST(read_only_memory_refuses_writes),
  };
  return RUN_DEVICE_TESTS(tests);
}
