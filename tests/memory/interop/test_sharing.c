/* Memory and events of other processes and APIs. With two tickets' paths, this is the importer. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "memory/rows.h"
#include "support/command.h"

#define SHARED_EVENT (REIN_EVENT_INTERPROCESS | REIN_EVENT_DISABLE_TIMING)

static rein_ticket read_ticket(const char *path) {
  rein_ticket ticket;
  char *bytes = test_read_file(path, NULL);
  memcpy(&ticket, bytes, sizeof ticket);
  free(bytes);
  return ticket;
}

static void import_and_mark(const char *buffer_path, const char *event_path) {
  void *state;
  test_device_setup(&state);
  const test_device *on = state;
  REIN_SCOPED(rein_function, marker);
  REIN_SCOPED(rein_buffer, buffer);
  REIN_SCOPED(rein_event, event);
  rein_ticket tickets[] = {read_ticket(buffer_path), read_ticket(event_path)};
  assert_fails(rein_event_import(on->context, &tickets[0], &event), REIN_ERROR_INVALID_VALUE,
               "rein_buffer_import");
  assert_ok(rein_buffer_import(on->context, &tickets[0], &buffer));
  assert_ok(rein_event_import(on->context, &tickets[1], &event));
  marker = new_marker(on->context);
  assert_ok(rein_stream_wait(on->stream, event));
  mark_rows(on->stream, marker, buffer, 0, 4, 1);
  assert_ok(rein_event_record(event, on->stream));
  assert_ok(rein_event_synchronize(event));
}

static void another_process_works_on_a_shared_view(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_function, marker);
  REIN_SCOPED(rein_buffer, buffer);
  REIN_SCOPED(rein_buffer, view);
  REIN_SCOPED(rein_buffer, again);
  REIN_SCOPED(rein_event, event);
  const rein_buffer_desc *shareable = REIN_BUFFER(.flags = REIN_BUFFER_SHAREABLE);
  if (!test_supports(on, REIN_FEATURE_SHARING)) {
    assert_fails(rein_buffer_create(on->stream, 64, shareable, &buffer), REIN_ERROR_NOT_SUPPORTED,
                 "between processes");
    return;
  }
  marker = new_marker(on->context);
  buffer = new_cleared(on->stream, 64, shareable);
  assert_ok(rein_buffer_view(buffer, 32, 16, &view));
  assert_ok(rein_event_create(on->context, SHARED_EVENT, &event));
  mark_rows(on->stream, marker, view, 0, 4, 1);
  assert_ok(rein_event_record(event, on->stream));

  rein_ticket ticket;
  void *scratch;
  test_scratch_enter(&scratch);
  assert_ok(rein_event_export(event, &ticket));
  test_write_file("event", &ticket, sizeof ticket);
  assert_ok(rein_buffer_export(view, &ticket));
  test_write_file("buffer", &ticket, sizeof ticket);
  const test_result *importer =
      RUN(TEST_BUILD_DIR "/memory/interop/memory_interop_sharing", "buffer", "event");
  test_scratch_leave(&scratch);
  assert_exits(importer, 0, "");
  assert_ok(rein_stream_wait(on->stream, event));
  assert_int_equal(word_at(on->stream, buffer, 32 + 12), 2 * MARK(3, 0));

  assert_fails(rein_buffer_import(on->context, &ticket, &again), REIN_ERROR_INVALID_VALUE,
               "this process");
  ticket.bytes[3] ^= 1;
  assert_fails(rein_buffer_import(on->context, &ticket, &again), REIN_ERROR_INVALID_VALUE,
               "damaged");
}

static void only_what_was_made_shareable_is_exported(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, buffer);
  REIN_SCOPED(rein_event, event);
  rein_ticket ticket;
  buffer = new_cleared(on->stream, 64, NULL);
  assert_ok(rein_event_create(on->context, REIN_EVENT_DEFAULT, &event));
  assert_fails(rein_buffer_export(buffer, &ticket), REIN_ERROR_INVALID_VALUE,
               "REIN_BUFFER_SHAREABLE");
  assert_fails(rein_event_export(event, &ticket), REIN_ERROR_INVALID_VALUE,
               "REIN_EVENT_INTERPROCESS");
}

/* The driver's own export gives the same kind of descriptor as Vulkan's. */
static int export_from_gpu(const test_device *on, size_t size) {
  enum { POSIX_DESCRIPTOR = RN_CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR };
  rn_cu_physical_properties properties = {
      .type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
      .export_types = POSIX_DESCRIPTOR,
      .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, on->device.index}};
  rn_cu_physical memory;
  int fd;
  assert_int_equal(on->driver->cuMemCreate(&memory, size, &properties, 0), REIN_OK);
  assert_int_equal(on->driver->cuMemExportToShareableHandle(&fd, memory, POSIX_DESCRIPTOR, 0),
                   REIN_OK);
  assert_int_equal(on->driver->cuMemRelease(memory), REIN_OK);
  return fd;
}

static int export_from_host(size_t size) {
  int fd = memfd_create("exported", 0);
  assert_int_equal(ftruncate(fd, (off_t)size), 0);
  return fd;
}

static void two_imports_of_a_descriptor_are_one_memory(void **state) {
  const test_device *on = *state;
  const size_t size = 2 * RN_MIB;
  REIN_SCOPED(rein_function, marker);
  REIN_SCOPED(rein_buffer, first);
  REIN_SCOPED(rein_buffer, second);
  REIN_SCOPED(rein_buffer, closed);
  marker = new_marker(on->context);
  int fd = on->device.kind == REIN_GPU ? export_from_gpu(on, size) : export_from_host(size);
  assert_ok(rein_buffer_import_fd(on->context, fd, size, REIN_IMPORT_DEFAULT, &first));
  assert_ok(rein_buffer_import_fd(on->context, fd, size, REIN_IMPORT_DEFAULT, &second));
  assert_int_equal(close(fd), 0);
  assert_fails(rein_buffer_import_fd(on->context, fd, size, REIN_IMPORT_DEFAULT, &closed),
               REIN_ERROR_INVALID_VALUE, "not open");
  assert_ok(rein_fill(on->stream, first, 0, "", 1, size));
  mark_rows(on->stream, marker, first, RN_MIB, 4, 2);
  assert_int_equal(word_at(on->stream, second, RN_MIB + 4), MARK(1, 1));
  assert_ok(rein_buffer_release(&first));
  assert_ok(rein_context_synchronize(on->context));
}

int main(int argc, char **argv) {
  if (argc == 3) {
    import_and_mark(argv[1], argv[2]);
    return 0;
  }
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(another_process_works_on_a_shared_view),
      DEVICE_TEST(only_what_was_made_shareable_is_exported),
      DEVICE_TEST(two_imports_of_a_descriptor_are_one_memory),
  };
  return RUN_DEVICE_TESTS(tests);
}
