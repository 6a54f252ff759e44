#include "compile/common/product.h"

#include "image/symbols.h"

rn_span rn_product_part(const rn_product *product, size_t part) {
  if (part == 0) return rn_span_of(product->code);
  return (rn_span){rn_text_string(&product->notes[part - 1]), product->notes[part - 1].size};
}

char *rn_product_make_part(rn_product *product, size_t part, size_t size) {
  rn_bytes room;
  if (!rn_bytes_alloc_bulk(&room, size)) return NULL;
  if (part == 0)
    product->code = room;
  else
    product->notes[part - 1] = (rn_text){.data = room.data, .size = size, .capacity = size + 1};
  return room.data;
}

void rn_product_add_notes(rn_product *to, const rn_product *from) {
  for (size_t i = 0; i < RN_NOTE_COUNT; i++)
    rn_text_join(&to->notes[i], &from->notes[i]);
}

rein_status rn_product_check(const rn_product *product) {
  for (size_t i = 0; i < RN_NOTE_COUNT; i++)
    if (product->notes[i].failed) return rn_fail_memory();
  return REIN_OK;
}

static rn_text take_note(rn_product *product, rn_note note) {
  rn_text taken = product->notes[note];
  product->notes[note] = (rn_text){0};
  return taken;
}

rein_status rn_product_to_image(rn_product *product, const char *name, rn_image **image) {
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  REIN_TRY(rn_product_check(product));
  REIN_TRY(rn_contents_adopt(&product->code, name, &contents));
  REIN_TRY(rn_image_create(&contents, image));
  rn_interface *interface = &(*image)->interface;
  rn_types_apply(interface, &product->notes[RN_NOTE_PARAM_TYPES]);
  interface->lowered_names = take_note(product, RN_NOTE_LOWERED_NAMES);
  interface->c_params = take_note(product, RN_NOTE_C_PARAMS);
  (*image)->info_log = take_note(product, RN_NOTE_INFO_LOG);
  (*image)->error_log = take_note(product, RN_NOTE_ERROR_LOG);
  return REIN_OK;
}

void rn_product_free(rn_product *product) {
  rn_bytes_free(&product->code);
  for (size_t i = 0; i < RN_NOTE_COUNT; i++)
    rn_text_free(&product->notes[i]);
  *product = (rn_product){0};
}
