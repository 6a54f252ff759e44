/* Conversions between types. */
#include "cpu/instructions/floating.h"

/* The general operations find their types in `mode`, above its rounding and flags. */
static uint32_t with_types(uint32_t mode, rn_type to, rn_type from) {
  return mode | (uint32_t)to << 16 | (uint32_t)from << 24;
}

static rn_type target_of(uint32_t mode) {
  return (rn_type)(mode >> 16 & 0xff);
}

static rn_type source_of(uint32_t mode) {
  return (rn_type)(mode >> 24);
}

/* Applies a general operation, whose source and result are 64 bits wide whatever their types. */
static rn_value apply_general(rn_decoder *d, const rn_operation *operation, uint32_t mode,
                              rn_type to, rn_type from, rn_value value) {
  value = RN_APPLY(d, operation, with_types(mode, to, from), rn_resize(d, value, from, true));
  return rn_resize(d, value, to, rn_is_wide(to));
}

/* ---- To integers ---- */

static rn_s128 integer_from(rn_type type, u64 bits) {
  return rn_is_signed(type) ? (rn_s128)(s64)bits : (rn_s128)bits;
}

static u64 clamp_to(rn_type type, rn_s128 value) {
  rn_s128 limit = (rn_s128)1 << (rn_bits_of(type) - rn_is_signed(type));
  rn_s128 least = rn_is_signed(type) ? -limit : 0;
  return (u64)(value < least ? least : value >= limit ? limit - 1 : value);
}
RN_RARE1(clamp_integer, u64, u64, clamp_to(target_of(mode), integer_from(source_of(mode), a)))

static bool integer_from_integer(rn_decoder *d, rn_type to, rn_type from) {
  rn_value value = rn_in(d, 1, from);
  if (rn_take(d, "sat")) {
    value = apply_general(d, &clamp_integer, 0, to, from, rn_extend(d, value, from));
  } else {
    if (rn_bits_of(from) < rn_bits_of(to)) value = rn_extend(d, value, from);
    value = rn_resize(d, value, from, rn_is_wide(to));
    /* Only a register that is wider than the type shows the bits above it. */
    if (rn_bits_of(rn_operand(d, 0)->type) != rn_bits_of(to)) value = rn_extend(d, value, to);
  }
  rn_out(d, 0, to, value);
  return true;
}

#define INTEGRAL(T, suffix)                                                                        \
  RN_INLINE T integral_##T(T x, u32 mode) {                                                        \
    const u32 rounding = mode & RN_ROUNDING;                                                       \
    const T down = floor##suffix(x), up = ceil##suffix(x), nearest = rint##suffix(x);              \
    const bool goes_down = (rounding == RN_DOWNWARD) | ((rounding == RN_TO_ZERO) & (x > 0));       \
    const T directed = goes_down ? down : up;                                                      \
    return rounding == RN_TO_NEAREST ? nearest : directed;                                         \
  }
INTEGRAL(f32, f)
INTEGRAL(f64, )

RN_FAST1(round_f32, f32, f32, rn_canonical(integral_f32(rn_flushed(a, mode), mode)))
RN_FAST1(round_f64, f64, f64, rn_f64_result(integral_f64(a, mode), a, 0, 0))

RN_INLINE s32 clamp_s32(f32 whole) {
  s32 inside = (s32)(fabsf(whole) < 0x1p31F ? whole : 0);
  return inside | (whole >= 0x1p31F ? INT32_MAX : 0) | (whole <= -0x1p31F ? INT32_MIN : 0);
}

RN_INLINE u32 clamp_u32(f32 whole) {
  f32 positive = whole > 0 ? whole : 0;
  return (u32)(positive < 0x1p32F ? positive : 0) | (positive < 0x1p32F ? 0 : UINT32_MAX);
}
RN_FAST1(s32_from_f32, s32, f32, clamp_s32(integral_f32(rn_flushed(a, mode), mode)))
RN_FAST1(u32_from_f32, u32, f32, clamp_u32(integral_f32(rn_flushed(a, mode), mode)))

