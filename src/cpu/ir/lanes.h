/* Defining an operation by what it computes for one thread:
 *
 *   RN_FAST2(add_u32, u32, u32, u32, a + b)
 *
 * gives `static const rn_operation add_u32`. The types are those of the result and then of the
 * sources, which the expression calls a, b, c and d; `mode` is a number chosen when decoding.
 *
 * RN_FASTn compiles a vector loop for each instruction set, so keep it for common operations whose
 * helpers are RN_INLINE and free of branches. It also runs on the leftover bits of idle lanes.
 * RN_RAREn compiles one scalar loop over the active lanes. Neither may trap or overflow. */
#ifndef RN_CPU_IR_LANES_H
#define RN_CPU_IR_LANES_H

#include "cpu/ir/code.h"

typedef struct rn_operation {
  rn_lanes_fn *loops[RN_VECTOR_SETS];
  bool wide[1 + RN_MAX_SOURCES]; /* the result and each source */
} rn_operation;

/* Each type, and the lane that holds it. A `pred` is 0 or 1. */
#define RN_LANE_TYPE(name, type, lane)                                                             \
  typedef type name;                                                                               \
  typedef lane rn_lane_##name;
RN_LANE_TYPE(pred, uint32_t, uint32_t)
RN_LANE_TYPE(u8, uint8_t, uint32_t)
RN_LANE_TYPE(s8, int8_t, int32_t)
RN_LANE_TYPE(u16, uint16_t, uint32_t)
RN_LANE_TYPE(s16, int16_t, int32_t)
RN_LANE_TYPE(u32, uint32_t, uint32_t)
RN_LANE_TYPE(s32, int32_t, int32_t)
RN_LANE_TYPE(u64, uint64_t, uint64_t)
RN_LANE_TYPE(s64, int64_t, int64_t)
RN_LANE_TYPE(f32, float, float)
RN_LANE_TYPE(f64, double, double)

#define RN_MEANING_(name, R, A, B, C, D, ...)                                                      \
  RN_INLINE R name##_of(A a, B b, C c, D d, uint32_t mode) {                                       \
    (void)a, (void)b, (void)c, (void)d, (void)mode;                                                \
    return (R)(__VA_ARGS__);                                                                       \
  }

#define RN_SOURCE_(T, name) const rn_lane_##T *name = rn_warp_data(&name##_from, warp, sizeof *name)

/* It computes one warp alone if none of the operation's `N` sources varies. */
#define RN_LOOP_(target, function, each_lane, N, name, R, A, B, C, D)                              \
  target static void function(const rn_op *op, const rn_register *registers,                       \
                              const rn_mask *threads, rn_register *result) {                       \
    const rn_value *in = op->values + 1;                                                           \
    const rn_register a_from = registers[in[0]], b_from = registers[in[1]];                        \
    const rn_register c_from = registers[in[2]], d_from = registers[in[3]];                        \
    const uint32_t mode = op->mode;                                                                \
    const uint32_t varying = a_from.varying | ((N) > 1 ? b_from.varying : 0) |                     \
                             ((N) > 2 ? c_from.varying : 0) | ((N) > 3 ? d_from.varying : 0);      \
    rn_lane_##R *lanes = (rn_lane_##R *)rn_overwrite(result, varying, sizeof *lanes);              \
    if (!varying)                                                                                  \
      RN_WARP_(each_lane, 0, RN_ALL_LANES, name, R, A, B, C, D)                                    \
    else                                                                                           \
      RN_EACH_BIT (index, threads->warps)                                                          \
        RN_WARP_(each_lane, index, threads->lanes[index], name, R, A, B, C, D)                     \
  }

#define RN_WARP_(each_lane, index, active, name, R, A, B, C, D)                                    \
  {                                                                                                \
    const unsigned warp = index;                                                                   \
    rn_lane_##R *out = lanes + warp * RN_LANES;                                                    \
    RN_SOURCE_(A, a);                                                                              \
    RN_SOURCE_(B, b);                                                                              \
    RN_SOURCE_(C, c);                                                                              \
    RN_SOURCE_(D, d);                                                                              \
    each_lane(active) out[i] = (rn_lane_##R)name##_of((A)a[i], (B)b[i], (C)c[i], (D)d[i], mode);   \
  }

#define RN_EVERY_LANE_(active) RN_VECTOR_LOOP for (unsigned i = 0; i < RN_LANES; i++)
#define RN_ACTIVE_LANES_(active) RN_EACH_BIT (i, active)

#define RN_OPERATION_(name, avx2, avx512, R, A, B, C, D)                                           \
  static const rn_operation name = {                                                               \
      {name##_baseline, avx2, avx512},                                                             \
      {sizeof(R) == 8, sizeof(A) == 8, sizeof(B) == 8, sizeof(C) == 8, sizeof(D) == 8}};

#define RN_PORTABLE_(each_lane, N, name, R, A, B, C, D, ...)                                       \
  RN_MEANING_(name, R, A, B, C, D, __VA_ARGS__)                                                    \
  RN_LOOP_(, name##_baseline, each_lane, N, name, R, A, B, C, D)                                   \
  RN_OPERATION_(name, name##_baseline, name##_baseline, R, A, B, C, D)

#define RN_RARE_(...) RN_PORTABLE_(RN_ACTIVE_LANES_, __VA_ARGS__)

#ifdef __x86_64__
#define RN_FAST_(N, name, R, A, B, C, D, ...)                                                      \
  RN_MEANING_(name, R, A, B, C, D, __VA_ARGS__)                                                    \
  RN_LOOP_(, name##_baseline, RN_EVERY_LANE_, N, name, R, A, B, C, D)                              \
  RN_LOOP_(RN_FOR_AVX2, name##_avx2, RN_EVERY_LANE_, N, name, R, A, B, C, D)                       \
  RN_LOOP_(RN_FOR_AVX512, name##_avx512, RN_EVERY_LANE_, N, name, R, A, B, C, D)                   \
  RN_OPERATION_(name, name##_avx2, name##_avx512, R, A, B, C, D)
#else
#define RN_FAST_(...) RN_PORTABLE_(RN_EVERY_LANE_, __VA_ARGS__)
#endif

#define RN_FAST1(name, R, A, ...) RN_FAST_(1, name, R, A, u32, u32, u32, __VA_ARGS__)
#define RN_FAST2(name, R, A, B, ...) RN_FAST_(2, name, R, A, B, u32, u32, __VA_ARGS__)
#define RN_FAST3(name, R, A, B, C, ...) RN_FAST_(3, name, R, A, B, C, u32, __VA_ARGS__)
#define RN_FAST4(...) RN_FAST_(4, __VA_ARGS__)
#define RN_RARE1(name, R, A, ...) RN_RARE_(1, name, R, A, u32, u32, u32, __VA_ARGS__)
#define RN_RARE2(name, R, A, B, ...) RN_RARE_(2, name, R, A, B, u32, u32, __VA_ARGS__)
#define RN_RARE3(name, R, A, B, C, ...) RN_RARE_(3, name, R, A, B, C, u32, __VA_ARGS__)
#define RN_RARE4(...) RN_RARE_(4, __VA_ARGS__)

#endif
