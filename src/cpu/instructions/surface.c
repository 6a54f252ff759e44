/* suld, sust and sured. Their x counts bytes in the .b forms, and texels in the .p forms. */
#include <stdatomic.h>

#include "cpu/instructions/binding.h"

typedef enum out_of_range { TRAP, CLAMP, ZERO } out_of_range;
typedef enum reduction { ADD, MIN, MAX, AND, OR } reduction;

/* An op's `detail`. */
typedef struct surface_access {
  uint8_t geometry, out_of_range, reduction;
  uint8_t type, elements;
  bool formatted;
} surface_access;

static const surface_access *access_of(const rn_binding *bound) {
  return bound->step.op->detail;
}

static rn_fault_info fault_of(const rn_binding *bound, rein_status status) {
  return (rn_fault_info){status, .op = bound->step.op, .thread = bound->step.thread};
}

/* Finds the `size` bytes that the thread means, or NULL if it is to skip them. False is a fault. */
static bool locate(rn_binding *bound, unsigned kind, uint32_t size, void **host) {
  const surface_access *access = access_of(bound);
  const uint64_t *in = bound->step.in;
  const char *verb = kind & RN_WRITES ? "write" : "read";
  rn_texture_level level = rn_level_of(&bound->texture, 0);
  int64_t x = (int64_t)(int32_t)in[RN_IN_X] * (access->formatted ? size : 1);
  if (x % size) {
    rn_fault(bound->step.block, fault_of(bound, REIN_ERROR_MISALIGNED_ADDRESS),
             "misaligned surface %s of %u bytes at x = %d, which counts bytes", verb, size, (int)x);
    return false;
  }
  int32_t z = access->geometry & RN_LAYERED ? (uint16_t)in[RN_IN_LAYER] : (int32_t)in[RN_IN_Z];
  int64_t at[3] = {x / size, (int32_t)in[RN_IN_Y], z};
  const int64_t limits[3] = {(int64_t)(level.pitch / size), level.size[1], level.size[2]};
  /* A GPU finds nothing in a plane for an instruction of another rank. */
  bool inside = bound->texture.rank != 2 || (access->geometry & RN_RANK_BITS) == 2;
  if (!inside && access->out_of_range == TRAP) {
    rn_fault(bound->step.block, fault_of(bound, REIN_ERROR_ILLEGAL_ADDRESS),
             "a %dD %s of a 2D surface", access->geometry & RN_RANK_BITS, verb);
    return false;
  }
  for (int axis = 0; axis < 3; axis++) {
    if (access->out_of_range == CLAMP) at[axis] = RN_MAX(RN_MIN(at[axis], limits[axis] - 1), 0);
    inside &= at[axis] >= 0 && at[axis] < limits[axis];
  }
  *host = NULL;
  if (!inside && access->out_of_range == TRAP)
    rn_fault(bound->step.block, fault_of(bound, REIN_ERROR_ILLEGAL_ADDRESS),
             "out-of-bounds %s of %u byte%s at (%lld,%d,%d) of a surface of %u bytes x %u x %u",
             verb, size, size == 1 ? "" : "s", (long long)x, (int)at[1], z, (unsigned)level.pitch,
             level.size[1], level.size[2]);
  if (!inside) return access->out_of_range != TRAP;
  uint64_t row = rn_row_address(&level, (uint64_t)at[1], (uint64_t)at[2]);
  *host = rn_resolve_texel(bound, kind, row + (uint64_t)at[0] * size, size);
  return *host;
}

static bool load_one(rn_binding *bound) {
  size_t count = access_of(bound)->elements, bytes = rn_types[access_of(bound)->type].bytes;
  void *from;
  if (!locate(bound, RN_READS, (uint32_t)(count * bytes), &from)) return false;
  for (size_t i = 0; i < count; i++) {
    bound->step.out[i] = 0;
    if (from) memcpy(&bound->step.out[i], (char *)from + i * bytes, bytes);
  }
  return true;
}

static bool store_one(rn_binding *bound) {
  size_t count = access_of(bound)->elements, bytes = rn_types[access_of(bound)->type].bytes;
  void *to;
  if (!locate(bound, RN_WRITES, (uint32_t)(count * bytes), &to)) return false;
  for (size_t i = 0; to && i < count; i++)
    memcpy((char *)to + i * bytes, &bound->step.in[RN_IN_REST + i], bytes);
  return true;
}

static bool store_formatted_one(rn_binding *bound) {
  uint32_t words[4] = {0};
  for (unsigned i = 0; i < access_of(bound)->elements; i++)
    words[i] = (uint32_t)bound->step.in[RN_IN_REST + i];
  void *to;
  if (!locate(bound, RN_WRITES, rn_texel_bytes(bound->texture.format), &to)) return false;
  if (to) rn_encode_saturated(bound->texture.format, words, to);
  return true;
}

/* `sign` is the sign's bit, or 0 for an unsigned type. */
static uint64_t reduce(reduction how, uint64_t old, uint64_t value, uint64_t sign) {
  switch (how) {
  case ADD: return old + value;
  case MIN: return (value ^ sign) < (old ^ sign) ? value : old;
  case MAX: return (value ^ sign) > (old ^ sign) ? value : old;
  case AND: return old & value;
  default: return old | value;
  }
}

#define UPDATE(type, host, how, value, sign)                                                       \
  do {                                                                                             \
    type old = atomic_load((_Atomic(type) *)(host));                                               \
    while (!atomic_compare_exchange_weak((_Atomic(type) *)(host), &old,                            \
                                         (type)reduce(how, old, value, sign))) {                   \
    }                                                                                              \
  } while (0)

