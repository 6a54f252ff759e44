/* Text as people save it, and writing images. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rein/rein.h>

#include "image/span.h"
#include "support/command.h"

#define PTX                                                                                        \
  "// one\n.version 7.0\n.target sm_52\n.address_size 64\n.visible .entry k() {\nret;\n}\n"
#define SOURCE "// one\n__global__ void k() {\n}\n"
#define SPAN(literal) ((rn_span){literal, sizeof literal - 1})

static void assert_cleans_to(rn_span saved, rein_image_kind kind, const char *clean) {
  REIN_SCOPED(rein_image, image);
  const void *data;
  size_t size;
  rein_image_kind found;
  assert_ok(rein_image_create(saved.data, saved.size, NULL, &image));
  assert_ok(rein_image_get_kind(image, &found));
  assert_int_equal(found, kind);
  assert_ok(rein_image_bytes(image, &data, &size));
  assert_string_equal(data, clean);
  assert_int_equal(size, strlen(clean));
}

typedef struct form {
  size_t width;
  bool big_endian;
  rn_span mark, line_end, ending;
} form;

static void put(char *saved, size_t *size, const form *how, rn_span ascii) {
  for (size_t i = 0; i < ascii.size; i++, *size += how->width)
    saved[*size + (how->big_endian ? how->width - 1 : 0)] = ascii.data[i];
}

static void assert_form(const form *how, const char *text, rein_image_kind kind) {
  char saved[1024] = {0};
  size_t size = how->mark.size;
  memcpy(saved, how->mark.data, size);
  for (const char *at = text; *at; at++)
    put(saved, &size, how, *at == '\n' ? how->line_end : (rn_span){at, 1});
  put(saved, &size, how, how->ending);
  assert_cleans_to((rn_span){saved, size}, kind, text);
}

static void every_saved_form_gives_the_clean_text(void **state) {
  (void)state;
  const form encodings[] = {{1, .mark = SPAN("")},
                            {1, .mark = SPAN("\xef\xbb\xbf")},
                            {2, .mark = SPAN("\xff\xfe")},
                            {2, .mark = SPAN("")},
                            {2, true, .mark = SPAN("\xfe\xff")},
                            {2, true, .mark = SPAN("")},
                            {4, .mark = SPAN("\xff\xfe\0\0")}};
  const rn_span line_ends[] = {SPAN("\n"), SPAN("\r\n"), SPAN("\r"), SPAN("\r\r\n")};
  const rn_span endings[] = {SPAN(""), SPAN("\0"), SPAN("\0\r\n"), SPAN("\x1a")};
  for (size_t i = 0; i < RN_COUNT(encodings) * RN_COUNT(line_ends) * RN_COUNT(endings); i++) {
    form how = encodings[i / RN_COUNT(endings) / RN_COUNT(line_ends)];
    how.line_end = line_ends[i / RN_COUNT(endings) % RN_COUNT(line_ends)];
    how.ending = endings[i % RN_COUNT(endings)];
    assert_form(&how, PTX, REIN_IMAGE_PTX);
    assert_form(&how, SOURCE, REIN_IMAGE_SOURCE);
  }
}

static void ptx_becomes_ascii_and_source_keeps_its_letters(void **state) {
  (void)state;
  assert_cleans_to(SPAN("// \xc3\xa9\xe9\n\xc2\xa0" PTX), REIN_IMAGE_PTX, "// ???\n  " PTX);
  assert_cleans_to(SPAN("\xff\xfe#\0i\0n\0c\0l\0u\0d\0e\0\xe9\0\x3d\xd8\x00\xde"),
                   REIN_IMAGE_SOURCE, "#include\xc3\xa9\xf0\x9f\x98\x80");
}

static void comments_do_not_decide_the_kind(void **state) {
  (void)state;
  assert_cleans_to(SPAN("/* __global__ */" PTX), REIN_IMAGE_PTX, "/* __global__ */" PTX);
  assert_cleans_to(SPAN("// .version\n" SOURCE), REIN_IMAGE_SOURCE, "// .version\n" SOURCE);
}

static void bad_text_names_the_line(void **state) {
  (void)state;
  rein_image image;
  rn_span holed = SPAN(PTX "\0// more\n"), broken = SPAN(PTX ".visible .entry ( {\n");
  assert_fails(rein_image_create(holed.data, holed.size, "a", &image), REIN_ERROR_INVALID_VALUE,
               "NUL byte inside its text, on line 8");
  assert_fails(rein_image_create(broken.data, broken.size, "b.ptx", &image), REIN_ERROR_INVALID_PTX,
               "b.ptx");
  assert_contains(rein_last_error()->message, "8");
  assert_fails(rein_image_create(" \r\n", 3, NULL, &image), REIN_ERROR_INVALID_VALUE, "empty");
}

static void writing_replaces_a_file_whole(void **state) {
  (void)state;
  REIN_SCOPED(rein_image, image);
  assert_ok(rein_image_create(PTX, strlen(PTX), NULL, &image));
  test_write_text("old", "old");
  assert_int_equal(chmod("old", 0640), 0);
  assert_int_equal(symlink("old", "link"), 0);
  assert_ok(rein_image_write(image, "link"));
  assert_file_equal("old", PTX, strlen(PTX));
  struct stat about;
  assert_int_equal(stat("old", &about), 0);
  assert_int_equal(about.st_mode & 0777, 0640);
  assert_fails(rein_image_write(image, "no/file"), REIN_ERROR_FILE_NOT_FOUND, "no/file");
  assert_fails(rein_image_write(image, "."), REIN_ERROR_OPERATING_SYSTEM, "directory");
  assert_string_equal(RUN("ls")->out, "link\nold\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_saved_form_gives_the_clean_text),
      cmocka_unit_test(ptx_becomes_ascii_and_source_keeps_its_letters),
      cmocka_unit_test(comments_do_not_decide_the_kind), cmocka_unit_test(bad_text_names_the_line),
      SCRATCH_TEST(writing_replaces_a_file_whole)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