/* A NaN gives zero, or the top bit alone if either type has 64 bits. */
static u64 integer_from_bits(u64 bits, u32 mode) {
  rn_type to = target_of(mode), from = source_of(mode);
  f64 x = from == RN_F64 ? rn_as_f64(bits) : rn_flushed(rn_as_f32((u32)bits), mode);
  if (isnan(x) && !rn_is_wide(to) && !rn_is_wide(from)) return 0;
  if (isnan(x)) return (rn_is_signed(to) ? UINT64_MAX : 1) << (rn_bits_of(to) - 1);
  x = integral_f64(x, mode);
  if (fabs(x) < 0x1p63) return clamp_to(to, (s64)x);
  return clamp_to(to, x < 0 ? INT64_MIN : x < 0x1p64 ? (rn_s128)(u64)x : (rn_s128)UINT64_MAX);
}
RN_RARE1(integer_from_any, u64, u64, integer_from_bits(a, mode))

/* Operand `index` as an f32 or f64. */
static rn_value read_float(rn_decoder *d, uint32_t index, rn_type type) {
  return rn_widen(d, rn_in(d, index, type), &(rn_float_form){.type = type}, 0);
}

static rn_type widened(rn_type type) {
  return rn_is_half(type) ? RN_F32 : type;
}

static int take_integer_rounding(rn_decoder *d) {
  return RN_TAKE_CHOICE(d, {"rni", RN_TO_NEAREST}, {"rzi", RN_TO_ZERO}, {"rmi", RN_DOWNWARD},
                        {"rpi", RN_UPWARD});
}

static bool integer_from_float(rn_decoder *d, rn_type to, rn_type from) {
  int rounding = take_integer_rounding(d);
  if (rounding == RN_ABSENT) return false;
  uint32_t mode = (uint32_t)rounding | (from == RN_F32 && rn_take(d, "ftz") ? RN_FTZ : 0U);
  rn_value value = read_float(d, 1, from);
  rn_take(d, "sat");
  if (from != RN_F64 && rn_bits_of(to) == 32)
    value = RN_APPLY(d, to == RN_S32 ? &s32_from_f32 : &u32_from_f32, mode, value);
  else
    value = apply_general(d, &integer_from_any, mode, to, widened(from), value);
  rn_out(d, 0, to, value);
  return true;
}

/* ---- To floats ---- */

/* An f64's NaN keeps its sign and what fits of its payload, and becomes quiet. */
static u64 nan_from_f64(u64 bits, rn_encoding to) {
  u64 fraction = (bits | RN_F64_QUIET) << 12 >> (64 - to.fraction_bits);
  u64 top = bits >> 63 << to.exponent_bits | ((1U << to.exponent_bits) - 1);
  return top << to.fraction_bits | fraction;
}

/* The compiler builds .rna from integer steps, which cut a NaN short and treat it as too large. */
static u64 tf32_from_nan(u64 bits, u32 mode) {
  const u64 unit = 1U << 13;
  return (bits & -unit) - (mode & RN_SATFINITE ? unit : 0);
}

static u64 float_from_bits(u64 bits, u32 mode) {
  rn_type from = source_of(mode);
  rn_real x = {.negative = rn_is_signed(from) && (s64)bits < 0};
  x.digits = x.negative ? 0 - bits : bits;
  if (!rn_is_integer(from)) x = rn_real_from(rn_encoding_of(from), bits);
  if (x.nan && from == RN_F64) return nan_from_f64(bits, rn_encoding_of(target_of(mode)));
  if (x.nan && (mode & RN_ROUNDING) == RN_TIES_AWAY) return tf32_from_nan(bits, mode);
  return rn_real_round(rn_encoding_of(target_of(mode)), x, mode);
}
RN_RARE1(float_from_any, u64, u64, float_from_bits(a, mode))

RN_FAST1(f32_from_u32, f32, u32, a)
RN_FAST1(f32_from_s32, f32, s32, a)
RN_FAST1(f64_from_u32, f64, u32, a)
RN_FAST1(f64_from_s32, f64, s32, a)
RN_FAST1(f32_from_u64, f32, u64, a)
RN_FAST1(f32_from_s64, f32, s64, a)
RN_FAST1(f64_from_u64, f64, u64, a)
RN_FAST1(f64_from_s64, f64, s64, a)
RN_FAST1(f64_from_f32, f64, f32, a)
RN_FAST1(f32_from_f64, f32, f64, a)
RN_FAST1(f32_from_f32, f32, f32, rn_f32_result(a, mode))

