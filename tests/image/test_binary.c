/* Binary images: what is read from them, and that no damage gets past the checks. */
#include <stdio.h>
#include <stdlib.h>

#include <rein/rein.h>

#include "image/unit.h"
#include "support/check.h"

#define FIXTURE(name) TEST_SOURCE_DIR "/image/fixtures/" name

static const struct {
  const char *path;
  rein_image_kind kind;
  size_t codes;
} binaries[] = {{FIXTURE("whole.sm_90.cubin"), REIN_IMAGE_CUBIN, 1},
                {FIXTURE("caller.cuda12.cubin"), REIN_IMAGE_CUBIN, 1},
                {FIXTURE("whole.plain.fatbin"), REIN_IMAGE_FATBIN, 3},
                {FIXTURE("whole.zstd.fatbin"), REIN_IMAGE_FATBIN, 3},
                {FIXTURE("whole.lz4.fatbin"), REIN_IMAGE_FATBIN, 3},
                {FIXTURE("whole.concat.fatbin"), REIN_IMAGE_FATBIN, 4},
                {FIXTURE("caller.o"), REIN_IMAGE_OBJECT, 3},
                {FIXTURE("libscale.a"), REIN_IMAGE_LIBRARY, 4}};

static rein_image read_image(const char *path) {
  rein_image image;
  assert_ok(rein_image_read(path, &image));
  return image;
}

/* Such as "apply(0:4f 8:8i) table[16] ?missing", sorted as the file has them. */
static const char *symbols_of(rein_image image) {
  static char text[1024];
  size_t count, at = 0;
  assert_ok(rein_image_symbol_count(image, &count));
  text[0] = '\0';
  for (size_t i = 0; i < count; i++) {
    rein_image_symbol symbol;
    assert_ok(rein_image_get_symbol(image, i, &symbol));
    at += (size_t)sprintf(text + at, " %s%s", symbol.defined ? "" : "?", symbol.name);
    if (symbol.defined && symbol.kind == REIN_SYMBOL_VARIABLE)
      at += (size_t)sprintf(text + at, "[%d]", (int)symbol.size);
    for (size_t p = 0; p < symbol.param_count; p++) {
      size_t offset, size;
      rein_param_type type;
      assert_ok(rein_image_param(image, i, p, &offset, &size, &type));
      at += (size_t)sprintf(text + at, "%s%zu:%zu%c%s", p ? " " : "(", offset, size, "bif"[type],
                            p + 1 == symbol.param_count ? ")" : "");
    }
  }
  return text;
}

static void kinds_are_told_by_content(void **state) {
  (void)state;
  for (size_t i = 0; i < RN_COUNT(binaries); i++) {
    size_t size, codes, kept_size;
    const void *kept;
    rein_image_kind kind;
    char *data = test_read_file(binaries[i].path, &size);
    REIN_SCOPED(rein_image, image);
    assert_ok(rein_image_create(data, size, "misleading.ptx", &image));
    assert_ok(rein_image_get_kind(image, &kind));
    assert_int_equal(kind, binaries[i].kind);
    assert_ok(rein_image_code_count(image, &codes));
    assert_int_equal(codes, binaries[i].codes);
    assert_ok(rein_image_bytes(image, &kept, &kept_size));
    assert_int_equal(kept_size, size);
    assert_memory_equal(kept, data, size);
    free(data);
  }
}

static void a_cubin_gives_its_layout(void **state) {
  (void)state;
  REIN_SCOPED(rein_image, image);
  image = read_image(FIXTURE("whole.sm_90.cubin"));
  const char *symbols = symbols_of(image);
  assert_contains(symbols, " apply(0:4b 8:8b 16:4b)");
  assert_contains(symbols, " large(0:1b 1:5000b 5008:8b)");
  assert_contains(symbols, " table[16]");
  assert_contains(symbols, " weights[24]");
  assert_null(strstr(symbols, "staged"));
  assert_null(strchr(symbols, '?'));
  char text[200];
  assert_ok(rein_image_describe(image, text, sizeof text, NULL));
  assert_contains(text, "image: cubin for sm_90, ");
  assert_contains(text, "2 kernels");
}

