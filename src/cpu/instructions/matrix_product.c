#include "cpu/instructions/matrix_product.h"

#include "cpu/instructions/half.h"
#include "cpu/translate/translation.h"

#define MAX_FACTOR_CELLS (16 * 256)

/* Floats are added in groups. Each term is cut off this many digits after the leading one of the
 * group's largest, and a product's leading digit is found without multiplying. */
#define KEPT_DIGITS 25
#define FACTOR_DIGITS 10
#define GROUP_BITS 256 /* of a row of A */
#define LEAST_GROUP_EXPONENT (-133)
#define EXPONENT_OF_ZERO (-4096)
#define EXPONENT_OF_SPECIAL 8192

/* An integer, or digits * 2^exponent with the point after the leading digit. */
typedef union factor {
  struct {
    s32 digits, exponent;
  };
  f64 wide;
} factor;

/* Of an infinity or a NaN, the digits say only whether it is positive, negative or neither. */
static factor split(rn_type type, u64 bits, int fraction_digits) {
  rn_encoding encoding = rn_encoding_of(type);
  rn_real x = rn_real_from(encoding, bits);
  s32 sign = x.negative ? -1 : 1;
  if (x.nan || x.infinite) return (factor){{x.nan ? 0 : sign, EXPONENT_OF_SPECIAL}};
  return (factor){{sign * (s32)(x.digits << (fraction_digits - encoding.fraction_bits)),
                   x.digits ? x.exponent + encoding.fraction_bits : EXPONENT_OF_ZERO}};
}

static factor factor_of(const rn_element *element, u64 bits) {
  if (element->bits == 64) return (factor){.wide = rn_as_f64(bits)};
  if (element->floating && element->bits == 8) {
    rn_real x = rn_real_from(rn_encoding_of(element->floating), bits);
    return split(RN_F16, rn_real_round(rn_encoding_of(RN_F16), x, RN_TO_NEAREST), FACTOR_DIGITS);
  }
  if (element->floating) return split(element->floating, bits, FACTOR_DIGITS);
  return (factor){{(s32)rn_part(bits, 0, element->bits, element->has_sign), 0}};
}

static void gather(const rn_fragment *f, const rn_warp_register *const *registers, factor *cells) {
  for (unsigned index = 0; index < rn_elements_per_lane(f); index++) {
    rn_cell first = rn_fragment_cell(f, 0, index);
    for (unsigned lane = 0; lane < RN_LANES; lane++)
      cells[(first.row + lane / 4) * f->columns + first.column + lane % 4 * f->run] =
          factor_of(f->element, rn_get_element(registers, f->element->bits, lane, index));
  }
}

static rn_real special_sum(const factor *a, const factor *b, unsigned count, factor c) {
  bool rises = false, falls = false;
  for (unsigned i = 0; i <= count; i++) {
    factor x = i < count ? a[i] : c, y = i < count ? b[i] : (factor){{1, 0}};
    if (x.exponent != EXPONENT_OF_SPECIAL && y.exponent != EXPONENT_OF_SPECIAL) continue;
    rises |= x.digits * y.digits >= 0;
    falls |= x.digits * y.digits <= 0;
  }
  return (rn_real){.negative = falls, .infinite = rises != falls, .nan = rises == falls};
}

RN_INLINE s32 cut_off(s32 digits, s32 count) {
  s32 size = (digits < 0 ? -digits : digits) >> RN_MIN(count, 31);
  return digits < 0 ? -size : size;
}

static rn_real group_sum(const factor *a, const factor *b, unsigned count, factor c) {
  s32 top = RN_MAX(c.exponent, LEAST_GROUP_EXPONENT);
  for (unsigned i = 0; i < count; i++)
    top = RN_MAX(top, a[i].exponent + b[i].exponent);
  if (top >= (EXPONENT_OF_SPECIAL + EXPONENT_OF_ZERO) / 2) return special_sum(a, b, count, c);
  s64 sum = cut_off(c.digits, top - c.exponent);
  for (unsigned i = 0; i < count; i++)
    sum += cut_off(a[i].digits * b[i].digits * (1 << (KEPT_DIGITS - 2 * FACTOR_DIGITS)),
                   top - a[i].exponent - b[i].exponent);
  return (rn_real){(u64)(sum < 0 ? -sum : sum), top - KEPT_DIGITS, sum < 0, false, false};
}

/* An f32 sum is cut off too, and yet overflows to infinity. */
static u64 round_sum(rn_type type, rn_real sum) {
  if (type == RN_F16) {
    u64 half = rn_real_round(rn_encoding_of(type), sum, RN_TO_NEAREST);
    return half == 0x8000 ? 0 : half;
  }
  sum.infinite |= sum.exponent > 64 && sum.digits >> (FLT_MAX_EXP - RN_MIN(sum.exponent, 128));
  return rn_real_round(rn_encoding_of(type), sum, RN_TO_ZERO);
}

