#include <sys/mman.h>

#include "cpu/driver/raw.h"

static void a_memory_file_is_imported(void **state) {
  (void)state;
  enum { SIZE = 8192, OFFSET = 4096 };
  int file = memfd_create("external", MFD_CLOEXEC);
  assert_int_equal(ftruncate(file, SIZE), 0);
  /* The import takes over its descriptor. */
  rn_cu_external_source source = {
      .type = RN_CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, .handle.fd = dup(file), .size = SIZE};
  rn_cu_external_memory memory = NULL;
  rn_cu_address buffer = 0;
  unsigned word = 0;
  succeeds(cuImportExternalMemory(&memory, &source));
  answers(cuExternalMemoryGetMappedBuffer(&buffer, memory,
                                          &(rn_cu_external_range){.offset = OFFSET, .size = SIZE}),
          INVALID_VALUE);
  succeeds(cuExternalMemoryGetMappedBuffer(&buffer, memory,
                                           &(rn_cu_external_range){.offset = OFFSET, .size = 4}));
  succeeds(cuMemsetD32(buffer, 77, 1));
  assert_int_equal(pread(file, &word, sizeof word, OFFSET), sizeof word);
  expect_equal(word, 77);
  succeeds(cuMemFree(buffer));
  succeeds(cuDestroyExternalMemory(memory));
  answers(cuDestroyExternalMemory(memory), INVALID_HANDLE);
  assert_int_equal(close(file), 0);
}

static int new_file(off_t size) {
  int file = memfd_create("external", MFD_CLOEXEC);
  assert_int_equal(ftruncate(file, size), 0);
  return file;
}

static void an_image_must_fit_its_memory(void **state) {
  (void)state;
  rn_cu_external_source source = {.type = RN_CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32,
                                  .size = 96};
  rn_cu_external_image image = {
      .offset = 32, .shape = {4, 4, 0, RN_CU_AD_FORMAT_FLOAT, 1, 0}, .levels = 2};
  rn_cu_external_memory memory = NULL;
  rn_cu_mipmap mipmap = NULL;
  answers(cuImportExternalMemory(&memory, &source), NOT_SUPPORTED);
  source.type = RN_CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
  source.handle.fd = new_file(96);
  succeeds(cuImportExternalMemory(&memory, &source));
  answers(cuExternalMemoryGetMappedMipmappedArray(&mipmap, memory, &image), INVALID_VALUE);
  image.offset = 8;
  answers(cuExternalMemoryGetMappedMipmappedArray(&mipmap, memory, &image), INVALID_VALUE);
  image.offset = 16;
  succeeds(cuExternalMemoryGetMappedMipmappedArray(&mipmap, memory, &image));
  succeeds(cuMipmappedArrayDestroy(mipmap));
  succeeds(cuDestroyExternalMemory(memory));
}

static void one_call_signals_or_awaits_several_semaphores(void **state) {
  (void)state;
  const int types[] = {RN_CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD,
                       RN_CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD};
  const int files[] = {new_file(8), new_file(8)};
  const rn_cu_semaphore_value values[] = {{.value = 0}, {.value = 5}};
  rn_cu_semaphore both[2] = {0};
  for (int i = 0; i < 2; i++)
    succeeds(cuImportExternalSemaphore(
        &both[i], &(rn_cu_semaphore_source){.type = types[i], .handle.fd = dup(files[i])}));
  succeeds(cuSignalExternalSemaphoresAsync(both, values, 2, stream));
  succeeds(cuWaitExternalSemaphoresAsync(both, values, 2, stream));
  succeeds(cuStreamSynchronize(stream));
  for (int i = 0; i < 2; i++) {
    uint64_t word = 9;
    assert_int_equal(pread(files[i], &word, sizeof word, 0), sizeof word);
    expect_equal(word, values[i].value);
    succeeds(cuDestroyExternalSemaphore(both[i]));
    assert_int_equal(close(files[i]), 0);
  }
  answers(cuSignalExternalSemaphoresAsync(both, values, 1, stream), INVALID_HANDLE);
}

static void only_memory_that_was_made_for_it_is_exported(void **state) {
  (void)state;
  const int type = RN_CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  rn_cu_physical_properties properties = {.type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
                                          .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  rn_cu_physical plain = 0, exportable = 0, imported = 0;
  int fd = -1;
  succeeds(cuMemCreate(&plain, 2 << 20, &properties, 0));
  answers(cuMemExportToShareableHandle(&fd, plain, type, 0), INVALID_VALUE);
  properties.export_types = type;
  succeeds(cuMemCreate(&exportable, 2 << 20, &properties, 0));
  succeeds(cuMemExportToShareableHandle(&fd, exportable, type, 0));
  succeeds(cuMemImportFromShareableHandle(&imported, (void *)(intptr_t)fd, type));
  assert_int_equal(close(fd), 0);
  succeeds(cuMemRelease(imported));
  answers(cuMemImportFromShareableHandle(&imported, (void *)(intptr_t)fd, type), INVALID_VALUE);
  succeeds(cuMemRelease(exportable));
  succeeds(cuMemRelease(plain));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(a_memory_file_is_imported),
      RAW_TEST(an_image_must_fit_its_memory),
      RAW_TEST(one_call_signals_or_awaits_several_semaphores),
      RAW_TEST(only_memory_that_was_made_for_it_is_exported),
  };
  return RUN_RAW_TESTS(tests);
}
