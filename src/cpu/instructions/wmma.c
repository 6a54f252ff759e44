/* Matrix instructions whose fragments the ISA leaves opaque. Kernels index them all the same, so
 * they are laid out as on compute capability 9.0. */
#include "cpu/execute/access.h"
#include "cpu/instructions/matrix_product.h"

static bool is_wmma_shape(rn_matrix_shape shape, rn_matrix_role role, const rn_element *element) {
  const bool large = shape.m * shape.n == 256, small = shape.m == 8 && shape.n == 8;
  const bool for_tf32 = shape.m == 16 && shape.n == 16 && shape.k == 8;
  if (element->bits == 64) return small && shape.k == 4;
  if (role != RN_MATRIX_C) {
    if (element->bits == 32) return for_tf32 && element->floating == RN_TF32;
    if (element->bits == 8 && element->floating) return false;
    return element->bits < 8 ? small && shape.k * element->bits == 128 : large && shape.k == 16;
  }
  if (element->floating != RN_F16 && element->floating != RN_F32)
    return !element->floating && element->bits == 32 && (small || (large && shape.k == 16));
  return (large && shape.k == 16) || (for_tf32 && element->floating == RN_F32);
}

static rn_fragment wmma_fragment(rn_matrix_shape shape, rn_matrix_role role,
                                 const rn_element *element) {
  rn_fragment fragment = rn_fragment_of(shape, role, element);
  if (role != RN_MATRIX_C && element->floating == RN_F16)
    fragment.registers = RN_MAX_FRAGMENT_REGISTERS;
  return fragment;
}

typedef struct transfer {
  rn_collective collective;
  rn_fragment fragment;
  bool by_row;             /* the fragment's rows are contiguous in memory */
  rn_memory_access access; /* of one element, whose address is added to this */
} transfer;

/* Where the host keeps the whole matrix, if the lanes agree on it and all of it may be used. */
static char *find_matrix(const rn_warp *warp, const transfer *t) {
  uint64_t differing = ~warp->lanes;
  for (unsigned lane = 0; lane < RN_LANES; lane++)
    differing |= (warp->in[0]->u64[lane] ^ warp->in[0]->u64[0]) |
                 (warp->in[1]->u32[lane] ^ warp->in[1]->u32[0]);
  if (differing) return NULL;
  const u64 stride = warp->in[1]->u32[0], row = t->fragment.rows - 1,
            column = t->fragment.columns - 1;
  rn_memory_access access = t->access;
  access.address += warp->in[0]->u64[0];
  return rn_resolve_range(warp->block, access,
                          (t->by_row ? row * stride + column : column * stride + row) *
                              access.size);
}

/* Moves elements of `size` bytes. The host is little-endian, so a register's are in order. */
RN_INLINE void transfer_matrix(const rn_warp *warp, const transfer *t, char *matrix, size_t size) {
  const rn_fragment *f = &t->fragment;
  const size_t stride = warp->in[1]->u32[0] * size, packed = 4 / size;
  const size_t down = t->by_row ? stride : size, across = t->by_row ? size : stride;
  const size_t by_quad = f->transposed ? across : down,
               in_quad = (f->transposed ? down : across) * f->run;
  for (unsigned index = 0; index < f->registers * packed; index++) {
    const rn_cell cell = rn_fragment_cell(f, 0, index);
    char *first = matrix + cell.row * down + cell.column * across;
    const bool loads = t->access.kind == RN_READS;
    char *lanes = (char *)(loads ? &warp->out[index / packed] : warp->in[2 + index / packed]) +
                  index % packed * size;
    for (unsigned quad = 0; quad < RN_LANES / 4; quad++)
      for (unsigned i = 0; i < 4; i++) {
        char *element = first + quad * by_quad + i * in_quad, *lane = lanes + 4 * (4 * quad + i);
        memcpy(loads ? lane : element, loads ? element : lane, size);
      }
  }
}

/* Elements smaller than a byte lie along k, and move a register at a time. */
static bool transfer_elements(const rn_warp *warp, const transfer *t) {
  const unsigned element_bits = t->fragment.element->bits, bits = 8 * t->access.size;
  const unsigned count = t->fragment.registers * RN_MAX(bits, 32) / bits;
  RN_EACH_BIT (lane, warp->lanes)
    for (unsigned index = 0; index < count; index++) {
      rn_cell cell = rn_fragment_cell(&t->fragment, lane, index * bits / element_bits);
      u64 stride = warp->in[1]->u32[lane], value = 0;
      u64 position = t->by_row ? cell.row * stride + cell.column : cell.column * stride + cell.row;
      rn_memory_access access = t->access;
      access.address += warp->in[0]->u64[lane] + position * element_bits / 8;
      void *place = rn_resolve(warp->block, warp->op, warp->first_thread + lane, access);
      if (!place) return false;
      if (access.kind == RN_READS) {
        memcpy(&value, place, access.size);
        rn_set_element(warp->out, bits, lane, index, value);
      } else {
        value = rn_get_element(warp->in + 2, bits, lane, index);
        memcpy(place, &value, access.size);
      }
    }
  return true;
}

