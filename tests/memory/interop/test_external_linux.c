/* Images and semaphores in files, as the CPU device takes them. On a GPU only Vulkan can make
 * those, so there the example is the test. */
#include <dirent.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/thread.h"
#include "memory/rows.h"

enum { FILE_BYTES = 4096 };

typedef struct exported {
  int fd;
  void *host;
} exported;

static void close_file(exported *file) {
  munmap(file->host, FILE_BYTES);
  close(file->fd);
}

static exported new_file(const test_device *on) {
  if (on->device.kind != REIN_CPU) skip();
  int fd = memfd_create("exported", MFD_CLOEXEC);
  assert_int_equal(ftruncate(fd, FILE_BYTES), 0);
  return (exported){fd, mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)};
}
#define EXPORTED(name) RN_AT_EXIT(close_file) exported name = new_file(on)

static size_t open_descriptors(void) {
  size_t count = 0;
  DIR *folder = opendir("/proc/self/fd");
  while (readdir(folder))
    count++;
  closedir(folder);
  return count;
}

static void a_buffer_runs_from_its_offset_to_the_end(void **state) {
  const test_device *on = *state;
  EXPORTED(file);
  HOLD(rein_function, marker, new_marker(on->context));
  REIN_SCOPED(rein_buffer, buffer);
  size_t size;
  assert_ok(rein_buffer_import_external(
      on->context, REIN_EXTERNAL(.fd = file.fd, .size = FILE_BYTES, .offset = 40), &buffer));
  assert_ok(rein_buffer_size(buffer, &size));
  assert_int_equal(size, FILE_BYTES - 40);
  mark_rows(on->stream, marker, buffer, 0, 2, 1);
  assert_ok(rein_stream_synchronize(on->stream));
  assert_int_equal(((uint32_t *)file.host)[11], MARK(1, 0));
}

static void a_kernel_draws_on_a_level_of_an_image(void **state) {
  const test_device *on = *state;
  EXPORTED(file);
  HOLD(rein_function, twice, load_kernel(on->context, "textures.ptx", "double_surface"));
  REIN_SCOPED(rein_array, image);
  REIN_SCOPED(rein_array, level);
  REIN_SCOPED(rein_surface, surface);
  float *texels = (float *)file.host + 64;
  for (int i = 0; i < 16 + 4; i++)
    texels[i] = (float)i;
  assert_ok(rein_array_import_external(
      on->context,
      REIN_EXTERNAL(.flags = REIN_EXTERNAL_DEDICATED | REIN_EXTERNAL_COLOR_ATTACHMENT,
                    .fd = file.fd, .size = FILE_BYTES, .offset = 256),
      REIN_ARRAY(.flags = REIN_ARRAY_SURFACE, .format = REIN_FORMAT_F32, .size = REIN_DIM(4, 4),
                 .levels = 2),
      &image));
  assert_ok(rein_array_level(image, 1, &level));
  assert_ok(rein_surface_create(level, &surface));
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_launch(on->stream, twice, REIN_LAUNCH(.grid = REIN_DIM(2), .block = REIN_DIM(2)),
                        REIN_ARGS(surface)));
  assert_ok(rein_array_release(&image));
  assert_ok(rein_array_release(&level));
  assert_ok(rein_surface_release(&surface));
  test_gate_open(gate);
  assert_ok(rein_stream_synchronize(on->stream));
  for (int i = 0; i < 16 + 4; i++)
    assert_float_equal(texels[i], (float)(i < 16 ? i : 2 * i), 0);
}

/* The host plays the other API: it lets the stream go, and then looks at what that signalled. */
static void take_turns(const test_device *on, rein_external_flags flags, uint64_t awaited,
                       uint64_t signalled) {
  EXPORTED(in);
  EXPORTED(out);
  _Atomic uint64_t *go = in.host, *done = out.host;
  HOLD(rein_function, marker, new_marker(on->context));
  HOLD(rein_buffer, word, new_cleared(on->stream, 4, NULL));
  REIN_SCOPED(rein_semaphore, first);
  REIN_SCOPED(rein_semaphore, second);
  assert_ok(rein_semaphore_import(on->context, REIN_EXTERNAL(.flags = flags, .fd = in.fd), &first));
  assert_ok(
      rein_semaphore_import(on->context, REIN_EXTERNAL(.flags = flags, .fd = out.fd), &second));
  *go = awaited ? awaited - 1 : 0;
  assert_ok(rein_stream_wait_semaphore(on->stream, first, awaited));
  mark_rows(on->stream, marker, word, 0, 1, 1);
  assert_ok(rein_stream_signal_semaphore(on->stream, second, signalled));
  assert_ok(rein_semaphore_release(&first));
  assert_ok(rein_semaphore_release(&second));
  rn_sleep_ns(10 * RN_NS_PER_MS);
  uint64_t seen_early = *done;
  *go = awaited + 1;
  assert_int_equal(word_at(on->stream, word, 0), MARK(0, 0));
  assert_int_equal(seen_early, 0);
  assert_int_equal(*done, flags ? signalled : 1);
  assert_int_equal(*go, flags ? awaited + 1 : 0);
}

