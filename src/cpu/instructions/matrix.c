#include "cpu/instructions/matrix.h"

const rn_element *rn_take_element(rn_decoder *d) {
  static const struct {
    const char *word;
    rn_element element;
  } elements[] = {
      {"f16", {16, RN_F16, true}},    {"bf16", {16, RN_BF16, true}},
      {"tf32", {32, RN_TF32, true}},  {"f32", {32, RN_F32, true}},
      {"f64", {64, RN_F64, true}},    {"e4m3", {8, RN_E4M3X2, true}},
      {"e5m2", {8, RN_E5M2X2, true}}, {"s32", {32, RN_NO_TYPE, true}},
      {"s8", {8, RN_NO_TYPE, true}},  {"u8", {8, RN_NO_TYPE, false}},
      {"s4", {4, RN_NO_TYPE, true}},  {"u4", {4, RN_NO_TYPE, false}},
      {"b1", {1, RN_NO_TYPE, false}},
  };
  rn_modifier choices[RN_COUNT(elements) + 1] = {[RN_COUNT(elements)] = {NULL, RN_ABSENT}};
  for (size_t i = 0; i < RN_COUNT(elements); i++)
    choices[i] = (rn_modifier){elements[i].word, (int)i};
  int index = rn_take_choice(d, choices);
  return index == RN_ABSENT ? NULL : &elements[index].element;
}

int rn_take_layout(rn_decoder *d) {
  return RN_TAKE_CHOICE(d, {"row", RN_ROW_MAJOR}, {"col", RN_COLUMN_MAJOR});
}

rn_matrix_shape rn_take_shape(rn_decoder *d) {
  static const struct {
    const char *prefix;
    unsigned m, n;
  } faces[] = {{"m8n8k", 8, 8},
               {"m16n8k", 16, 8},
               {"m16n16k", 16, 16},
               {"m32n8k", 32, 8},
               {"m8n32k", 8, 32}};
  static const char *const depths[] = {"4", "8", "16", "32", "64", "128", "256"};
  for (size_t face = 0; face < RN_COUNT(faces); face++) {
    const char *depth = rn_take_prefixed(d, faces[face].prefix);
    for (unsigned i = 0; depth && i < RN_COUNT(depths); i++)
      if (strcmp(depth, depths[i]) == 0)
        return (rn_matrix_shape){faces[face].m, faces[face].n, 4U << i};
    if (depth) break;
  }
  return (rn_matrix_shape){0};
}

static unsigned elements_per_register(unsigned bits) {
  return bits < 32 ? 32 / bits : 1;
}

/* A GPU computes a product that is wider than it is tall as its transpose. */
rn_fragment rn_fragment_of(rn_matrix_shape shape, rn_matrix_role role, const rn_element *element) {
  const bool wide = shape.n > shape.m;
  const unsigned packed = elements_per_register(element->bits);
  rn_fragment f = {element, shape.m, shape.k, packed, 1, false, 0};
  if (role == RN_MATRIX_B) f.rows = shape.n;
  if (role == RN_MATRIX_C) f = (rn_fragment){element, shape.m, shape.n, 2, 1, wide, 0};
  if (RN_MAX(shape.m, shape.n) > 8 && role != (wide ? RN_MATRIX_A : RN_MATRIX_B)) f.stack = 2;
  f.registers = rn_elements_per_lane(&f) / packed;
  return f;
}

rn_cell rn_fragment_cell(const rn_fragment *f, unsigned lane, unsigned index) {
  unsigned across = (f->transposed ? f->rows : f->columns) / (4 * f->run);
  unsigned tile = index % rn_elements_per_lane(f) / f->run, band = tile / f->stack / across;
  unsigned row = 8 * (band * f->stack + tile % f->stack) + lane / 4;
  unsigned column = (4 * (tile / f->stack % across) + lane % 4) * f->run + index % f->run;
  return f->transposed ? (rn_cell){column, row} : (rn_cell){row, column};
}

uint64_t rn_get_element(const rn_warp_register *const *registers, unsigned bits, unsigned lane,
                        unsigned index) {
  if (bits == 64) return registers[index]->u64[lane];
  return (u64)rn_part(registers[index * bits / 32]->u32[lane] >> index * bits % 32, 0, bits, false);
}

void rn_set_element(rn_warp_register *registers, unsigned bits, unsigned lane, unsigned index,
                    uint64_t value) {
  if (bits == 64) {
    registers[index].u64[lane] = value;
    return;
  }
  u32 *word = &registers[index * bits / 32].u32[lane], shift = index * bits % 32;
  *word = (shift ? *word : 0) | (u32)value << shift;
}

static rn_type register_type(rn_fragment fragment) {
  if (fragment.element->floating == RN_F32) return RN_F32;
  return fragment.element->bits == 64 ? RN_F64 : RN_B32;
}

void rn_fragment_out(rn_decoder *d, rn_matrix_operands *list, uint32_t index,
                     rn_fragment fragment) {
  const rn_ptx_operand *items = rn_items(d, rn_operand(d, index), fragment.registers);
  for (unsigned i = 0; i < fragment.registers; i++) {
    list->values[list->count] = rn_fresh(d, register_type(fragment));
    rn_write(d, &items[i], register_type(fragment), list->values[list->count++]);
  }
  list->results = list->count;
}

void rn_fragment_in(rn_decoder *d, rn_matrix_operands *list, uint32_t index, rn_fragment fragment) {
  const rn_ptx_operand *items = rn_items(d, rn_operand(d, index), fragment.registers);
  for (unsigned i = 0; i < fragment.registers; i++)
    list->values[list->count++] = rn_read(d, &items[i], register_type(fragment));
}

void rn_emit_matrix(rn_decoder *d, rn_matrix_operands *list, const rn_collective *collective,
                    size_t size) {
  void *kept = rn_alloc_in_program(d, size);
  if (!kept) return;
  list->values[list->count++] = rn_literal(d, RN_B32, UINT32_MAX);
  rn_emit(d, (rn_op){RN_COLLECTIVE(memcpy(kept, collective, size)), .values = list->values,
                     .results = list->results, .count = list->count});
}
