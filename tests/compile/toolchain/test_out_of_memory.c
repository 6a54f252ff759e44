/* Fails rein's Nth allocation, for every N. A sanitizer build also finds what that leaks. */
#include <stdatomic.h>

#include "compile/apply.h"

static atomic_long allocations_left;

static bool is_granted(void) {
  return atomic_fetch_sub(&allocations_left, 1) != 1;
}

/* The linker's --wrap fixes these names. */
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size), *__wrap_realloc(void *memory, size_t size);

void *__wrap_calloc(size_t count, size_t size) {
  return is_granted() ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *memory, size_t size) {
  return is_granted() ? __real_realloc(memory, size) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier)

/* A failure that only the cache meets is no error, but the image must then be the usual one. */
static void fail_each_allocation(rein_status (*make)(rein_image *image)) {
  REIN_SCOPED(rein_image, usual);
  const void *want, *got;
  size_t want_size, got_size, failures = 0;
  assert_ok(make(&usual));
  assert_ok(rein_image_bytes(usual, &want, &want_size));
  for (long n = 1, left = 0; left <= 0; n++) {
    REIN_SCOPED(rein_image, image);
    assert_ok(rein_cache_clear());
    atomic_store(&allocations_left, n);
    rein_status status = make(&image);
    left = atomic_exchange(&allocations_left, 0);
    if (status != REIN_OK) {
      assert_fails(status, REIN_ERROR_OUT_OF_MEMORY, "memory");
      failures++;
      continue;
    }
    assert_ok(rein_image_bytes(image, &got, &got_size));
    assert_int_equal(got_size, want_size);
    assert_memory_equal(got, want, want_size);
  }
  assert_true(failures > 10);
}

static rein_status read_library(rein_image *image) {
  return rein_image_read(FIXTURE("libscale.a"), image);
}

static rein_status link_for_a_gpu(rein_image *image) {
  REIN_SCOPED(rein_linker, linker);
  REIN_TRY(rein_linker_create((rein_context){0}, REIN_LINKER(.target = 90), &linker));
  REIN_TRY(rein_linker_add_ptx(linker, caller_ptx, strlen(caller_ptx), NULL));
  REIN_TRY(rein_linker_add_ptx(linker, scale_ptx, strlen(scale_ptx), NULL));
  return rein_linker_complete(&linker, image);
}

static rein_status compile_source(rein_image *image) {
  const rein_source headers[] = {{"a.h", "#include <stddef.h>", 0}, {0}};
  return rein_compile((rein_context){0},
                      &(rein_source){"k.cu", "#include \"a.h\"\n#include \"whole.cu\"", 0}, 1,
                      REIN_COMPILE(.include_folders = REIN_STRINGS(FIXTURE("")), .headers = headers,
                                   .names = REIN_STRINGS("apply")),
                      REIN_JIT(.target = 90), image);
}

static void reading(void **state) {
  (void)state;
  fail_each_allocation(read_library);
}

static void linking(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVJITLINK);
  fail_each_allocation(link_for_a_gpu);
}

static void compiling(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVRTC);
  fail_each_allocation(compile_source);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(reading), cmocka_unit_test(linking),
                                     cmocka_unit_test(compiling)};
  use_empty_cache();
  return cmocka_run_group_tests(tests, NULL, NULL);
}
