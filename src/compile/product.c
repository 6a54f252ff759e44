#include "compile/product.h"

#include "image/symbols.h"

void rn_product_add_notes(rn_product *to, const rn_product *from) {
  for (size_t i = 0; i < RN_NOTE_COUNT; i++) {
    if (from->notes[i].size)
      rn_text_append(&to->notes[i], from->notes[i].data, from->notes[i].size);
    to->notes[i].failed |= from->notes[i].failed;
  }
}

rein_status rn_product_check(const rn_product *product) {
  for (size_t i = 0; i < RN_NOTE_COUNT; i++)
    if (product->notes[i].failed) return rn_fail_memory();
  return REIN_OK;
}

static rn_bytes take_note(rn_product *product, rn_note note) {
  rn_bytes taken = {product->notes[note].data, product->notes[note].size};
  product->notes[note] = (rn_text){0};
  return taken;
}

rein_status rn_product_to_image(rn_product *product, const char *name, rn_image **image) {
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  REIN_TRY(rn_product_check(product));
  REIN_TRY(rn_contents_adopt(&product->code, name, &contents));
  REIN_TRY(rn_image_create(&contents, image));
  rn_types_apply(&(*image)->interface, rn_product_note(product, RN_NOTE_PARAM_TYPES));
  (*image)->info_log = take_note(product, RN_NOTE_INFO_LOG);
  (*image)->error_log = take_note(product, RN_NOTE_ERROR_LOG);
  (*image)->lowered_names = take_note(product, RN_NOTE_LOWERED_NAMES);
  return REIN_OK;
}

void rn_product_free(rn_product *product) {
  rn_bytes_free(&product->code);
  for (size_t i = 0; i < RN_NOTE_COUNT; i++)
    rn_text_free(&product->notes[i]);
  *product = (rn_product){0};
}