/* What the host can convert by itself, rounding to nearest. */
static const rn_operation *native_conversion(rn_type to, rn_type from) {
  static const rn_operation *const from_integer[2][2][2] = {
      {{&f32_from_u32, &f32_from_s32}, {&f32_from_u64, &f32_from_s64}},
      {{&f64_from_u32, &f64_from_s32}, {&f64_from_u64, &f64_from_s64}}};
  if (to != RN_F32 && to != RN_F64) return NULL;
  if (rn_is_integer(from)) return from_integer[to == RN_F64][rn_is_wide(from)][rn_is_signed(from)];
  return to == RN_F64 ? &f64_from_f32 : &f32_from_f64;
}

/* Converts an integer, an f32 or an f64 to one number of the form's type. */
static rn_value to_float(rn_decoder *d, rn_float_form form, rn_type from, rn_value value) {
  const rn_type to = form.type;
  const bool plain = !(form.mode & (RN_ROUNDING | RN_SATFINITE));
  if (from == RN_F32 && to != RN_F16 && form.mode & RN_FTZ)
    value = RN_APPLY(d, &f32_from_f32, RN_FTZ, value);
  if (rn_is_half(to)) form.mode &= ~(uint32_t)RN_FTZ;
  if (from == widened(to) && plain) return rn_finish_float(d, value, &form);
  if (plain && native_conversion(to, from) && !(from == RN_F64 && form.mode & RN_FTZ))
    return rn_finish_float(d, RN_APPLY(d, native_conversion(to, from), form.mode, value), &form);
  rn_float_form clamps = {.type = from, .saturates = form.saturates, .relu = form.relu};
  if (rn_is_integer(from) && form.saturates) {
    value = RN_APPLY(d, native_conversion(RN_F32, from), 0, value);
    clamps.type = RN_F32;
  }
  value = rn_finish_float(d, value, &clamps);
  return apply_general(d, &float_from_any, form.mode, to, clamps.type, value);
}

/* Whether every value of `from` is one of `to`, so that no rounding is named. */
static bool is_exact(rn_type to, rn_type from) {
  return to == from || (!rn_is_integer(from) && rn_bits_of(to) > rn_bits_of(from));
}

static bool float_from_scalar(rn_decoder *d, rn_type to, rn_type from) {
  rn_float_form form = {.type = to, .saturates = rn_take(d, "sat")};
  if ((to == RN_F32 || from == RN_F32) && rn_take(d, "ftz")) form.mode |= RN_FTZ;
  if (from == RN_F32 && rn_is_half(to)) {
    form.relu = rn_take(d, "relu");
    if (rn_take(d, "satfinite")) form.mode |= RN_SATFINITE;
  }
  rn_float_form source = {.type = from, .keeps_nans = to == RN_F64};
  rn_value value =
      rn_is_integer(from) ? rn_in_extended(d, 1, from) : rn_widen(d, rn_in(d, 1, from), &source, 0);
  int integral = to == from ? take_integer_rounding(d) : RN_ABSENT;
  if (integral != RN_ABSENT)
    value =
        RN_APPLY(d, to == RN_F64 ? &round_f64 : &round_f32, form.mode | (uint32_t)integral, value);
  bool between_halves = rn_is_half(to) && rn_is_half(from);
  if (!is_exact(to, from) && !rn_take_rounding(d, &form) && !between_halves) return false;
  rn_out(d, 0, to, to_float(d, form, widened(from), value));
  return true;
}

static bool tf32_from_f32(rn_decoder *d) {
  int rounding =
      RN_TAKE_CHOICE(d, {"rn", RN_TO_NEAREST}, {"rz", RN_TO_ZERO}, {"rna", RN_TIES_AWAY});
  if (rounding == RN_ABSENT) return false;
  rn_float_form form = {.type = RN_TF32, .mode = (uint32_t)rounding, .relu = rn_take(d, "relu")};
  if (rn_take(d, "satfinite")) form.mode |= RN_SATFINITE;
  rn_out(d, 0, RN_TF32, to_float(d, form, RN_F32, rn_in(d, 1, RN_F32)));
  return true;
}

/* ---- Pairs ---- */