static void a_cuda_12_cubin_gives_its_target_and_needs(void **state) {
  (void)state;
  REIN_SCOPED(rein_image, image);
  image = read_image(FIXTURE("caller.cuda12.cubin"));
  rein_image_code code;
  assert_ok(rein_image_get_code(image, 0, &code));
  assert_int_equal(code.target, 90 | REIN_TARGET_SPECIFIC);
  assert_string_equal(symbols_of(image), " apply(0:4b 8:8b 16:4b) ?table ?_Z5scalef");
  assert_fails(rein_image_get_code(image, 1, &code), REIN_ERROR_INVALID_VALUE, "the count is 1");
  assert_fails(rein_image_param(image, 1, 3, NULL, NULL, NULL), REIN_ERROR_INVALID_VALUE,
               "no parameter 3");
}

static void containers_show_what_is_inside(void **state) {
  (void)state;
  REIN_SCOPED(rein_image, object);
  REIN_SCOPED(rein_image, library);
  object = read_image(FIXTURE("caller.o"));
  assert_contains(symbols_of(object), " apply(0:4f 8:8i 16:4i)");
  assert_contains(symbols_of(object), " ?_Z5scalef");
  library = read_image(FIXTURE("libscale.a"));
  assert_contains(symbols_of(library), " ?_Z7nowherev");
  assert_contains(symbols_of(library), " table[16]");
}

static rein_status choose(const char *path, rn_choice choice, rn_unit *unit) {
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  assert_ok(rn_contents_read_file(path, &contents));
  return rn_unit_choose(&contents, 0, &choice, unit);
}

static void every_packing_gives_the_same_code(void **state) {
  (void)state;
  for (int machine_code = 0; machine_code < 2; machine_code++) {
    rn_choice choice = {.consumer = {machine_code, 90, 0}};
    RN_AT_EXIT(rn_unit_free) rn_unit plain = {0};
    RN_AT_EXIT(rn_unit_free) rn_unit packed = {0};
    assert_ok(choose(FIXTURE("whole.plain.fatbin"), choice, &plain));
    assert_int_equal(plain.kind, machine_code ? REIN_IMAGE_CUBIN : REIN_IMAGE_PTX);
    assert_int_equal(rn_interface_find(&plain.interface, "apply")->params[0].type, RN_PARAM_FLOAT);
    const char *paths[] = {FIXTURE("whole.zstd.fatbin"), FIXTURE("whole.lz4.fatbin")};
    for (size_t i = 0; i < RN_COUNT(paths); i++) {
      assert_ok(choose(paths[i], choice, &packed));
      assert_true(packed.bytes.size > 1000 && packed.bytes.size <= plain.bytes.size);
      assert_memory_equal(packed.bytes.data, plain.bytes.data, packed.bytes.size);
    }
  }
}

static void each_concatenated_code_comes_out_by_itself(void **state) {
  (void)state;
  for (int i = 0; i < 4; i++) {
    rn_choice choice = {.consumer = {true, i % 2 ? 80 : 90, 0}, .prefer_ptx = i / 2};
    RN_AT_EXIT(rn_unit_free) rn_unit unit = {0};
    assert_ok(choose(FIXTURE("whole.concat.fatbin"), choice, &unit));
    assert_int_equal(unit.kind, choice.prefer_ptx ? REIN_IMAGE_PTX : REIN_IMAGE_CUBIN);
    assert_int_equal(unit.interface.target, choice.consumer.target);
    assert_int_equal(rn_interface_find(&unit.interface, "apply")->params[0].type, RN_PARAM_FLOAT);
  }
}

