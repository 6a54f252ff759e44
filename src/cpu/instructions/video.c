/* Video instructions, which work on the bytes and halves of words.
 *
 * GPUs no longer have the scalar ones, and what the compiler puts in their place departs from the
 * ISA at the edges. These follow the GPU, as measured on compute capability 9.0 with CUDA 13.0. */
#include "cpu/instructions/arithmetic.h"

enum { ADD, SUB, DISTANCE, LEAST, GREATEST, AVERAGE, SHIFT_LEFT, SHIFT_RIGHT, COMPARE, MULTIPLY };
enum { NO_SECOND, THEN_ADD, THEN_LEAST, THEN_GREATEST };
enum { WORD, FIRST_HALF = 2, FIRST_BYTE = 4 }; /* a part of a word is one of these plus its index */

/* An op's `mode`. */
typedef struct video_mode {
  unsigned action : 4, second : 2;
  unsigned d_signed : 1, a_signed : 1, b_signed : 1, saturates : 1;
  unsigned d_part : 4; /* of a SIMD instruction, a mask of them */
  unsigned a_part : 3, b_part : 3;
  unsigned halves : 1; /* a SIMD instruction has two parts, not four */
  unsigned option : 4; /* the relations that hold, whether a shift wraps, or a product's shift */
  unsigned negates_product : 1, negates_c : 1, plus_one : 1;
} video_mode;

static uint32_t packed(video_mode mode) {
  uint32_t bits;
  memcpy(&bits, &mode, sizeof bits);
  return bits;
}

static video_mode unpacked(uint32_t bits) {
  video_mode mode;
  memcpy(&mode, &bits, sizeof mode);
  return mode;
}

static unsigned part_bits(unsigned part) {
  return part >= FIRST_BYTE ? 8 : part >= FIRST_HALF ? 16 : 32;
}

static unsigned part_index(unsigned part) {
  return part % (32 / part_bits(part));
}

static s64 part_of(u32 word, unsigned part, bool has_sign) {
  return rn_part(word, part_index(part), part_bits(part), has_sign);
}

static u32 merged(u32 word, unsigned index, unsigned bits, s64 value) {
  u32 mask = UINT32_MAX >> (32 - bits) << index * bits;
  return (word & ~mask) | ((u32)value << index * bits & mask);
}

static s64 act(video_mode m, s64 a, s64 b) {
  unsigned count = (unsigned)(m.option ? b & 31 : RN_MIN(b, 32));
  switch (m.action) {
  case ADD: return a + b;
  case SUB: return a - b;
  case DISTANCE: return a < b ? b - a : a - b;
  case LEAST: return RN_MIN(a, b);
  case GREATEST: return RN_MAX(a, b);
  case AVERAGE: return (a + b + (a + b >= 0)) >> 1;
  case SHIFT_LEFT:
    return m.saturates ? rn_part((u64)a << count, 0, 34, true) : (s64)((u64)a << count);
  case SHIFT_RIGHT: return a >> count;
  default: return (m.option & (a < b ? RN_LESS : a == b ? RN_EQUAL : RN_GREATER)) != 0;
  }
}

static bool is_shift(video_mode m) {
  return m.action == SHIFT_LEFT || m.action == SHIFT_RIGHT;
}

static s64 saturate_scalar(s64 x, video_mode m) {
  if (is_shift(m) || (m.d_part == WORD && m.d_signed)) return rn_saturate(x, 32, m.d_signed);
  if (m.d_part == WORD) return x < 0 ? 0 : (u32)x;
  /* A negative number becomes the largest too. */
  return (s64)RN_MIN((u64)x, (u64)rn_saturate(INT64_MAX, part_bits(m.d_part), m.d_signed));
}

static u32 scalar(u32 a, u32 b, u32 c, video_mode m) {
  s64 x = act(m, part_of(a, m.a_part, m.a_signed), part_of(b, m.b_part, m.b_signed));
  if (m.saturates) x = saturate_scalar(x, m);
  if (m.action <= SUB || (m.saturates && is_shift(m))) x = (s32)x;
  const bool has_sign = m.action == COMPARE ? m.a_signed : m.d_signed;
  const bool below_c = has_sign ? x < (s32)c : (u64)x < c;
  switch (m.second) {
  case THEN_ADD: return (u32)x + c;
  case THEN_LEAST: return below_c ? (u32)x : c;
  case THEN_GREATEST: return below_c ? c : (u32)x;
  default:
    return merged(c, part_index(m.d_part), part_bits(m.d_part),
                  m.d_part == FIRST_HALF + 1 ? x >> 16 : x);
  }
}
RN_RARE3(video_scalar, u32, u32, u32, u32, scalar(a, b, c, unpacked(mode)))

