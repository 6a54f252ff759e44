/** @file
 * Kernel arguments: `REIN_ARGS(2.5f, x, rein_arg_at(y, 64), n)`.
 *
 * A launch checks their number and sizes, and float against integer where the PTX says which it is.
 * An integer of any type is accepted if its value fits the parameter. Nothing else is converted.
 */
#ifndef REIN_ARGS_H
#define REIN_ARGS_H

#include "handle.h"

/** The most arguments that a checked launch takes. REIN_ARGS() takes 32; pass more as an array. */
#define REIN_MAX_ARGS 256

typedef int32_t rein_arg_kind;
enum {
  REIN_ARG_SIGNED = 1,   /**< `value` is an int64_t. */
  REIN_ARG_UNSIGNED = 2, /**< `value` is a uint64_t. */
  REIN_ARG_F16 = 3,      /**< For this and the next three, `value` holds the number's bits. */
  REIN_ARG_BF16 = 4,
  REIN_ARG_F32 = 5,
  REIN_ARG_F64 = 6,
  REIN_ARG_BUFFER = 7,   /**< `value` is the handle's id, and `extent` an offset in bytes. */
  REIN_ARG_ADDRESS = 8,  /**< `value` is a device address. */
  REIN_ARG_BYTES = 9,    /**< `value` is a host pointer to `extent` bytes. */
  REIN_ARG_TEXTURE = 10, /**< For this and the next two, `value` is the handle's id. */
  REIN_ARG_SURFACE = 11,
  REIN_ARG_TENSOR_MAP = 12,
  REIN_ARG_STRUCT = 13, /**< `value` is a host pointer, and `extent` one to a rein_struct_layout. */
};

/** One argument. The functions below make them; none can fail or block. */
typedef struct rein_arg {
  rein_arg_kind kind;
  uint32_t reserved; /**< Zero. */
  uint64_t value;
  uint64_t extent;
} rein_arg;

REIN_API rein_arg rein_arg_int(int64_t value);
REIN_API rein_arg rein_arg_uint(uint64_t value);
REIN_API rein_arg rein_arg_f32(float value);
REIN_API rein_arg rein_arg_f64(double value);

/** A `__half` or an `__nv_bfloat16`: `value` rounded to the nearest, ties to even. */
REIN_API rein_arg rein_arg_f16(double value);
REIN_API rein_arg rein_arg_bf16(double value);

/** A pointer to the start of a buffer, or to `offset` bytes into it. */
REIN_API rein_arg rein_arg_buffer(rein_buffer buffer);
REIN_API rein_arg rein_arg_at(rein_buffer buffer, size_t offset);

/** A `cudaTextureObject_t`, a `cudaSurfaceObject_t`, or a `CUtensorMap` by value. */
REIN_API rein_arg rein_arg_texture(rein_texture texture);
REIN_API rein_arg rein_arg_surface(rein_surface surface);
REIN_API rein_arg rein_arg_tensor_map(rein_tensor_map map);

/** A pointer that rein neither checks nor tracks. 0 is a null pointer. */
REIN_API rein_arg rein_arg_address(uint64_t address);

/** A struct by value. The bytes are read during the launch call. */
REIN_API rein_arg rein_arg_bytes(const void *data, size_t size);
#define REIN_STRUCT(lvalue) rein_arg_bytes(&(lvalue), sizeof(lvalue))

/** A member of a struct that is a handle on the host, and what that stands for on the device. */
typedef struct rein_handle_member {
  uint32_t offset;
  rein_arg_kind kind; /**< REIN_ARG_BUFFER, _TEXTURE or _SURFACE. */
} rein_handle_member;

typedef struct rein_struct_layout {
  size_t size;
  const rein_handle_member *handles;
  size_t handle_count;
} rein_struct_layout;

/** A struct by value that has a rein_buffer where the kernel's has a pointer, and likewise textures
 * and surfaces. They are checked and tracked as arguments are, but a zero handle is a null pointer.
 * Both pointers are read during the launch call. The struct must end within the first 4,096 bytes
 * of the parameters, or the launch is REIN_ERROR_LIMIT_EXCEEDED.
 */
REIN_API rein_arg rein_arg_struct(const void *data, const rein_struct_layout *layout);

/** A `__half` and an `__nv_bfloat16`, for a struct's member or an array's element. */
typedef struct rein_f16 {
  uint16_t bits;
} rein_f16;
typedef struct rein_bf16 {
  uint16_t bits;
} rein_bf16;

/** These round as rein_arg_f16() does. */
REIN_API rein_f16 rein_to_f16(double value);
REIN_API rein_bf16 rein_to_bf16(double value);

/** Its argument, so that REIN_ARG() accepts a finished rein_arg. */
REIN_API rein_arg rein_arg_same(rein_arg arg);

/** In place of REIN_ARGS(), for a kernel with no parameters. */
#define REIN_NO_ARGS NULL, 0

#ifndef __cplusplus

// clang-format off
/** A number, a buffer, a texture, a surface, a tensor map or a rein_arg, as a rein_arg. A host
 * pointer does not compile. */