static bool transfer_fragment(const rn_warp *warp) {
  const transfer *t = warp->op->detail;
  const unsigned bits = t->fragment.element->bits;
  char *matrix = bits == 16 || bits == 32 ? find_matrix(warp, t) : NULL;
  if (!matrix) return transfer_elements(warp, t);
  if (bits == 16)
    transfer_matrix(warp, t, matrix, 2);
  else
    transfer_matrix(warp, t, matrix, 4);
  return true;
}

static bool decode_transfer(rn_decoder *d, rn_matrix_shape shape, bool loads) {
  int matrix = loads ? RN_TAKE_CHOICE(d, {"a", RN_MATRIX_A}, {"b", RN_MATRIX_B}, {"c", RN_MATRIX_C})
                     : RN_TAKE_CHOICE(d, {"d", RN_MATRIX_C});
  int layout = rn_take_layout(d);
  if (matrix == RN_ABSENT || layout == RN_ABSENT) return false;
  rn_matrix_role role = (rn_matrix_role)matrix;
  const rn_element *element = rn_take_element(d);
  if (!element || !is_wmma_shape(shape, role, element)) return false;
  rn_space space = rn_take_space(d);
  rn_address address = rn_read_address(d, rn_operand(d, loads), space);
  uint32_t size = element->bits < 8 ? 4 : element->bits / 8;
  transfer t = {{loads ? "wmma.load" : "wmma.store", transfer_fragment, false},
                wmma_fragment(shape, role, element),
                (layout == RN_ROW_MAJOR) != (role == RN_MATRIX_B),
                {space, loads ? RN_READS : RN_WRITES, (u64)address.offset, size, size, NULL}};
  rn_matrix_operands list = {0};
  if (loads) rn_fragment_out(d, &list, 0, t.fragment);
  list.values[list.count++] = rn_resize(d, address.base, RN_U32, true);
  list.values[list.count++] =
      rn_operand_count(d) > 2
          ? rn_in(d, 2, RN_U32)
          : rn_literal(d, RN_U32, t.by_row ? t.fragment.columns : t.fragment.rows);
  if (!loads) rn_fragment_in(d, &list, 1, t.fragment);
  rn_emit_matrix(d, &list, &t.collective, sizeof t);
  return t.by_row || element->bits >= 8;
}

/* A fragment is the same whichever way its matrix lay in memory. */
static bool decode_product(rn_decoder *d, rn_matrix_shape shape) {
  static const rn_element f16 = {16, RN_F16, true};
  static const rn_matrix_role roles[] = {RN_MATRIX_C, RN_MATRIX_A, RN_MATRIX_B, RN_MATRIX_C};
  const rn_element *types[4];
  for (size_t i = 0; i < RN_COUNT(types); i++)
    types[i] = rn_take_element(d);
  if (!types[2]) {
    types[3] = types[1];
    types[1] = types[2] = &f16;
  }
  rn_fragment fragments[4];
  for (size_t i = 0; i < RN_COUNT(types); i++) {
    if (!types[i] || !is_wmma_shape(shape, roles[i], types[i])) return false;
    fragments[i] = wmma_fragment(shape, roles[i], types[i]);
  }
  rn_take_layout(d);
  return rn_take_layout(d) != RN_ABSENT &&
         rn_decode_product(d, (rn_matrix_product){.collective.name = "wmma.mma",
                                                  .d = fragments[0],
                                                  .a = fragments[1],
                                                  .b = fragments[2],
                                                  .c = fragments[3],
                                                  .short_groups = types[1]->floating == RN_TF32});
}

static bool decode_wmma(rn_decoder *d) {
  enum { LOAD, STORE, MULTIPLY };
  int action = RN_TAKE_CHOICE(d, {"load", LOAD}, {"store", STORE}, {"mma", MULTIPLY});
  rn_matrix_shape shape = rn_take_shape(d);
  rn_take(d, "aligned");
  if (action == RN_ABSENT || !rn_take(d, "sync")) return false;
  return action == MULTIPLY ? decode_product(d, shape) : decode_transfer(d, shape, action == LOAD);
}

static const rn_instruction instructions[] = {
    {"wmma", decode_wmma, ".load, .store and .mma, in every shape and type"}};
RN_FAMILY(rn_wmma_family, "Opaque matrix fragments", instructions);
