/* What a compilation or a link gives, which is also what the cache stores. */
#ifndef RN_COMPILE_COMMON_PRODUCT_H
#define RN_COMPILE_COMMON_PRODUCT_H

#include "base/text.h"
#include "image/image.h"

/* The notes are texts that go with the code. This is their order in a cache entry. */
typedef enum rn_note {
  RN_NOTE_INFO_LOG,
  RN_NOTE_ERROR_LOG,
  RN_NOTE_LOWERED_NAMES, /* as in rn_interface */
  RN_NOTE_PARAM_TYPES,   /* as rn_types_write() gives them */
  RN_NOTE_C_PARAMS,      /* as in rn_interface */
  RN_NOTE_DIALECTS,      /* the letter of each source's rn_dialect */
  RN_NOTE_DEPENDENCIES,  /* the records of source/dependencies.h */
  RN_NOTE_COUNT
} rn_note;

/* Zero is empty. */
typedef struct rn_product {
  rn_bytes code;
  rn_text notes[RN_NOTE_COUNT];
} rn_product;

/* Stored or sent, a product is its code and then each note. */
#define RN_PART_COUNT (1 + RN_NOTE_COUNT)
rn_span rn_product_part(const rn_product *product, size_t part);

/* Room for a part that is still empty, with a NUL after it. NULL without memory. */
char *rn_product_make_part(rn_product *product, size_t part, size_t size);

void rn_product_add_notes(rn_product *to, const rn_product *from);

/* Fails if memory ran out while a note was written. */
rein_status rn_product_check(const rn_product *product);

/* Takes what it needs from `product`, which the caller still frees. */
rein_status rn_product_to_image(rn_product *product, const char *name, rn_image **image);

void rn_product_free(rn_product *product);

#endif
