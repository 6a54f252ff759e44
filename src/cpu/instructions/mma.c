/* Matrix instructions whose fragments the ISA lays out. */
#include "cpu/execute/access.h"
#include "cpu/instructions/half.h"
#include "cpu/instructions/matrix_product.h"

/* ---- m8n8k4 on f16: each two quads of lanes, 16 apart, have a product of their own ---- */

typedef struct quad_product {
  rn_collective collective;
  bool a_along_k, b_along_k; /* a lane holds all of k for one row or column */
  unsigned d_bits, c_bits;
} quad_product;

static unsigned quad_lane(unsigned lane, unsigned position) {
  return (lane & 12) + position % 4 + position / 4 * 16;
}

static f32 quad_factor(const rn_warp_register *const *in, bool along_k, unsigned lane,
                       unsigned position, unsigned k) {
  unsigned holder = quad_lane(lane, along_k ? position : position / 4 * 4 + k);
  return rn_f32_from_f16((u32)rn_get_element(in, 16, holder, along_k ? k : position % 4));
}

/* Changes between the layouts of f32 and f16 sums, in either direction. */
static void swap_layout(unsigned *lane, unsigned *index) {
  unsigned differing = (*lane ^ *index) & 2;
  *lane ^= differing;
  *index ^= differing;
}

static f32 quad_cell(const rn_warp *warp, const quad_product *p, unsigned lane, unsigned column) {
  unsigned row = lane % 4 + lane / 16 * 4, c_lane = lane, c_index = column;
  if (p->c_bits == 32) swap_layout(&c_lane, &c_index);
  u32 c = (u32)rn_get_element(warp->in + 4, p->c_bits, c_lane, c_index);
  f32 start = p->c_bits == 32 ? rn_as_f32(c) : rn_f32_from_f16(c), terms[4];
  for (unsigned k = 0; k < 4; k++)
    terms[k] = quad_factor(warp->in, p->a_along_k, lane, row, k) *
               quad_factor(warp->in + 2, p->b_along_k, lane, column, k);
  /* Compute capability 9.0 does these in ordinary arithmetic, and in these orders. */
  if (p->d_bits == 16) return start + (terms[0] + terms[1]) + (terms[2] + terms[3]);
  return rn_canonical(0.0F + terms[0] + terms[1] + terms[2] + terms[3] + start);
}

static bool multiply_quads(const rn_warp *warp) {
  const quad_product *p = warp->op->detail;
  for (unsigned index = 0; index < 8; index++)
    for (unsigned lane = 0; lane < RN_LANES; lane++) {
      unsigned row_lane = lane, column = index;
      if (p->d_bits == 32) swap_layout(&row_lane, &column);
      f32 sum = quad_cell(warp, p, row_lane, column);
      rn_set_element(warp->out, p->d_bits, lane, index,
                     p->d_bits == 32 ? rn_f32_bits(sum) : rn_f16_from_f32(sum));
    }
  return true;
}

static bool decode_quads(rn_decoder *d, const rn_element *const types[4], bool a_by_row,
                         bool b_by_column) {
  quad_product p = {
      {"mma.sync", multiply_quads, false}, a_by_row, b_by_column, types[0]->bits, types[3]->bits};
  rn_matrix_operands list = {0};
  for (uint32_t i = 0; i < 4; i++) {
    bool is_sum = i == 0 || i == 3;
    if (types[i]->floating != RN_F16 && !(is_sum && types[i]->floating == RN_F32)) return false;
    rn_fragment fragment = {types[i], .registers = is_sum ? types[i]->bits / 4 : 2};
    (i ? rn_fragment_in : rn_fragment_out)(d, &list, i, fragment);
  }
  rn_emit_matrix(d, &list, &p.collective, sizeof p);
  return true;
}

/* ---- Every other shape ---- */

/* Which shapes exist follows from how many bits a row of A stores. */
static bool is_mma_shape(rn_matrix_shape shape, unsigned element_bits, bool sparse) {
  unsigned row_bits = shape.k * element_bits / (sparse ? 2 : 1);
  if (shape.n != 8 || shape.m > 16) return false;
  if (sparse && (shape.m != 16 || element_bits == 1 || element_bits == 64)) return false;
  if (element_bits == 64) return shape.k <= (shape.m == 8 ? 4U : 16U);
  return row_bits == 128 || (row_bits == 256 && shape.m == 16);
}

static bool decode_mma(rn_decoder *d) {
  rn_matrix_product p = {.collective.name = "mma.sync"};
  p.sparse = rn_take_any(d, "sp sp::ordered_metadata");
  rn_matrix_shape shape = rn_take_shape(d),
                  stored = {shape.m, shape.n, shape.k / (p.sparse ? 2 : 1)};
  int a_layout = rn_take_layout(d), b_layout = rn_take_layout(d);
  const rn_element *types[4];
  for (size_t i = 0; i < RN_COUNT(types); i++)
    types[i] = rn_take_element(d);
  if (!types[3] || b_layout == RN_ABSENT || !rn_take(d, "sync") || !rn_take(d, "aligned"))
    return false;
  if (shape.m == 8 && shape.n == 8 && shape.k == 4 && types[1]->floating == RN_F16)
    return !p.sparse &&
           decode_quads(d, types, a_layout == RN_ROW_MAJOR, b_layout == RN_COLUMN_MAJOR);
  if (a_layout != RN_ROW_MAJOR || b_layout != RN_COLUMN_MAJOR ||
      !is_mma_shape(shape, types[1]->bits, p.sparse))
    return false;
  p.d = rn_fragment_of(shape, RN_MATRIX_C, types[0]);
  p.a = rn_fragment_of(stored, RN_MATRIX_A, types[1]);
  p.b = rn_fragment_of(shape, RN_MATRIX_B, types[2]);
  p.c = rn_fragment_of(shape, RN_MATRIX_C, types[3]);
  if (p.sparse) {
    const rn_ptx_operand *selector = rn_operand(d, 5);
    if (selector->kind != RN_OPERAND_CONSTANT || selector->value > 3)
      rn_invalid(d, selector, "`mma.sp` needs a constant from 0 to 3 here");
    p.selector = (unsigned)selector->value;
  }
  return rn_decode_product(d, p);
}

