/* PTX's types and state spaces. */
#ifndef RN_PTX_TYPES_H
#define RN_PTX_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef enum rn_type_kind {
  RN_TYPE_BITS,
  RN_TYPE_UNSIGNED,
  RN_TYPE_SIGNED,
  RN_TYPE_FLOAT,
  RN_TYPE_PREDICATE,
  RN_TYPE_OPAQUE,
} rn_type_kind;

// clang-format off
/* X(NAME, spelling, kind, bytes) */
#define RN_PTX_TYPES(X) \
  X(B8, b8, BITS, 1) X(B16, b16, BITS, 2) \
  X(B32, b32, BITS, 4) X(B64, b64, BITS, 8) \
  X(B128, b128, BITS, 16) X(U8, u8, UNSIGNED, 1) \
  X(U16, u16, UNSIGNED, 2) X(U32, u32, UNSIGNED, 4) \
  X(U64, u64, UNSIGNED, 8) X(S8, s8, SIGNED, 1) \
  X(S16, s16, SIGNED, 2) X(S32, s32, SIGNED, 4) \
  X(S64, s64, SIGNED, 8) X(U16X2, u16x2, UNSIGNED, 4) \
  X(S16X2, s16x2, SIGNED, 4) X(F16, f16, FLOAT, 2) \
  X(F16X2, f16x2, FLOAT, 4) X(BF16, bf16, FLOAT, 2) \
  X(BF16X2, bf16x2, FLOAT, 4) X(TF32, tf32, FLOAT, 4) \
  X(F32, f32, FLOAT, 4) X(F64, f64, FLOAT, 8) \
  X(E4M3X2, e4m3x2, FLOAT, 2) X(E5M2X2, e5m2x2, FLOAT, 2) \
  X(PRED, pred, PREDICATE, 1) X(TEXREF, texref, OPAQUE, 8) \
  X(SAMPLERREF, samplerref, OPAQUE, 8) X(SURFREF, surfref, OPAQUE, 8)
// clang-format on

#define RN_TYPE_CONSTANT(name, spelling, kind, bytes) RN_##name,
typedef enum rn_type { RN_NO_TYPE, RN_PTX_TYPES(RN_TYPE_CONSTANT) RN_TYPE_COUNT } rn_type;
#undef RN_TYPE_CONSTANT

typedef struct rn_type_info {
  const char *name;
  rn_type_kind kind;
  unsigned bytes;
} rn_type_info;

extern const rn_type_info rn_types[RN_TYPE_COUNT];

typedef enum rn_space {
  RN_SPACE_GENERIC,
  RN_SPACE_GLOBAL,
  RN_SPACE_CONST,
  RN_SPACE_SHARED,
  RN_SPACE_LOCAL,
  RN_SPACE_PARAM,
  RN_SPACE_REG,
  RN_SPACE_TEX,
  RN_SPACE_COUNT
} rn_space;

extern const char *const rn_space_names[RN_SPACE_COUNT];

/* Both take a word without its dot, and give RN_NO_TYPE or RN_SPACE_GENERIC for any other. */
rn_type rn_type_named(const char *word, size_t size);
rn_space rn_space_named(const char *word, size_t size);

#endif
