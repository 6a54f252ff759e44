/* Moving values between registers, and addresses between state spaces. */
#include "cpu/execute/registers.h"
#include "cpu/instructions/special.h"
#include "cpu/translate/decoder.h"

/* `mode` is the width of a part in bits, or for an extraction its position. */
RN_FAST2(join_32, u32, u32, u32, (a & ((1U << mode) - 1)) | b << mode)
RN_FAST2(join_64, u64, u32, u32, a | (u64)b << 32)
RN_FAST1(extract_32, u32, u32, a >> mode)
RN_FAST1(extract_64, u32, u64, a >> mode)
RN_FAST3(is_within, pred, u64, u64, u64, a - b < c)
RN_FAST2(is_neither, pred, pred, pred, (a | b) ^ 1)

static bool can_divide(rn_type type, uint32_t count) {
  return rn_types[type].kind == RN_TYPE_BITS && (count == 2 || count == 4) &&
         rn_types[type].bytes >= count;
}

static rn_type part_of(rn_type type, uint32_t count) {
  unsigned bytes = rn_types[type].bytes / count;
  return bytes == 1 ? RN_B8 : bytes == 2 ? RN_B16 : bytes == 4 ? RN_B32 : RN_B64;
}

static rn_value pack(rn_decoder *d, const rn_ptx_operand *parts, uint32_t count, rn_type part) {
  if (count == 1) return rn_read(d, parts, part);
  uint32_t bits = 8 * rn_types[part].bytes * count / 2;
  rn_value low = pack(d, parts, count / 2, part),
           high = pack(d, parts + count / 2, count / 2, part);
  return RN_APPLY(d, bits == 32 ? &join_64 : &join_32, bits, low, high);
}

static void unpack(rn_decoder *d, const rn_ptx_operand *parts, uint32_t count, rn_type part,
                   rn_value whole) {
  uint32_t bits = 8 * rn_types[part].bytes;
  for (uint32_t i = 0; i < count; i++)
    rn_write(d, &parts[i], part,
             count == 1
                 ? whole
                 : RN_APPLY(d, bits * count == 64 ? &extract_64 : &extract_32, i * bits, whole));
}

static uint32_t parts_of(const rn_ptx_operand *operand) {
  return operand->kind == RN_OPERAND_VECTOR ? operand->index : 1;
}

/* A .b128 register is a vector of two .b64, so each half moves by itself. */
static bool move_halves(rn_decoder *d, const rn_ptx_operand *to, const rn_ptx_operand *from) {
  uint32_t targets = parts_of(to), sources = parts_of(from);
  if (from->kind == RN_OPERAND_CONSTANT && targets == 2) {
    rn_write(d, &to->items[0], RN_B64, rn_read(d, from, RN_B64));
    rn_write(d, &to->items[1], RN_B64, rn_literal(d, RN_B64, 0));
    return true;
  }
  if (!can_divide(RN_B128, targets) || !can_divide(RN_B128, sources)) return false;
  for (uint32_t half = 0; half < 2; half++)
    unpack(d, to->items + half * targets / 2, targets / 2, part_of(RN_B128, targets),
           pack(d, from->items + half * sources / 2, sources / 2, part_of(RN_B128, sources)));
  return true;
}

/* A special register such as %tid is a vector, and a constant fills every element. */
static rn_value read_element(rn_decoder *d, const rn_ptx_operand *from, uint32_t elements,
                             uint32_t element, rn_type type) {
  if (from->kind == RN_OPERAND_CONSTANT) return rn_read(d, from, type);
  if (from->kind != RN_OPERAND_SPECIAL || elements != 4)
    return rn_read(d, &rn_items(d, from, elements)[element], type);
  char name[64];
  rn_value value = 0;
  rn_format(name, sizeof name, "%s.%c", from->name, "xyzw"[element]);
  if (!rn_read_special(d, name, &value)) rn_unsupported(d, from->name);
  return rn_resize(d, value, RN_U32, rn_is_wide(type));
}