#define REIN_ARG(x)                                                                                \
  _Generic((x),                                                                                    \
    _Bool: rein_arg_uint, char: rein_arg_int,                                                      \
    signed char: rein_arg_int, unsigned char: rein_arg_uint,                                       \
    short: rein_arg_int, unsigned short: rein_arg_uint,                                            \
    int: rein_arg_int, unsigned: rein_arg_uint,                                                    \
    long: rein_arg_int, unsigned long: rein_arg_uint,                                              \
    long long: rein_arg_int, unsigned long long: rein_arg_uint,                                    \
    float: rein_arg_f32, double: rein_arg_f64,                                                     \
    rein_texture: rein_arg_texture, rein_surface: rein_arg_surface,                                \
    rein_tensor_map: rein_arg_tensor_map,                                                          \
    rein_buffer: rein_arg_buffer, rein_arg: rein_arg_same)(x)
// clang-format on

/** The `args, count` of a launch, from 1 to 32 values. Each is evaluated once. */
#define REIN_ARGS(...) REIN_ARGS_OF_(REIN_COUNT_(__VA_ARGS__), __VA_ARGS__)

/** @cond */
#define REIN_ARGS_OF_(count, ...) REIN_ARGS_PASTED_(count, __VA_ARGS__)
#define REIN_ARGS_PASTED_(count, ...) (const rein_arg[]){REIN_EACH_##count##_(__VA_ARGS__)}, count
#define REIN_COUNT_(...)                                                                           \
  REIN_33RD_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15,  \
             14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define REIN_33RD_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17,     \
                   a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32,      \
                   count, ...)                                                                     \
  count
#define REIN_EACH_1_(a) REIN_ARG(a)
#define REIN_EACH_2_(a, ...) REIN_ARG(a), REIN_EACH_1_(__VA_ARGS__)
#define REIN_EACH_3_(a, ...) REIN_ARG(a), REIN_EACH_2_(__VA_ARGS__)
#define REIN_EACH_4_(a, ...) REIN_ARG(a), REIN_EACH_3_(__VA_ARGS__)
#define REIN_EACH_5_(a, ...) REIN_ARG(a), REIN_EACH_4_(__VA_ARGS__)
#define REIN_EACH_6_(a, ...) REIN_ARG(a), REIN_EACH_5_(__VA_ARGS__)
#define REIN_EACH_7_(a, ...) REIN_ARG(a), REIN_EACH_6_(__VA_ARGS__)
#define REIN_EACH_8_(a, ...) REIN_ARG(a), REIN_EACH_7_(__VA_ARGS__)
#define REIN_EACH_9_(a, ...) REIN_ARG(a), REIN_EACH_8_(__VA_ARGS__)
#define REIN_EACH_10_(a, ...) REIN_ARG(a), REIN_EACH_9_(__VA_ARGS__)
#define REIN_EACH_11_(a, ...) REIN_ARG(a), REIN_EACH_10_(__VA_ARGS__)
#define REIN_EACH_12_(a, ...) REIN_ARG(a), REIN_EACH_11_(__VA_ARGS__)
#define REIN_EACH_13_(a, ...) REIN_ARG(a), REIN_EACH_12_(__VA_ARGS__)
#define REIN_EACH_14_(a, ...) REIN_ARG(a), REIN_EACH_13_(__VA_ARGS__)
#define REIN_EACH_15_(a, ...) REIN_ARG(a), REIN_EACH_14_(__VA_ARGS__)
#define REIN_EACH_16_(a, ...) REIN_ARG(a), REIN_EACH_15_(__VA_ARGS__)
#define REIN_EACH_17_(a, ...) REIN_ARG(a), REIN_EACH_16_(__VA_ARGS__)
#define REIN_EACH_18_(a, ...) REIN_ARG(a), REIN_EACH_17_(__VA_ARGS__)
#define REIN_EACH_19_(a, ...) REIN_ARG(a), REIN_EACH_18_(__VA_ARGS__)
#define REIN_EACH_20_(a, ...) REIN_ARG(a), REIN_EACH_19_(__VA_ARGS__)
#define REIN_EACH_21_(a, ...) REIN_ARG(a), REIN_EACH_20_(__VA_ARGS__)
#define REIN_EACH_22_(a, ...) REIN_ARG(a), REIN_EACH_21_(__VA_ARGS__)
#define REIN_EACH_23_(a, ...) REIN_ARG(a), REIN_EACH_22_(__VA_ARGS__)
#define REIN_EACH_24_(a, ...) REIN_ARG(a), REIN_EACH_23_(__VA_ARGS__)
#define REIN_EACH_25_(a, ...) REIN_ARG(a), REIN_EACH_24_(__VA_ARGS__)
#define REIN_EACH_26_(a, ...) REIN_ARG(a), REIN_EACH_25_(__VA_ARGS__)
#define REIN_EACH_27_(a, ...) REIN_ARG(a), REIN_EACH_26_(__VA_ARGS__)
#define REIN_EACH_28_(a, ...) REIN_ARG(a), REIN_EACH_27_(__VA_ARGS__)
#define REIN_EACH_29_(a, ...) REIN_ARG(a), REIN_EACH_28_(__VA_ARGS__)
#define REIN_EACH_30_(a, ...) REIN_ARG(a), REIN_EACH_29_(__VA_ARGS__)
#define REIN_EACH_31_(a, ...) REIN_ARG(a), REIN_EACH_30_(__VA_ARGS__)
#define REIN_EACH_32_(a, ...) REIN_ARG(a), REIN_EACH_31_(__VA_ARGS__)
/** @endcond */

#endif
#endif