/* Whole words are multiplied and added as signed numbers, whatever their types. */
static u32 multiply_add(u32 a, u32 b, u32 c, video_mode m) {
  bool has_sign = m.a_signed || m.b_signed || m.negates_product || m.negates_c;
  s64 x = (s64)(s32)part_of(a, m.a_part, m.a_signed) * (s32)part_of(b, m.b_part, m.b_signed);
  s64 addend = (s32)c;
  x = (m.negates_product ? -x : x) + (m.negates_c ? -addend : addend) + m.plus_one;
  unsigned scale = m.option;
  x = has_sign ? x >> scale : (s64)((u64)x >> scale);
  return (u32)(m.saturates ? rn_saturate(x, 32, has_sign) : x);
}
RN_RARE3(video_mad, u32, u32, u32, u32, multiply_add(a, b, c, unpacked(mode)))

/* Each hexadecimal digit of `selectors` picks a part of a or b: the low four for the left operand,
 * the high four for the right. */
static u32 simd(u64 sources, u32 c, u32 selectors, video_mode m) {
  const unsigned bits = m.halves ? 16 : 8;
  for (unsigned i = 0; i < 32 / bits; i++, selectors >>= 4) {
    if (!(m.d_part >> i & 1)) continue;
    s64 x = act(m, rn_part(sources, selectors & 7, bits, m.a_signed),
                rn_part(sources, selectors >> 16 & 7, bits, m.b_signed));
    if (m.saturates) x = rn_saturate(x, bits, m.d_signed);
    c = m.second ? c + (u32)x : merged(c, i, bits, x);
  }
  return c;
}
RN_RARE4(video_simd, u32, u32, u32, u32, u32, simd(a | (u64)b << 32, c, d, unpacked(mode)))

/* ---- Decoding ---- */

/* Operand `index` without its selector and its minus sign. */
static rn_ptx_operand bare(rn_decoder *d, uint32_t index) {
  rn_ptx_operand operand = *rn_operand(d, index);
  operand.selector[0] = '\0';
  operand.negated &= !rn_is(d, "vmad");
  return operand;
}

static rn_value read_bare(rn_decoder *d, uint32_t index) {
  rn_ptx_operand operand = bare(d, index);
  return rn_read(d, &operand, RN_B32);
}

static bool finish(rn_decoder *d, const rn_operation *operation, video_mode mode, rn_value c,
                   rn_value selectors) {
  rn_ptx_operand target = bare(d, 0);
  rn_write(d, &target, RN_B32,
           RN_APPLY(d, operation, packed(mode), read_bare(d, 1), read_bare(d, 2), c, selectors));
  return true;
}

/* Reads a selector such as .b3210 as a hexadecimal number. It has `count` digits below `limit`. */
static uint32_t selector_digits(rn_decoder *d, uint32_t index, char letter, size_t count,
                                int limit) {
  const rn_ptx_operand *operand = rn_operand(d, index);
  bool valid = operand->selector[0] == letter && strlen(operand->selector) == count + 1;
  uint32_t digits = 0;
  for (const char *digit = operand->selector + 1; valid && *digit; digit++) {
    valid = *digit >= '0' && *digit < '0' + limit;
    digits = digits << 4 | (*digit & 7);
  }
  if (!valid) rn_invalid(d, operand, "this operand has no part `.%s`", operand->selector);
  return valid ? digits : 0;
}

static unsigned selected_part(rn_decoder *d, uint32_t index) {
  char letter = rn_operand(d, index)->selector[0];
  if (!letter) return WORD;
  return letter == 'h' ? FIRST_HALF + selector_digits(d, index, 'h', 1, 2)
                       : FIRST_BYTE + selector_digits(d, index, 'b', 1, 4);
}

static bool take_common(rn_decoder *d, unsigned action, video_mode *m) {
  const bool compares = action == COMPARE;
  rn_type result = compares ? RN_U32 : rn_take_int32(d), a = rn_take_int32(d), b = rn_take_int32(d);
  int relations = compares ? rn_take_comparison(d) : 0;
  *m = (video_mode){.action = action & 15,
                    .d_signed = result == RN_S32,
                    .a_signed = a == RN_S32,
                    .b_signed = b == RN_S32,
                    .saturates = !compares && rn_take(d, "sat"),
                    .option = (unsigned)relations & 7};
  return b != RN_NO_TYPE && relations != RN_ABSENT;
}

