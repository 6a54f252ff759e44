/* Mappable memory and the driver's pools, shared with a child that inherits their descriptors. With
 * arguments, this is that child. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "memory/rows.h"
#include "support/command.h"

#define SIZE (REIN_MAPPING_GRANULARITY + 100)

static rein_buffer import_and_map(const test_device *on, int fd) {
  REIN_SCOPED(rein_buffer, memory);
  rein_buffer range;
  assert_ok(rein_buffer_import_fd(on->context, fd, SIZE, REIN_IMPORT_MAPPABLE, &memory));
  assert_int_equal(close(fd), 0);
  assert_ok(
      rein_buffer_create(on->stream, SIZE, REIN_BUFFER(.flags = REIN_BUFFER_RESERVED), &range));
  assert_ok(rein_buffer_map(range, 0, memory));
  return range;
}

static rein_buffer import_from_pool(const test_device *on, int fd) {
  REIN_SCOPED(rein_driver_pool, pool);
  rein_buffer buffer;
  rein_driver_pool_pointer *pointer = (rein_driver_pool_pointer *)test_read_file("pointer", NULL);
  assert_ok(rein_driver_pool_import_fd(on->context, fd, &pool));
  assert_int_equal(close(fd), 0);
  assert_fails(rein_buffer_create(on->stream, 4, REIN_BUFFER(.driver_pool = pool), &buffer),
               REIN_ERROR_INVALID_VALUE, "only the process");
  assert_ok(rein_driver_pool_import_buffer(pool, pointer, SIZE, &buffer));
  free(pointer);
  return buffer;
}

static void be_the_child(const char *what, int fd) {
  void *state;
  test_device_setup(&state);
  const test_device *on = state;
  HOLD(rein_function, marker, new_marker(on->context));
  HOLD(rein_buffer, shared,
       strcmp(what, "pool") == 0 ? import_from_pool(on, fd) : import_and_map(on, fd));
  mark_rows(on->stream, marker, shared, REIN_MAPPING_GRANULARITY, 4, 2);
  assert_ok(rein_buffer_release(&shared));
  assert_ok(rein_context_synchronize(on->context));
}

/* The child marks the buffer, as this has. It gets `pointer` as a file. */
static void assert_child_shares(const test_device *on, const char *what, int fd,
                                rein_driver_pool_pointer pointer, rein_buffer buffer) {
  HOLD(rein_function, marker, new_marker(on->context));
  mark_rows(on->stream, marker, buffer, REIN_MAPPING_GRANULARITY, 4, 2);
  assert_ok(rein_stream_synchronize(on->stream));
  char number[16];
  void *scratch;
  snprintf(number, sizeof number, "%d", fd);
  assert_int_equal(fcntl(fd, F_SETFD, 0), 0);
  test_scratch_enter(&scratch);
  test_write_file("pointer", &pointer, sizeof pointer);
  const test_result *child =
      RUN(TEST_BUILD_DIR "/memory/interop/memory_interop_descriptors", what, number);
  test_scratch_leave(&scratch);
  assert_int_equal(close(fd), 0);
  assert_exits(child, 0, "");
  assert_int_equal(word_at(on->stream, buffer, REIN_MAPPING_GRANULARITY + 12), 2 * MARK(3, 1));
}

static rein_buffer new_exported(const test_device *on, int32_t *fd) {
  if (!test_supports(on, REIN_FEATURE_SHARING_BY_FD)) skip();
  rein_buffer buffer =
      new_cleared(on->stream, SIZE, REIN_BUFFER(.flags = REIN_BUFFER_SHAREABLE_BY_FD));
  assert_ok(rein_buffer_export_fd(buffer, fd));
  return buffer;
}

static void another_process_maps_exported_memory(void **state) {
  int32_t fd;
  HOLD(rein_buffer, buffer, new_exported(*state, &fd));
  assert_child_shares(*state, "memory", fd, (rein_driver_pool_pointer){{0}}, buffer);
}

static void a_descriptor_keeps_the_memory_alive(void **state) {
  const test_device *on = *state;
  int32_t fd;
  HOLD(rein_buffer, buffer, new_exported(on, &fd));
  assert_ok(rein_upload(on->stream, buffer, SIZE - 4, &(uint32_t){8}, 4));
  assert_ok(rein_buffer_release(&buffer));
  assert_ok(rein_context_synchronize(on->context));
  assert_int_not_equal(
      rein_buffer_import_fd(on->context, fd, 2 * SIZE, REIN_IMPORT_MAPPABLE, &buffer), REIN_OK);
  assert_contains(rein_last_error()->message, "with that size");
  buffer = import_and_map(on, fd);
  assert_int_equal(word_at(on->stream, buffer, SIZE - 4), 8);
  assert_fails(
      rein_buffer_import_fd(on->context, -1, SIZE, REIN_IMPORT_MAPPABLE, &(rein_buffer){0}),
      REIN_ERROR_INVALID_VALUE, "not open");
}

static void another_process_imports_a_pool_and_one_of_its_allocations(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_driver_pool, pool);
  if (!test_supports(on, REIN_FEATURE_DRIVER_POOL_SHARING)) {
    assert_fails(rein_driver_pool_import_fd(on->context, 0, &pool), REIN_ERROR_NOT_SUPPORTED,
                 "another process's pool");
    return;
  }
  typedef rein_status create_pool(rn_cu_pool *, const rn_cu_pool_properties *);
  typedef rein_status export_pool(void *, rn_cu_pool, int, unsigned long long);
  typedef rein_status export_pointer(rein_driver_pool_pointer *, rn_cu_address);
  const rn_cu_pool_properties properties = {
      .type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
      .export_types = RN_CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
      .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, on->device.index}};
  rn_cu_pool raw;
  rein_driver_pool_pointer pointer;
  int fd;
  assert_ok(((create_pool *)nvidia_entry("cuMemPoolCreate"))(&raw, &properties));
  assert_ok(((export_pool *)nvidia_entry("cuMemPoolExportToShareableHandle"))(
      &fd, raw, properties.export_types, 0));
  assert_ok(rein_driver_pool_wrap(on->context, raw, &pool));
  HOLD(rein_buffer, buffer, new_cleared(on->stream, SIZE, REIN_BUFFER(.driver_pool = pool)));
  assert_ok(
      ((export_pointer *)nvidia_entry("cuMemPoolExportPointer"))(&pointer, address_of(buffer)));
  assert_child_shares(on, "pool", fd, pointer, buffer);
  assert_ok(rein_driver_pool_release(&pool));
  assert_ok(on->driver->cuMemPoolDestroy(raw));
}

int main(int argc, char **argv) {
  if (argc == 3) {
    be_the_child(argv[1], (int)strtol(argv[2], NULL, 10));
    return 0;
  }
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(another_process_maps_exported_memory),
      DEVICE_TEST(a_descriptor_keeps_the_memory_alive),
      DEVICE_TEST(another_process_imports_a_pool_and_one_of_its_allocations),
  };
  return RUN_DEVICE_TESTS(tests);
}
