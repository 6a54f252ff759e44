/* Reading PTX back out of cubins. */
#include <stdlib.h>

#include "image/elf.h"
#include "image/kept_ptx.h"
#include "support/check.h"

#define LINKED TEST_SOURCE_DIR "/image/fixtures/caller.linked.cubin"

/* The headers of the fixture's two sections of PTX, which lie end to end. */
static Elf64_Shdr *ptx_sections(char *cubin, size_t size) {
  rn_elf elf;
  assert_ok(rn_elf_open((rn_span){cubin, size}, "cubin", &elf));
  size_t index = 0;
  while (!strstr(rn_elf_section_at(&elf, index).name, "ptx_txt"))
    index++;
  Elf64_Shdr *pair = (Elf64_Shdr *)(void *)(cubin + elf.header.e_shoff) + index;
  assert_int_equal(pair[0].sh_offset + pair[0].sh_size, pair[1].sh_offset);
  return pair;
}

static void expect_one_module(const char *cubin, size_t size) {
  rn_bytes ptx;
  assert_ok(rn_cubin_kept_ptx((rn_span){cubin, size}, "cubin", &ptx));
  assert_contains(ptx.data, ".entry apply");
  assert_contains(ptx.data, "{10,");
  assert_null(strstr(strstr(ptx.data, ".version") + 1, ".version"));
  rn_bytes_free(&ptx);
}

static void modules_are_linked_from_two_sections_or_from_one(void **state) {
  (void)state;
  size_t size;
  char *cubin = test_read_file(LINKED, &size);
  expect_one_module(cubin, size);
  Elf64_Shdr *pair = ptx_sections(cubin, size);
  pair[0].sh_size += pair[1].sh_size;
  pair[1].sh_size = 0;
  expect_one_module(cubin, size);
  free(cubin);
}

static void sections_that_overlap_are_refused(void **state) {
  (void)state;
  size_t size;
  char *cubin = test_read_file(LINKED, &size);
  Elf64_Shdr *pair = ptx_sections(cubin, size);
  pair[1].sh_offset = 0;
  pair[1].sh_size = size;
  assert_fails(rn_cubin_kept_ptx((rn_span){cubin, size}, "cubin", &(rn_bytes){0}),
               REIN_ERROR_INVALID_IMAGE, "overlap");
  free(cubin);
}

static void a_cubins_size_follows_from_its_headers(void **state) {
  (void)state;
  size_t size;
  char *cubin = test_read_file(LINKED, &size);
  assert_int_equal(rn_elf_stated_size(cubin), size);
  free(cubin);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(modules_are_linked_from_two_sections_or_from_one),
      cmocka_unit_test(sections_that_overlap_are_refused),
      cmocka_unit_test(a_cubins_size_follows_from_its_headers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