static bool decode_scalar(rn_decoder *d, unsigned action) {
  video_mode m;
  if (!take_common(d, action, &m)) return false;
  if (action == SHIFT_LEFT || action == SHIFT_RIGHT) {
    m.option = rn_take(d, "wrap");
    if (m.b_signed || !(m.option || rn_take(d, "clamp"))) return false;
  }
  m.second = (unsigned)RN_TAKE_CHOICE_OR(d, NO_SECOND, {"add", THEN_ADD}, {"min", THEN_LEAST},
                                         {"max", THEN_GREATEST}) &
             3;
  m.d_part = selected_part(d, 0) & 7;
  m.a_part = selected_part(d, 1) & 7;
  m.b_part = selected_part(d, 2) & 7;
  return !(m.second && m.d_part) &&
         finish(d, &video_scalar, m, m.second || m.d_part ? rn_in(d, 3, RN_B32) : 0, 0);
}

static bool decode_vmad(rn_decoder *d) {
  video_mode m;
  if (!take_common(d, MULTIPLY, &m)) return false;
  m.option = (unsigned)RN_TAKE_CHOICE_OR(d, 0, {"shr7", 7}, {"shr15", 15}) & 15;
  m.plus_one = rn_take(d, "po");
  m.a_part = selected_part(d, 1) & 7;
  m.b_part = selected_part(d, 2) & 7;
  m.negates_product = rn_operand(d, 1)->negated != rn_operand(d, 2)->negated;
  m.negates_c = rn_operand(d, 3)->negated;
  return finish(d, &video_mad, m, read_bare(d, 3), 0);
}

static bool decode_simd(rn_decoder *d, unsigned action, unsigned parts) {
  video_mode m;
  if (!take_common(d, action, &m)) return false;
  const char letter = parts == 2 ? 'h' : 'b';
  m.halves = parts == 2;
  m.second = rn_take(d, "add") ? THEN_ADD : NO_SECOND;
  uint32_t selectors[] = {0x3210, parts == 2 ? 0x32 : 0x7654};
  for (uint32_t i = 0; i < 2; i++)
    if (rn_operand(d, 1 + i)->selector[0])
      selectors[i] = selector_digits(d, 1 + i, letter, parts, 2 * (int)parts);
  size_t length = strlen(rn_operand(d, 0)->selector);
  uint32_t written = length ? selector_digits(d, 0, letter, length - 1, (int)parts) : 0x3210;
  for (size_t i = 0; i < (length ? length - 1 : parts); i++, written >>= 4)
    m.d_part = (m.d_part | 1U << (written & 3)) & 15U;
  return finish(d, &video_simd, m, rn_in(d, 3, RN_B32),
                rn_literal(d, RN_B32, selectors[0] | selectors[1] << 16));
}

static bool decode_video(rn_decoder *d) {
  static const char *const opcodes[][3] = {
      [ADD] = {"vadd", "vadd2", "vadd4"},
      [SUB] = {"vsub", "vsub2", "vsub4"},
      [DISTANCE] = {"vabsdiff", "vabsdiff2", "vabsdiff4"},
      [LEAST] = {"vmin", "vmin2", "vmin4"},
      [GREATEST] = {"vmax", "vmax2", "vmax4"},
      [AVERAGE] = {"", "vavrg2", "vavrg4"},
      [SHIFT_LEFT] = {"vshl", "", ""},
      [SHIFT_RIGHT] = {"vshr", "", ""},
      [COMPARE] = {"vset", "vset2", "vset4"},
  };
  for (unsigned action = 0; action < RN_COUNT(opcodes); action++)
    for (unsigned kind = 0; kind < 3; kind++)
      if (rn_is(d, opcodes[action][kind]))
        return kind ? decode_simd(d, action, 2 * kind) : decode_scalar(d, action);
  return false;
}

#define SIMD(opcode)                                                                               \
  {opcode "2", decode_video, ""}, {                                                                \
    opcode "4", decode_video, ""                                                                   \
  }
#define ALL(opcode) {opcode, decode_video, ""}, SIMD(opcode)
static const rn_instruction instructions[] = {
    ALL("vadd"),
    ALL("vsub"),
    ALL("vabsdiff"),
    ALL("vmin"),
    ALL("vmax"),
    ALL("vset"),
    SIMD("vavrg"),
    {"vshl", decode_video, ""},
    {"vshr", decode_video, ""},
    {"vmad", decode_vmad, ""},
};
RN_FAMILY(rn_video_family, "Video", instructions);
