#include "picture.h"

#include <stdlib.h>

#include "memory/extent.h"

static unsigned halve(unsigned size, unsigned times) {
  return size ? RN_MAX(size >> times, 1) : 0;
}

picture picture_level(const picture *whole, unsigned level) {
  picture part = *whole;
  part.width = halve(whole->width, level);
  part.height = halve(whole->height, level);
  part.depth = halve(whole->depth, level);
  part.levels = 1;
  return part;
}

unsigned picture_slices(const picture *self) {
  return RN_MAX(self->depth + self->layers, 1);
}

static size_t row_bytes(const picture *self) {
  rn_texel texel;
  assert_ok(rn_texel_read(self->format, self->channels, &texel));
  return (size_t)texel.size * self->width;
}

size_t picture_bytes(const picture *self) {
  return row_bytes(self) * RN_MAX(self->height, 1) * picture_slices(self);
}

rein_dim picture_size(const picture *self) {
  unsigned slices = self->depth + self->layers;
  if (self->height && slices) return REIN_DIM(self->width, self->height, slices);
  if (self->height || slices) return REIN_DIM(self->width, self->height + slices);
  return REIN_DIM(self->width);
}

void paint_bytes(void *bytes, size_t count, uint64_t seed) {
  for (size_t i = 0; i < count; i++)
    ((uint8_t *)bytes)[i] = (uint8_t)(0x20 + test_random(&seed) % 0x20);
}

/* cmocka would print every byte that differs. */
static void assert_same(const uint8_t *got, const uint8_t *expected, size_t count) {
  size_t wrong = 0;
  for (size_t i = 0; i < count; i++)
    wrong += got[i] != expected[i];
  if (wrong) fail_msg("%zu of %zu bytes are wrong", wrong, count);
}

void assert_painted(const void *bytes, size_t count, uint64_t seed) {
  void *expected = malloc(count);
  paint_bytes(expected, count, seed);
  assert_same(bytes, expected, count);
  free(expected);
}

void assert_array_then_replace(rein_stream stream, rein_array array, const picture *shape,
                               const void *expected, const void *replacement) {
  rein_array_desc desc = {.struct_size = sizeof desc};
  const rein_dim size = picture_size(shape);
  assert_ok(rein_array_get_desc(array, &desc));
  assert_int_equal(desc.format, shape->format);
  assert_int_equal(desc.channels, shape->channels);
  assert_memory_equal(&desc.size, &size, sizeof size);

  const rein_dim box = REIN_DIM(row_bytes(shape), RN_MAX(shape->height, 1), picture_slices(shape));
  void *seen = malloc(picture_bytes(shape));
  assert_ok(rein_copy_box(stream, REIN_PLACE(.host = seen), REIN_PLACE(.array = array), box));
  assert_same(seen, expected, picture_bytes(shape));
  free(seen);
  assert_ok(
      rein_copy_box(stream, REIN_PLACE(.array = array), REIN_PLACE(.host = replacement), box));
}
