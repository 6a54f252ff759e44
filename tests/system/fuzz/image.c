/* Binary images: reading them, and taking from each the code for several devices. */
#include <rein/image.h>

#include "image/image.h"
#include "image/unit.h"
#include "target.h"

/* Each would be allocated, up to the stated limit, which a fuzzer takes for a finding. */
#define MOST_UNPACKED_BYTES (16 * RN_MIB)

static bool is_small(const rn_contents *contents) {
  for (size_t i = 0; i < contents->code_count; i++)
    if (contents->codes[i].unpacked_size > MOST_UNPACKED_BYTES) return false;
  return true;
}

static void choose_units(const rn_contents *contents) {
  static const rn_choice choices[] = {
      {.consumer = {false, 80, 0}},
      {.consumer = {true, 90, 90}},
      {.consumer = {true, 80, 70}, .must_relocate = true},
      {.consumer = {true, 100 | REIN_TARGET_FAMILY, 0}, .prefer_ptx = true, .prefer_lto = true},
  };
  for (size_t i = 0; i < contents->bundle_count * RN_COUNT(choices); i++) {
    RN_AT_EXIT(rn_unit_free) rn_unit unit = {0};
    fuzz_succeeded(
        rn_unit_choose(contents, i / RN_COUNT(choices), &choices[i % RN_COUNT(choices)], &unit));
  }
}

static void read_symbols(rein_image image) {
  size_t count;
  FUZZ_REQUIRE(rein_image_symbol_count(image, &count) == REIN_OK);
  for (size_t i = 0; i < count; i++) {
    rein_image_symbol symbol;
    FUZZ_REQUIRE(rein_image_get_symbol(image, i, &symbol) == REIN_OK && *symbol.name);
    for (size_t index = 0, size; index < symbol.param_count; index++)
      FUZZ_REQUIRE(rein_image_param(image, i, index, NULL, &size, NULL) == REIN_OK);
  }
}

void fuzz_image(rn_span input) {
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  if (!fuzz_succeeded(rn_contents_copy(input, "input", REIN_IMAGE_NONE, &contents)) ||
      !is_small(&contents))
    return;
  choose_units(&contents);
  REIN_SCOPED(rein_image, image);
  if (fuzz_succeeded(rein_image_create(input.data, input.size, "input", &image)))
    read_symbols(image);
}