/* ---- Moving 8 by 8 matrices of 16 bits, of which each lane holds two in a row ---- */

static const rn_element word = {32, RN_NO_TYPE, false};

static void transpose(const u32 *from, u32 *to) {
  for (unsigned lane = 0; lane < RN_LANES; lane++) {
    const u32 *upper = from + lane % 4 * 8 + lane / 8;
    unsigned shift = lane / 4 % 2 * 16;
    to[lane] = (upper[0] >> shift & 0xffff) | upper[4] >> shift << 16;
  }
}

static bool move_transposed(const rn_warp *warp) {
  transpose(warp->in[0]->u32, warp->out->u32);
  return true;
}

static bool take_tile(rn_decoder *d) {
  return rn_take(d, "sync") && rn_take(d, "aligned") && rn_take(d, "m8n8") && rn_take(d, "b16");
}

static bool decode_movmatrix(rn_decoder *d) {
  static const rn_collective collective = {"movmatrix.sync", move_transposed, false};
  rn_matrix_operands list = {0};
  rn_fragment_out(d, &list, 0, (rn_fragment){&word, .registers = 1});
  rn_fragment_in(d, &list, 1, (rn_fragment){&word, .registers = 1});
  rn_emit_matrix(d, &list, &collective, sizeof collective);
  return take_tile(d) && rn_take(d, "trans");
}

typedef struct row_transfer {
  rn_collective collective;
  rn_memory_access access; /* of one row; each lane adds its own address */
  unsigned count;
  bool transposes;
} row_transfer;

/* Eight lanes give the addresses of each matrix's rows. */
static bool transfer_tile(const rn_warp *warp, const row_transfer *t, unsigned index, u32 *tile) {
  for (unsigned row = 0; row < 8; row++) {
    rn_memory_access access = t->access;
    unsigned lane = 8 * index + row;
    access.address += warp->in[0]->u64[lane];
    void *place = rn_resolve(warp->block, warp->op, warp->first_thread + lane, access);
    if (!place) return false;
    if (access.kind == RN_READS)
      memcpy(tile + 4 * row, place, access.size);
    else
      memcpy(place, tile + 4 * row, access.size);
  }
  return true;
}

static void arrange(const row_transfer *t, const u32 *from, u32 *to) {
  if (t->transposes)
    transpose(from, to);
  else
    memcpy(to, from, RN_LANES * sizeof *to);
}

static bool transfer_rows(const rn_warp *warp) {
  const row_transfer *t = warp->op->detail;
  u32 tile[RN_LANES];
  for (unsigned i = 0; i < t->count; i++) {
    if (t->access.kind == RN_WRITES) arrange(t, warp->in[1 + i]->u32, tile);
    if (!transfer_tile(warp, t, i, tile)) return false;
    if (t->access.kind == RN_READS) arrange(t, tile, warp->out[i].u32);
  }
  return true;
}

static bool decode_rows(rn_decoder *d) {
  bool loads = rn_is(d, "ldmatrix");
  int count = RN_TAKE_CHOICE(d, {"x1", 1}, {"x2", 2}, {"x4", 4});
  rn_space space = rn_take_space(d);
  if (count == RN_ABSENT || !take_tile(d) || (space && space != RN_SPACE_SHARED)) return false;
  rn_address address = rn_read_address(d, rn_operand(d, loads), space);
  row_transfer t = {{loads ? "ldmatrix.sync" : "stmatrix.sync", transfer_rows, false},
                    {space, loads ? RN_READS : RN_WRITES, (u64)address.offset, 16, 16, NULL},
                    (unsigned)count,
                    rn_take(d, "trans")};
  rn_matrix_operands list = {0};
  if (loads) rn_fragment_out(d, &list, 0, (rn_fragment){&word, .registers = t.count});
  list.values[list.count++] = rn_resize(d, address.base, RN_U32, true);
  if (!loads) rn_fragment_in(d, &list, 1, (rn_fragment){&word, .registers = t.count});
  rn_emit_matrix(d, &list, &t.collective, sizeof t);
  return true;
}

static const rn_instruction instructions[] = {
    {"mma", decode_mma, "dense and .sp: f16, bf16, tf32, f64, e4m3, e5m2, 8, 4 and 1 bits"},
    {"ldmatrix", decode_rows, ".m8n8"},
    {"stmatrix", decode_rows, ".m8n8"},
    {"movmatrix", decode_movmatrix, ""},
};
RN_FAMILY(rn_mma_family, "Matrices", instructions);