static void the_best_form_is_chosen(void **state) {
  (void)state;
  const struct {
    rn_choice choice;
    rein_image_kind kind;
    rein_target target;
  } cases[] = {{{.consumer = {true, 86, 0}}, REIN_IMAGE_CUBIN, 80},
               {{.consumer = {true, 90, 80}}, REIN_IMAGE_CUBIN, 90},
               {{.consumer = {true, 120, 0}}, REIN_IMAGE_PTX, 80},
               {{.consumer = {true, 90, 0}, .prefer_ptx = true}, REIN_IMAGE_PTX, 80},
               {{.consumer = {true, 90, 0}, .must_relocate = true}, REIN_IMAGE_PTX, 80}};
  for (size_t i = 0; i < RN_COUNT(cases); i++) {
    RN_AT_EXIT(rn_unit_free) rn_unit unit = {0};
    assert_ok(choose(FIXTURE("whole.zstd.fatbin"), cases[i].choice, &unit));
    assert_int_equal(unit.kind, cases[i].kind);
    assert_int_equal(unit.target, cases[i].target);
  }
}

static void a_mismatch_names_the_remedy(void **state) {
  (void)state;
  RN_AT_EXIT(rn_unit_free) rn_unit unit = {0};
  const char *fatbin = FIXTURE("whole.zstd.fatbin"), *cubin = FIXTURE("whole.sm_90.cubin");
  assert_fails(choose(fatbin, (rn_choice){.consumer = {true, 75, 0}}, &unit),
               REIN_ERROR_NO_BINARY_FOR_GPU, "nvcc -arch=sm_75");
  assert_fails(choose(fatbin, (rn_choice){.consumer = {true, 120, 87}}, &unit),
               REIN_ERROR_UNSUPPORTED_PTX_VERSION, "PTX 9.0, but the driver reads up to PTX 8.7");
  assert_fails(choose(cubin, (rn_choice){.consumer = {false, 80, 0}}, &unit),
               REIN_ERROR_NO_BINARY_FOR_GPU, "-gencode arch=compute_80,code=compute_80");
  assert_fails(choose(cubin, (rn_choice){.consumer = {true, 90, 0}, .must_relocate = true}, &unit),
               REIN_ERROR_LINK_FAILED, "-rdc=true");
}

static void half_a_file_gives_both_sizes(void **state) {
  (void)state;
  for (size_t i = 0; i < RN_COUNT(binaries); i++) {
    size_t size;
    char *data = test_read_file(binaries[i].path, &size), words[128];
    rein_image image;
    int at = sprintf(words, "\"half\" is truncated: it has %zu bytes, but its headers", size / 2);
    if (binaries[i].kind != REIN_IMAGE_LIBRARY) sprintf(words + at, " describe %zu;", size);
    assert_fails(rein_image_create(data, size / 2, "half", &image), REIN_ERROR_INVALID_IMAGE,
                 words);
    free(data);
  }
}

/* An archive cut exactly between two members is a smaller archive, which its index gives away. */
static void no_cut_is_accepted(void **state) {
  (void)state;
  for (size_t i = 0; i < RN_COUNT(binaries); i++) {
    size_t size;
    char *data = test_read_file(binaries[i].path, &size);
    for (size_t cut = 1; cut < size; cut++) {
      rein_image image;
      assert_int_not_equal(rein_image_create(data, cut, NULL, &image), REIN_OK);
    }
    free(data);
  }
}

static void damage_is_refused_or_harmless(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (size_t i = 0; i < RN_COUNT(binaries); i++) {
    size_t size, refused = 0;
    char *data = test_read_file(binaries[i].path, &size);
    uint8_t *damaged = malloc(size);
    for (int round = 0; round < 400; round++) {
      memcpy(damaged, data, size);
      for (int hit = 0; hit < 6; hit++)
        damaged[test_random(&seed) % (hit ? size : 160 * (size_t)(round % 16 + 1))] ^=
            (uint8_t)(1 << test_random(&seed) % 8);
      RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
      RN_AT_EXIT(rn_unit_free) rn_unit unit = {0};
      rein_status status = rn_contents_copy((rn_span){(char *)damaged, size}, "x", 0, &contents);
      for (size_t b = 0; status == REIN_OK && b < contents.bundle_count; b++)
        status = rn_unit_choose(&contents, b, &(rn_choice){.consumer = {true, 90, 0}}, &unit);
      refused += status != REIN_OK;
      if (status != REIN_OK) assert_contains(rein_last_error()->message, "x");
    }
    assert_true(refused > 0);
    free(damaged);
    free(data);
  }
}