/* Bytes are widened to f16 and multiplied in two passes, each with one half of every word. C comes
 * last, in an ordinary addition. */
static u64 byte_dot(const rn_matrix_product *p, const factor *a, const factor *b, u64 c) {
  const rn_type type = p->d.element->floating;
  const unsigned count = p->a.columns / 2;
  u64 sum = 0;
  for (unsigned pass = 0; pass < 2; pass++) {
    factor left[16], right[16];
    for (unsigned i = 0; i < count; i++) {
      left[i] = a[i / 2 * 4 + pass * 2 + i % 2];
      right[i] = b[i / 2 * 4 + pass * 2 + i % 2];
    }
    sum = round_sum(type, group_sum(left, right, count, split(type, sum, KEPT_DIGITS)));
  }
  if (type == RN_F16) return rn_add_f16((u16)sum, (u16)c);
  return rn_f32_bits(rn_canonical(rn_as_f32((u32)sum) + rn_as_f32((u32)c)));
}

static unsigned group_size(const rn_matrix_product *p) {
  return RN_MIN(GROUP_BITS / p->a.element->bits >> p->short_groups, p->a.columns);
}

static u64 float_dot(const rn_matrix_product *p, const factor *a, const factor *b, u64 sum) {
  if (p->a.element->bits == 8) return byte_dot(p, a, b, sum);
  const unsigned group = group_size(p);
  const rn_type c = p->c.element->floating, d = p->d.element->floating, type = c == d ? d : RN_F32;
  if (c != type) sum = rn_f32_bits(rn_f32_from_f16((u32)sum));
  for (unsigned k = 0; k < p->a.columns; k += group)
    sum = round_sum(type, group_sum(a + k, b + k, group, split(type, sum, KEPT_DIGITS)));
  return d == type ? sum : rn_f16_from_f32(rn_as_f32((u32)sum));
}

static u64 wide_dot(const rn_matrix_product *p, const factor *a, const factor *b, u64 sum) {
  for (unsigned k = 0; k < p->a.columns; k++)
    sum = rn_f64_bits(rn_fma_f64(a[k].wide, b[k].wide, rn_as_f64(sum), p->mode));
  return sum;
}

static u64 integer_dot(const rn_matrix_product *p, const factor *a, const factor *b, u64 start) {
  s64 sum = (s32)start;
  for (unsigned k = 0; k < p->a.columns; k++)
    sum += p->exclusive ? a[k].digits ^ b[k].digits : a[k].digits * b[k].digits;
  return (u32)(p->mode & RN_SATFINITE ? rn_saturate(sum, 32, true) : sum);
}

/* Which column a sparse A's stored `cell` stands for. Each two bits of the metadata place one unit
 * of 16 or 8 bits within a set of four. A word covers two rows of the former, one of the latter. */
static unsigned true_column(const rn_matrix_product *p, const rn_warp_register *metadata,
                            rn_cell cell) {
  const unsigned bits = p->a.element->bits, unit_bits = bits >= 16 ? 16 : 8;
  const unsigned unit = cell.column * bits / unit_bits, lower = cell.row / 8;
  const unsigned givers = p->a.columns * bits / unit_bits / 8;
  unsigned giver = bits >= 16 ? unit / 8 : unit / 16 * 2 + lower;
  unsigned field = bits >= 16 ? unit % 8 + 8 * lower : unit % 16;
  unsigned place =
      metadata->u32[cell.row % 8 * 4 + (p->selector * givers + giver) % 4] >> 2 * field;
  return ((unit / 2 * 4 + place % 4) * unit_bits + cell.column * bits % unit_bits) / bits;
}

static u64 dot(const rn_matrix_product *p, const factor *a, const factor *b, u64 c) {
  if (p->a.element->bits == 64) return wide_dot(p, a, b, c);
  return p->a.element->floating ? float_dot(p, a, b, c) : integer_dot(p, a, b, c);
}

static bool multiply(const rn_warp *warp) {
  const rn_matrix_product *p = warp->op->detail;
  const rn_warp_register *const *c = warp->in + p->a.registers + p->b.registers;
  factor a[MAX_FACTOR_CELLS], b[MAX_FACTOR_CELLS / 2], chosen[64];
  gather(&p->a, warp->in, a);
  gather(&p->b, warp->in + p->a.registers, b);
  for (unsigned index = 0; index < rn_elements_per_lane(&p->d); index++)
    for (unsigned lane = 0; lane < RN_LANES; lane++) {
      rn_cell cell = rn_fragment_cell(&p->d, lane, index);
      const factor *column = b + cell.column * p->b.columns;
      for (unsigned k = 0; p->sparse && k < p->a.columns; k++)
        chosen[k] = column[true_column(p, c[p->c.registers], (rn_cell){cell.row, k})];
      rn_set_element(warp->out, p->d.element->bits, lane, index,
                     dot(p, a + cell.row * p->a.columns, p->sparse ? chosen : column,
                         rn_get_element(c, p->c.element->bits, lane, index)));
    }
  return true;
}