/* In the .p form, the surface's format says whether there is a sign. */
static bool reduce_one(rn_binding *bound) {
  const surface_access *access = access_of(bound);
  uint32_t bytes = rn_types[access->type].bytes;
  bool has_sign = access->formatted ? bound->texture.format.kind == RN_TEXEL_SIGNED
                                    : access->type == RN_S32 || access->type == RN_S64;
  uint64_t value = bound->step.in[RN_IN_REST], sign = (uint64_t)has_sign << (8 * bytes - 1);
  void *host;
  if (!locate(bound, RN_READS | RN_WRITES | RN_ATOMIC | RN_REDUCTION, bytes, &host)) return false;
  if (host && bytes == 4) UPDATE(uint32_t, host, access->reduction, value, sign);
  if (host && bytes == 8) UPDATE(uint64_t, host, access->reduction, value, sign);
  return true;
}

#define SURFACE_OP(name)                                                                           \
  static const rn_op *op_##name(rn_block *block, const rn_op *op) {                                \
    return rn_run_bound(block, op, (rn_bound_work){true, name##_one, NULL});                       \
  }
SURFACE_OP(load)
SURFACE_OP(store)
SURFACE_OP(store_formatted)
SURFACE_OP(reduce)

/* NULL unless the modifiers make sense. */
static surface_access *take_access(rn_decoder *d) {
  int formatted = RN_TAKE_CHOICE(d, {"b", false}, {"p", true}), geometry = rn_take_geometry(d);
  unsigned elements = rn_take_vector(d);
  rn_type type = rn_take_type(d);
  if (formatted == RN_ABSENT || geometry == RN_ABSENT || geometry & RN_CUBE || !type ||
      type == RN_PRED || rn_types[type].bytes > 8 || elements > 4)
    return NULL;
  int edge = RN_TAKE_CHOICE_OR(d, TRAP, {"trap", TRAP}, {"clamp", CLAMP}, {"zero", ZERO});
  rn_take_any(d, "ca cg cs cv wb wt");
  surface_access *access = rn_alloc_in_program(d, sizeof *access);
  if (access)
    *access = (surface_access){.geometry = (uint8_t)geometry,
                               .out_of_range = (uint8_t)edge,
                               .type = (uint8_t)type,
                               .elements = (uint8_t)elements,
                               .formatted = formatted};
  return access;
}

/* A register may be wider than the bytes that it gives or takes. */
static rn_type register_type(const rn_ptx_operand *item, rn_type type) {
  bool wider =
      item->kind == RN_OPERAND_REGISTER && rn_types[item->type].bytes > rn_types[type].bytes;
  return wider ? (rn_type)item->type : type;
}

static bool decode_suld(rn_decoder *d) {
  const surface_access *access = take_access(d);
  if (!access || access->formatted) return false;
  rn_value values[4 + RN_IN_REST] = {0};
  rn_read_object(d, 1, access->geometry, RN_S32, values + access->elements);
  for (unsigned i = 0; i < access->elements; i++)
    values[i] = rn_fresh(d, access->type);
  rn_emit(d, (rn_op){.run = op_load,
                     .values = values,
                     .results = access->elements,
                     .count = (uint8_t)(access->elements + RN_IN_REST),
                     .detail = access});
  const rn_ptx_operand *items = rn_items(d, rn_operand(d, 0), access->elements);
  for (unsigned i = 0; i < access->elements; i++) {
    rn_type type = register_type(&items[i], access->type);
    rn_write(d, &items[i], type, rn_resize(d, values[i], RN_U32, rn_is_wide(type)));
  }
  return true;
}

static bool emit_write(rn_decoder *d, rn_op_fn *run, const surface_access *access) {
  rn_value values[RN_IN_REST + 4] = {0};
  rn_read_object(d, 0, access->geometry, RN_S32, values);
  const rn_ptx_operand *items = rn_items(d, rn_operand(d, 1), access->elements);
  for (unsigned i = 0; i < access->elements; i++)
    values[RN_IN_REST + i] = rn_read(d, &items[i], register_type(&items[i], access->type));
  rn_emit(d, (rn_op){.run = run,
                     .values = values,
                     .count = (uint8_t)(RN_IN_REST + access->elements),
                     .detail = access});
  return true;
}

static bool decode_sust(rn_decoder *d) {
  const surface_access *access = take_access(d);
  if (!access || (access->formatted && access->type != RN_B32)) return false;
  return emit_write(d, access->formatted ? op_store_formatted : op_store, access);
}

static bool decode_sured(rn_decoder *d) {
  int how = RN_TAKE_CHOICE(d, {"add", ADD}, {"min", MIN}, {"max", MAX}, {"and", AND}, {"or", OR});
  surface_access *access = take_access(d);
  if (how == RN_ABSENT || !access || access->elements > 1 || rn_types[access->type].bytes < 4 ||
      rn_types[access->type].kind >= RN_TYPE_FLOAT)
    return false;
  access->reduction = (uint8_t)how;
  return emit_write(d, op_reduce, access);
}

static const rn_instruction instructions[] = {
    {"suld", decode_suld, "objects"},
    {"sust", decode_sust, "objects"},
    {"sured", decode_sured, "objects"},
};
RN_FAMILY(rn_surface_family, "Surfaces", instructions);