static void other_files_are_refused(void **state) {
  (void)state;
  rein_image image;
  assert_fails(rein_image_read("/proc/self/exe", &image), REIN_ERROR_INVALID_IMAGE,
               "no device code");
  assert_fails(rein_image_create("!<thin>\n", 8, "t.a", &image), REIN_ERROR_INVALID_IMAGE, "thin");
  assert_fails(rein_image_create("\x89PNG\r\n\0\0", 8, NULL, &image), REIN_ERROR_INVALID_IMAGE,
               "is not PTX");
  assert_fails(rein_image_create("", 0, NULL, &image), REIN_ERROR_INVALID_VALUE, "empty");
  assert_fails(rein_image_create(NULL, 4, NULL, &image), REIN_ERROR_INVALID_VALUE, "NULL");
  assert_fails(rein_image_create("", REIN_IMAGE_SIZE_LIMIT + 1, NULL, &image),
               REIN_ERROR_LIMIT_EXCEEDED, "limit of 1073741824");
  assert_fails(rein_image_read(FIXTURE("absent"), &image), REIN_ERROR_FILE_NOT_FOUND, "absent");
}

static void a_huge_unpacked_size_reserves_nothing(void **state) {
  (void)state;
  enum { UNPACKED_SIZE_OFFSET = 16 + 56 };
  size_t size;
  char *data = test_read_file(FIXTURE("whole.zstd.fatbin"), &size);
  rein_image image;
  memcpy(data + UNPACKED_SIZE_OFFSET, &(uint64_t){(uint64_t)1 << 40}, 8);
  assert_fails(rein_image_create(data, size, NULL, &image), REIN_ERROR_LIMIT_EXCEEDED, "unpacks");
  memcpy(data + UNPACKED_SIZE_OFFSET, &(uint64_t){RN_GIB}, 8);
  assert_fails(rein_image_create(data, size, NULL, &image), REIN_ERROR_INVALID_IMAGE, "disagree");
  free(data);
}

static void targets_are_read_and_named(void **state) {
  (void)state;
  const char *good[][2] = {{"sm_90", "sm_90"}, {"compute_100f", "sm_100f"}, {"90a", "sm_90a"}};
  const char *bad[] = {"", "sm_", "sm_9", "sm_90x", "sm_90af", "9.0", "sm_99999999999"};
  rein_target target;
  char name[16];
  for (size_t i = 0; i < RN_COUNT(good); i++) {
    assert_ok(rein_target_parse(good[i][0], &target));
    assert_ok(rein_target_name(target, name, sizeof name, NULL));
    assert_string_equal(name, good[i][1]);
  }
  for (size_t i = 0; i < RN_COUNT(bad); i++)
    assert_fails(rein_target_parse(bad[i], &target), REIN_ERROR_INVALID_VALUE, "such as sm_80");
  assert_true(rn_target_serves(REIN_IMAGE_PTX, 100 | REIN_TARGET_FAMILY, 103));
  assert_false(rn_target_serves(REIN_IMAGE_PTX, 100 | REIN_TARGET_FAMILY, 120));
  assert_false(rn_target_serves(REIN_IMAGE_PTX, 90 | REIN_TARGET_SPECIFIC, 100));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(kinds_are_told_by_content),
                                     cmocka_unit_test(a_cubin_gives_its_layout),
                                     cmocka_unit_test(a_cuda_12_cubin_gives_its_target_and_needs),
                                     cmocka_unit_test(containers_show_what_is_inside),
                                     cmocka_unit_test(every_packing_gives_the_same_code),
                                     cmocka_unit_test(each_concatenated_code_comes_out_by_itself),
                                     cmocka_unit_test(the_best_form_is_chosen),
                                     cmocka_unit_test(a_mismatch_names_the_remedy),
                                     cmocka_unit_test(half_a_file_gives_both_sizes),
                                     cmocka_unit_test(no_cut_is_accepted),
                                     cmocka_unit_test(damage_is_refused_or_harmless),
                                     cmocka_unit_test(other_files_are_refused),
                                     cmocka_unit_test(a_huge_unpacked_size_reserves_nothing),
                                     cmocka_unit_test(targets_are_read_and_named)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