/* ---- The same for dense f16, bf16 and tf32 factors with f32 sums, a row of 8 sums at a time ----
 */

#define ROW 8
#define ALONG_ROW(n) _Pragma("GCC unroll 1") for (size_t n = 0; n < ROW; n++)
#define MAX_K 16
#define MAX_SIDE 32 /* of M and of N */

/* A factor's cells by k, and then by the row of A or the column of B. */
typedef struct planes {
  s32 digits[MAX_K][MAX_SIDE], exponents[MAX_K][MAX_SIDE];
} planes;

/* As split(), but that the digits of an infinity or a NaN mean nothing. */
RN_INLINE void split_bits(u32 bits, rn_encoding e, int fraction_digits, s32 *digits,
                          s32 *exponent) {
  const u32 most = (1U << e.exponent_bits) - 1, one = 1U << e.fraction_bits;
  const u32 scale = bits >> e.fraction_bits & most;
  const s32 size =
      (s32)(((bits & (one - 1)) | (scale ? one : 0)) << (fraction_digits - e.fraction_bits));
  const s32 finite = size ? (s32)RN_MAX(scale, 1) - (s32)(most / 2) : EXPONENT_OF_ZERO;
  *digits = bits >> (e.exponent_bits + e.fraction_bits) & 1 ? -size : size;
  *exponent = scale == most ? EXPONENT_OF_SPECIAL : finite;
}

RN_INLINE void gather_planes(const rn_fragment *f, const rn_warp_register *const *registers,
                             planes *to) {
  const rn_encoding encoding = rn_encoding_of(f->element->floating);
  const unsigned bits = f->element->bits, run = f->run;
  for (unsigned index = 0; index < rn_elements_per_lane(f); index++) {
    const rn_cell first = rn_fragment_cell(f, 0, index);
    const u32 *words = registers[index * bits / 32]->u32,
              shift = index * bits % 32 + (u32)encoding.padding;
    s32 digits[RN_LANES], exponents[RN_LANES];
    for (unsigned lane = 0; lane < RN_LANES; lane++)
      split_bits(words[lane] >> shift, encoding, FACTOR_DIGITS, &digits[lane], &exponents[lane]);
    for (size_t i = 0; i < 4; i++)
      for (size_t quad = 0; quad < RN_LANES / 4; quad++) {
        to->digits[first.column + i * run][first.row + quad] = digits[4 * quad + i];
        to->exponents[first.column + i * run][first.row + quad] = exponents[4 * quad + i];
      }
  }
}

/* Adds the products from `k` to `end` to the sums of `cell` and those after it. Returns false if
 * a number is not finite, or a sum is neither normal nor zero. Each total of products fits 32 bits.
 */
RN_INLINE bool add_group(const planes *a, const planes *b, rn_cell cell, size_t k, size_t end,
                         u32 *sums) {
  const rn_encoding single = {8, 23, 0, false};
  s32 c[ROW], c_exponent[ROW], top[ROW], total[ROW] = {0};
  for (size_t n = 0; n < ROW; n++) {
    split_bits(sums[n], single, KEPT_DIGITS, &c[n], &c_exponent[n]);
    top[n] = RN_MAX(c_exponent[n], LEAST_GROUP_EXPONENT);
  }
  for (size_t i = k; i < end; i++)
    ALONG_ROW(n)
  top[n] = RN_MAX(top[n], a->exponents[i][cell.row] + b->exponents[i][cell.column + n]);
  for (size_t i = k; i < end; i++) {
    const s32 digits = a->digits[i][cell.row] * (1 << (KEPT_DIGITS - 2 * FACTOR_DIGITS));
    ALONG_ROW(n)
    total[n] += cut_off(digits * b->digits[i][cell.column + n],
                        top[n] - a->exponents[i][cell.row] - b->exponents[i][cell.column + n]);
  }
  u32 unusual = 0;
  ALONG_ROW(n) {
    const f64 whole = (f64)total[n] + cut_off(c[n], top[n] - c_exponent[n]);
    const f64 unit = rn_as_f64((u64)(RN_MIN(top[n], 300) - KEPT_DIGITS + 1023) << 52);
    const f32 sum = (f32)(rn_as_f64(rn_f64_bits(whole) >> 29 << 29) * unit); /* cut to 24 digits */
    unusual |= (u32)(top[n] > 300) | (u32)(fabsf(sum) > FLT_MAX) |
               ((u32)(fabsf(sum) <= FLT_MIN) & (u32)(whole != 0));
    sums[n] = rn_f32_bits(sum);
  }
  return !unusual;
}