static bool decode_mov(rn_decoder *d) {
  unsigned elements = rn_take_vector(d);
  rn_type type = rn_take_type(d);
  const rn_ptx_operand *to = rn_operand(d, 0), *from = rn_operand(d, 1);
  if (!type || rn_types[type].kind == RN_TYPE_OPAQUE) return false;
  if (type == RN_B128) return elements == 1 && move_halves(d, to, from);
  if (elements == 1 && can_divide(type, parts_of(to))) {
    unpack(d, to->items, to->index, part_of(type, to->index), rn_read(d, from, type));
  } else if (elements == 1 && can_divide(type, parts_of(from))) {
    rn_write(d, to, type, pack(d, from->items, from->index, part_of(type, from->index)));
  } else {
    to = rn_items(d, to, elements);
    for (unsigned i = 0; i < elements; i++)
      rn_write(d, &to[i], type, read_element(d, from, elements, i, type));
  }
  return true;
}

static bool complete_constant(rn_step *step) {
  step->out[0] = rn_whole_constant_address(step->block->run->kernel->program, step->in[0]);
  return true;
}
RN_STEPWISE(op_complete_constant, complete_constant)

static rn_value constant_to_generic(rn_decoder *d, rn_value address) {
  rn_value whole = rn_fresh(d, RN_B64);
  rn_emit(d, (rn_op){.run = op_complete_constant,
                     RN_VALUES(whole, address),
                     .results = 1,
                     .flags = RN_OP_PURE | RN_OP_INVARIANT});
  return whole;
}

static bool decode_cvta(rn_decoder *d) {
  bool from_generic = rn_take(d, "to");
  rn_space space = rn_take_space(d);
  if (!space || !rn_take(d, "u64")) return false;
  rn_value address = rn_in(d, 1, RN_U64);
  if (!from_generic && space == RN_SPACE_CONST && rn_operand(d, 1)->kind == RN_OPERAND_REGISTER)
    address = constant_to_generic(d, address);
  else if (!from_generic)
    address = rn_to_generic(d, address, space);
  else if (space != RN_SPACE_GLOBAL && space != RN_SPACE_CONST)
    address =
        rn_add_offset(d, address, -(space == RN_SPACE_SHARED ? RN_SHARED_WINDOW : RN_LOCAL_WINDOW));
  rn_out(d, 0, RN_U64, address);
  return true;
}

static rn_value test_window(rn_decoder *d, rn_value address, uint64_t start, uint64_t size) {
  return RN_APPLY(d, &is_within, 0, address, rn_literal(d, RN_U64, start),
                  rn_literal(d, RN_U64, size));
}

/* Constant variables are host allocations like any other, so only their program can tell. */
static bool is_constant(rn_step *step) {
  const rn_cpu_program *program = step->block->run->kernel->program;
  step->out[0] = 0;
  for (rn_entity *const *variable = program->constants; *variable; variable++)
    step->out[0] |= step->in[0] - (*variable)->address < (*variable)->size;
  return true;
}
RN_STEPWISE(op_is_constant, is_constant)

static bool decode_isspacep(rn_decoder *d) {
  rn_space space = rn_take_space(d);
  rn_value address = rn_in(d, 1, RN_U64), constant = rn_fresh(d, RN_PRED);
  rn_value shared = test_window(d, address, RN_SHARED_WINDOW, UINT32_MAX);
  rn_value local = test_window(d, address, RN_LOCAL_WINDOW, RN_PARAM_START);
  rn_emit(d, (rn_op){.run = op_is_constant,
                     RN_VALUES(constant, address),
                     .results = 1,
                     .flags = RN_OP_PURE});
  const rn_value answers[RN_SPACE_COUNT] = {
      [RN_SPACE_SHARED] = shared,
      [RN_SPACE_LOCAL] = local,
      [RN_SPACE_CONST] = constant,
      [RN_SPACE_PARAM] = test_window(d, address, RN_LOCAL_WINDOW + RN_PARAM_START, RN_PARAM_START),
      [RN_SPACE_GLOBAL] = rn_select(d, constant, 0, RN_APPLY(d, &is_neither, 0, shared, local)),
  };
  rn_out(d, 0, RN_PRED, answers[space]);
  return space != RN_SPACE_GENERIC;
}

static const rn_instruction instructions[] = {
    {"mov", decode_mov, "vectors, packing and unpacking, addresses, special registers"},
    {"cvta", decode_cvta, "64-bit addresses"},
    {"isspacep", decode_isspacep, ""},
};
RN_FAMILY(rn_move_family, "Moves", instructions);