RN_RARE2(pair_of_bytes, u32, u32, u32, a | b << 8)

/* `mode` has the type, and the position of the byte. */
RN_RARE1(f32_from_byte, u32, u32,
         float_from_bits(a >> (mode & 0xff), with_types(0, RN_F32, source_of(mode))))

static bool is_byte_pair(rn_type type) {
  return type == RN_E4M3X2 || type == RN_E5M2X2;
}

/* Of two f32 sources, the first goes to the upper half. */
static rn_value read_half(rn_decoder *d, rn_type from, unsigned half) {
  if (from == RN_F32) return rn_in(d, 2 - half, from);
  rn_value both = rn_in(d, 1, from);
  if (is_byte_pair(from)) return RN_APPLY(d, &f32_from_byte, with_types(8 * half, 0, from), both);
  return rn_widen(d, both, &(rn_float_form){.type = from}, half);
}

static bool convert_pair(rn_decoder *d, rn_type to, rn_type from) {
  int rounding = RN_TAKE_CHOICE(d, {"rn", RN_TO_NEAREST}, {"rz", RN_TO_ZERO});
  if (rounding == RN_TO_ZERO && (from != RN_F32 || is_byte_pair(to))) return false;
  bool finite = rn_take(d, "satfinite");
  bool known = is_byte_pair(to) ? finite && (from == RN_F32 || from == RN_F16X2)
                                : from == RN_F32 || (to == RN_F16X2 && is_byte_pair(from));
  if (rounding == RN_ABSENT || !known) return false;
  rn_float_form form = {.type = to,
                        .mode = (uint32_t)rounding | (finite ? RN_SATFINITE : 0U),
                        .relu = rn_take(d, "relu")};
  rn_value low = to_float(d, form, RN_F32, read_half(d, from, 0));
  rn_value high = to_float(d, form, RN_F32, read_half(d, from, 1));
  rn_out(d, 0, to,
         is_byte_pair(to) ? RN_APPLY(d, &pair_of_bytes, 0, low, high) : rn_pair(d, low, high));
  return true;
}

/* `mode` is the width of a field in bits, and this flag. */
enum { SIGNED_FIELD = 32 };

static u32 shift_in(u32 word, s32 value, u32 mode) {
  u32 bits = mode % SIGNED_FIELD;
  return word << bits | ((u32)rn_saturate(value, bits, mode & SIGNED_FIELD) & ((1U << bits) - 1));
}
RN_RARE3(pack, u32, s32, s32, u32, shift_in(shift_in(c, a, mode), b, mode))

static bool pack_integers(rn_decoder *d) {
  int field =
      RN_TAKE_CHOICE(d, {"u2", 2}, {"s2", 2 | SIGNED_FIELD}, {"u4", 4}, {"s4", 4 | SIGNED_FIELD},
                     {"u8", 8}, {"s8", 8 | SIGNED_FIELD}, {"u16", 16}, {"s16", 16 | SIGNED_FIELD});
  if (field == RN_ABSENT || !rn_take(d, "sat") || !rn_take(d, "s32")) return false;
  uint32_t bits = (uint32_t)field % SIGNED_FIELD;
  return (bits == 16 || rn_take(d, "b32")) &&
         rn_decode_plain(d, &pack, (uint32_t)field, RN_B32, RN_B32, bits == 16 ? 2 : 3);
}

static bool decode_cvt(rn_decoder *d) {
  if (rn_take(d, "pack")) return pack_integers(d);
  rn_type to = rn_take_type(d), from = rn_take_type(d);
  if (rn_is_half_pair(to) || is_byte_pair(to)) return convert_pair(d, to, from);
  if (to == RN_TF32) return from == RN_F32 && tf32_from_f32(d);
  if (!rn_is_integer(from) && (!rn_is_float(from) || rn_is_half_pair(from))) return false;
  if (!rn_is_integer(to)) return rn_is_float(to) && float_from_scalar(d, to, from);
  return rn_is_integer(from) ? integer_from_integer(d, to, from) : integer_from_float(d, to, from);
}

static const rn_instruction instructions[] = {
    {"cvt", decode_cvt, "integers, .pack, f16, bf16, tf32, f32, f64, e4m3 and e5m2"}};
RN_FAMILY(rn_conversion_family, "Conversion", instructions);
