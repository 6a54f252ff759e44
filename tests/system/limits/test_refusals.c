/* Input past a stated limit is refused quickly, and the message names the limit. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rein/rein.h>

#include "base/text.h"
#include "child.h"
#include "pattern.h"

#define SIZE_LIMIT_WORDS "limit of 1073741824"

static void assert_refused(const char *path, const char *words) {
  const child_result *child = RUN_CHILD(NULL, "run", path, RUN_ONE_THREAD);
  assert_exits(&child->result, 1, words);
  assert_true(is_sanitized || child->seconds < 1);
}

static void ptx_past_each_limit(void **state) {
  (void)state;
  static const struct {
    const char *pattern;
    size_t count;
    const char *words;
  } cases[] = {
      {KERNEL "`{``}`}", 1000000, "scopes nest more than 256 deep"},
      {KERNEL "mov.u32 x, `(`1`)`; }", 1000000, "more than 256 deep"},
      {KERNEL "mov.u32 x, `-~`1; }", 1000000, "more than 256 deep"},
      {KERNEL "mov.u32 x, `0 ? 0 : `1; }", 1000000, "more than 256 deep"},
      {".global .b8 g`[1]`;" KERNEL "}", 1000000, "at most 8 dimensions"},
      {".global .b8 g[#];" KERNEL "}", (1UL << 40) + 1, "limit of 1099511627776 bytes"},
      {".const .b8 c[#];" KERNEL "}", 65537, "constant memory is 65536"},
      {".entry k(.param .b8 p[#]) {}", (1 << 20) + 1, "limit of 1048576 bytes"},
      {KERNEL ".shared .b8 s[#]; st.shared.u8 [s], 1; }", 49153, "limit of 49152 bytes of shared"},
      {KERNEL ".local .b8 l[#]; st.local.u8 [l], 1; }", 524289, "limit of 524288 bytes of local"},
      {KERNEL "alloca.u64 at, #; }", 524289, "524288"},
      {".func f() { call f; ret; }" KERNEL "call f; }", 1, "16384"},
      {KERNEL ".reg .b64 r<99999>;`mov.u64 r#, %clock64;``st.u64 [at], r#;`}", 65537,
       "limit of 524288 bytes in registers"},
  };
  for (size_t i = 0; i < RN_COUNT(cases); i++) {
    write_pattern("k.ptx", cases[i].pattern, cases[i].count);
    assert_refused("k.ptx", cases[i].words);
  }
}

static void a_file_past_the_size_limit(void **state) {
  (void)state;
  write_pattern("k.ptx", KERNEL "}", 1);
  assert_int_equal(truncate("k.ptx", (off_t)REIN_IMAGE_SIZE_LIMIT + 1), 0);
  assert_refused("k.ptx", SIZE_LIMIT_WORDS);
}

/* It has to be read that far, and what that takes is the system's time. */
static void a_file_with_no_end(void **state) {
  (void)state;
  if (is_sanitized) skip();
  assert_exits(&RUN_CHILD(NULL, "inspect", "/dev/zero")->result, 1, SIZE_LIMIT_WORDS);
}

/* Fatbins end to end, of one PTX entry each, which claims that it unpacks to `unpacked` bytes. */
static void write_fatbins(const char *path, size_t count, uint64_t unpacked) {
  enum { PACKED = 1 << 16, ENTRY = 64, ZSTD = 0x8000 };
  const uint64_t words[] = {0x00100001ba55ed50,
                            ENTRY + PACKED,
                            1 | (uint64_t)ENTRY << 32,
                            PACKED,
                            PACKED,
                            7 << 16 | (uint64_t)80 << 32,
                            0,
                            ZSTD,
                            0,
                            unpacked};
  char *bytes = calloc(count, sizeof words + PACKED);
  assert_non_null(bytes);
  for (size_t i = 0; i < count; i++)
    memcpy(bytes + i * (sizeof words + PACKED), words, sizeof words);
  test_write_file(path, bytes, count * (sizeof words + PACKED));
  free(bytes);
}

static void code_that_unpacks_past_the_size_limit(void **state) {
  (void)state;
  write_fatbins("one.fatbin", 1, REIN_IMAGE_SIZE_LIMIT + 1);
  assert_refused("one.fatbin", SIZE_LIMIT_WORDS);
  write_fatbins("many.fatbin", 20, REIN_IMAGE_SIZE_LIMIT / 16);
  assert_refused("many.fatbin", SIZE_LIMIT_WORDS);
}

static void one_input_too_many(void **state) {
  (void)state;
  static const char ptx[] = ".version 7.0\n.target sm_52\n.address_size 64\n";
  REIN_SCOPED(rein_linker, linker);
  assert_ok(rein_linker_create((rein_context){0}, REIN_LINKER(.target = 80), &linker));
  for (size_t i = 0; i < REIN_LINKER_INPUT_LIMIT; i++)
    assert_ok(rein_linker_add_ptx(linker, ptx, strlen(ptx), "empty"));
  assert_fails(rein_linker_add_ptx(linker, ptx, strlen(ptx), "empty"), REIN_ERROR_LIMIT_EXCEEDED,
               "65536 inputs, which is the limit");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(ptx_past_each_limit),    SCRATCH_TEST(a_file_past_the_size_limit),
      SCRATCH_TEST(a_file_with_no_end),     SCRATCH_TEST(code_that_unpacks_past_the_size_limit),
      cmocka_unit_test(one_input_too_many),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
