/* What a compilation or a link gives, which is also what the cache stores. */
#ifndef RN_COMPILE_PRODUCT_H
#define RN_COMPILE_PRODUCT_H

#include "base/text.h"
#include "image/image.h"

/* In the order of a cache entry. */
typedef enum rn_note {
  RN_NOTE_INFO_LOG,
  RN_NOTE_ERROR_LOG,
  RN_NOTE_LOWERED_NAMES, /* as in rn_image */
  RN_NOTE_PARAM_TYPES,   /* as rn_types_write() gives them */
  RN_NOTE_COUNT
} rn_note;

/* Zero is empty. */
typedef struct rn_product {
  rn_bytes code;
  rn_text notes[RN_NOTE_COUNT];
} rn_product;

static inline rn_span rn_product_note(const rn_product *product, rn_note note) {
  return (rn_span){rn_text_string(&product->notes[note]), product->notes[note].size};
}

void rn_product_add_notes(rn_product *to, const rn_product *from);

/* Fails if memory ran out while a note was written. */
rein_status rn_product_check(const rn_product *product);

/* Takes what it needs from `product`, which the caller still frees. */
rein_status rn_product_to_image(rn_product *product, const char *name, rn_image **image);

void rn_product_free(rn_product *product);

#endif