static void a_wait_takes_a_binary_semaphores_signal(void **state) {
  take_turns(*state, REIN_EXTERNAL_DEFAULT, 0, 0);
}

static void a_timeline_semaphore_counts(void **state) {
  take_turns(*state, REIN_EXTERNAL_TIMELINE, 7, UINT64_C(1) << 40);
}

static void each_refusal_names_its_cause_and_leaks_no_descriptor(void **state) {
  const test_device *on = *state;
  const rein_status invalid = REIN_ERROR_INVALID_VALUE;
  EXPORTED(file);
  REIN_SCOPED(rein_semaphore, binary);
  REIN_SCOPED(rein_capture, capture);
  rein_semaphore semaphore;
  rein_buffer buffer;
  rein_array array;
  int pipe_ends[2];
  size_t before = open_descriptors();
  assert_int_equal(pipe(pipe_ends), 0);
  assert_fails(rein_semaphore_import(on->context, REIN_EXTERNAL(.fd = pipe_ends[0]), &semaphore),
               invalid, "a binary semaphore");
  assert_fails(rein_semaphore_import(on->context, REIN_EXTERNAL(.fd = -1), &semaphore), invalid,
               "not open");
  assert_fails(rein_semaphore_import(on->context, REIN_EXTERNAL(.win32_handle = &file), &semaphore),
               invalid, "no Windows handles");
  assert_fails(
      rein_semaphore_import(on->context, REIN_EXTERNAL(.fd = file.fd, .size = 8), &semaphore),
      invalid, "no `size`");
  assert_fails(rein_buffer_import_external(
                   on->context, REIN_EXTERNAL(.fd = file.fd, .size = FILE_BYTES + 1), &buffer),
               invalid, "the file has 4096");
  assert_fails(rein_buffer_import_external(
                   on->context,
                   REIN_EXTERNAL(.flags = REIN_EXTERNAL_TIMELINE, .fd = file.fd, .size = 8),
                   &buffer),
               invalid, "flags");
  assert_fails(rein_buffer_import_external(
                   on->context, REIN_EXTERNAL(.fd = file.fd, .size = 8, .offset = 9), &buffer),
               REIN_ERROR_OUT_OF_BOUNDS, "offset 9");
  assert_fails(rein_array_import_external(
                   on->context, REIN_EXTERNAL(.fd = file.fd, .size = FILE_BYTES, .offset = 16),
                   REIN_ARRAY(.format = REIN_FORMAT_U8, .size = REIN_DIM(64, 64)), &array),
               REIN_ERROR_OUT_OF_BOUNDS, "4080");
  assert_ok(rein_semaphore_import(on->context, REIN_EXTERNAL(.fd = file.fd), &binary));
  assert_fails(rein_stream_signal_semaphore(on->stream, binary, 1), invalid,
               "REIN_EXTERNAL_TIMELINE");
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_fails(rein_stream_wait_semaphore(on->stream, binary, 0),
               REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, "semaphore");
  close(pipe_ends[0]);
  close(pipe_ends[1]);
  assert_int_equal(open_descriptors(), before);
}

static void a_device_is_found_by_its_uuid(void **state) {
  const test_device *on = *state;
  rein_uuid uuid;
  rein_device found;
  assert_ok(rein_device_uuid(on->device, &uuid));
  assert_ok(rein_device_find_uuid(&uuid, &found));
  assert_memory_equal(&found, &on->device, sizeof found);
  uuid = (rein_uuid){{0xab, [15] = 1}};
  assert_int_not_equal(rein_device_find_uuid(&uuid, &found), REIN_OK);
  assert_contains(rein_last_error()->message, "UUID ab000000-0000-0000-0000-000000000001: ");
  assert_int_equal(found.kind, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_buffer_runs_from_its_offset_to_the_end),
      DEVICE_TEST(a_kernel_draws_on_a_level_of_an_image),
      DEVICE_TEST(a_wait_takes_a_binary_semaphores_signal),
      DEVICE_TEST(a_timeline_semaphore_counts),
      DEVICE_TEST(each_refusal_names_its_cause_and_leaks_no_descriptor),
      DEVICE_TEST(a_device_is_found_by_its_uuid),
  };
  return RUN_DEVICE_TESTS(tests);
}
