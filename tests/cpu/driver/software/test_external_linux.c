#include <sys/mman.h>

#include "cpu/driver/raw.h"

static void a_memory_file_is_imported(void **state) {
  (void)state;
  enum { SIZE = 8192, OFFSET = 4096 };
  int file = memfd_create("external", MFD_CLOEXEC);
  assert_int_equal(ftruncate(file, SIZE), 0);
  /* The import takes over its descriptor. */
  rn_cu_external_source source = {
      .type = RN_CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, .fd = dup(file), .size = SIZE};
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

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(a_memory_file_is_imported),
  };
  return RUN_RAW_TESTS(tests);
}