/* A lane's cell of the register in which lane 0 has `first`. */
RN_INLINE u32 *cell_of(const rn_fragment *f, u32 (*cells)[MAX_SIDE], rn_cell first, unsigned lane) {
  const unsigned quad = lane / 4, place = lane % 4 * f->run;
  return f->transposed ? &cells[first.row + place][first.column + quad]
                       : &cells[first.row + quad][first.column + place];
}

RN_INLINE bool multiply_by_rows(const rn_warp *warp) {
  const rn_matrix_product *p = warp->op->detail;
  const rn_warp_register *const *c = warp->in + p->a.registers + p->b.registers;
  const unsigned group = group_size(p);
  planes a, b;
  u32 sums[MAX_SIDE][MAX_SIDE] = {{0}};
  rn_cell firsts[RN_MAX_FRAGMENT_REGISTERS];
  gather_planes(&p->a, warp->in, &a);
  gather_planes(&p->b, warp->in + p->a.registers, &b);
  for (unsigned index = 0; index < p->d.registers; index++) {
    firsts[index] = rn_fragment_cell(&p->d, 0, index);
    for (unsigned lane = 0; lane < RN_LANES; lane++)
      *cell_of(&p->d, sums, firsts[index], lane) = c[index]->u32[lane];
  }
  for (unsigned row = 0; row < p->d.rows; row++)
    for (unsigned column = 0; column < p->d.columns; column += ROW)
      for (unsigned k = 0; k < p->a.columns; k += group)
        if (!add_group(&a, &b, (rn_cell){row, column}, k, k + group, &sums[row][column]))
          return multiply(warp);
  for (unsigned index = 0; index < p->d.registers; index++)
    for (unsigned lane = 0; lane < RN_LANES; lane++)
      warp->out[index].u32[lane] = *cell_of(&p->d, sums, firsts[index], lane);
  return true;
}

static bool multiply_by_rows_baseline(const rn_warp *warp) {
  return multiply_by_rows(warp);
}

#ifdef __x86_64__
RN_FOR_AVX2 static bool multiply_by_rows_avx2(const rn_warp *warp) {
  return multiply_by_rows(warp);
}
#else
#define multiply_by_rows_avx2 multiply_by_rows_baseline
#endif

static bool goes_by_rows(const rn_matrix_product *p) {
  const rn_element *factors = p->a.element;
  return !p->sparse && factors->floating && (factors->bits == 16 || factors->bits == 32) &&
         p->c.element->floating == RN_F32 && p->d.element->floating == RN_F32;
}

/* ---- Decoding ---- */

static bool accumulates(const rn_element *sum, const rn_element *term) {
  if (!term->floating) return !sum->floating && sum->bits == 32 && term->bits < 32;
  if (term->floating == RN_F32) return false;
  if (term->floating == RN_F64) return sum == term;
  return sum->floating == RN_F32 ||
         (sum->floating == RN_F16 && (term->floating == RN_F16 || term->bits == 8));
}

static bool types_agree(const rn_matrix_product *p) {
  const rn_element *a = p->a.element, *b = p->b.element;
  return (a == b || (a->bits == b->bits && a->bits <= 8)) && accumulates(p->c.element, a) &&
         accumulates(p->d.element, b) && !a->floating == !b->floating;
}

bool rn_decode_product(rn_decoder *d, rn_matrix_product p) {
  if (!types_agree(&p)) return false;
  const rn_element *element = p.a.element;
  if (element->bits == 64) {
    rn_float_form form = {.type = RN_F64, .mode = RN_TO_NEAREST};
    rn_take_rounding(d, &form);
    p.mode = form.mode;
  } else if (element->bits == 1) {
    p.exclusive = rn_take(d, "xor");
    if (!(p.exclusive || rn_take(d, "and")) || !rn_take(d, "popc")) return false;
  } else if (!element->floating && rn_take(d, "satfinite")) {
    p.mode = RN_SATFINITE;
  }
  rn_matrix_operands list = {0};
  rn_fragment_out(d, &list, 0, p.d);
  rn_fragment_in(d, &list, 1, p.a);
  rn_fragment_in(d, &list, 2, p.b);
  rn_fragment_in(d, &list, 3, p.c);
  if (p.sparse) list.values[list.count++] = rn_in(d, 4, RN_B32);
  const bool has_avx2 = d->loader->program->vector_set != RN_BASELINE;
  p.collective.run = !goes_by_rows(&p) ? multiply
                     : has_avx2        ? multiply_by_rows_avx2
                                       : multiply_by_rows_baseline;
  rn_emit_matrix(d, &list, &p.collective, sizeof p);
  return true;
}
