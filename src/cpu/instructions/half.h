/* f16 and bf16 numbers, which lie in the low bits of a word. */
#ifndef RN_CPU_INSTRUCTIONS_HALF_H
#define RN_CPU_INSTRUCTIONS_HALF_H

#include "cpu/instructions/floating.h"

#define RN_F16_REBIAS ((127U - 15) << 23)
#define RN_F16_LEAST_NORMAL 0x1p-14F

RN_INLINE f32 rn_f32_from_f16(u32 half) {
  u32 magnitude = half & 0x7fff;
  u32 normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 2 * RN_F16_REBIAS : RN_F16_REBIAS);
  u32 subnormal = rn_f32_bits((f32)(s32)magnitude * 0x1p-24F);
  return rn_as_f32((magnitude < 0x400 ? subnormal : normal) | (half & 0x8000) << 16);
}

RN_INLINE f32 rn_f32_from_bf16(u32 half) {
  return rn_as_f32(half << 16);
}

/* Drops `count` bits, rounding to nearest. */
RN_INLINE u32 rn_drop_bits(u32 bits, u32 count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

RN_INLINE u32 rn_f16_from_f32(f32 x) {
  f32 size = fabsf(x);
  u32 normal = rn_drop_bits(rn_f32_bits(size) - RN_F16_REBIAS, 13);
  /* Next to one half, an f32's last digit is worth what a subnormal f16's is. */
  u32 subnormal = rn_f32_bits(size + 0.5F) - rn_f32_bits(0.5F);
  u32 magnitude = size < RN_F16_LEAST_NORMAL ? subnormal : RN_MIN(normal, 0x7c00);
  return isnan(x) ? RN_HALF_NAN : magnitude | (rn_f32_bits(x) >> 16 & 0x8000);
}

RN_INLINE u32 rn_bf16_from_f32(f32 x) {
  return isnan(x) ? RN_HALF_NAN : rn_drop_bits(rn_f32_bits(x), 16);
}

/* To nearest, with subnormal numbers. An f32 has digits enough for rounding twice to be right. */
static inline uint16_t rn_add_f16(uint16_t a, uint16_t b) {
  return (uint16_t)rn_f16_from_f32(rn_f32_from_f16(a) + rn_f32_from_f16(b));
}

static inline uint16_t rn_add_bf16(uint16_t a, uint16_t b) {
  return (uint16_t)rn_bf16_from_f32(rn_f32_from_bf16(a) + rn_f32_from_bf16(b));
}

#endif
