/* cp.async. Each copy is made at once, so there is never one to wait for. */
#include "cpu/instructions/memory.h"

/* The sources are both addresses and the bytes to read; `mode` is the bytes to write. */
static bool copy_one(rn_step *step) {
  uint32_t size = step->op->mode, given = (uint32_t)RN_MIN(step->in[2], size);
  char data[16] = {0};
  if (given) {
    const void *from =
        rn_resolve(step->block, step->op, step->thread,
                   (rn_memory_access){RN_SPACE_GLOBAL, RN_READS, step->in[1], given, size, NULL});
    if (!from) return false;
    memcpy(data, from, given);
  }
  void *to =
      rn_resolve(step->block, step->op, step->thread,
                 (rn_memory_access){RN_SPACE_SHARED, RN_WRITES, step->in[0], size, size, data});
  if (to) memcpy(to, data, size);
  return to;
}
RN_STEPWISE(op_copy, copy_one)

static rn_value whole_address(rn_decoder *d, uint32_t index, rn_space space) {
  rn_address address = rn_read_address(d, rn_operand(d, index), space);
  return rn_add_offset(d, address.base, (uint64_t)address.offset);
}

static bool decode_copy(rn_decoder *d) {
  if (!rn_take_any(d, "ca cg") || rn_take_space(d) != RN_SPACE_SHARED || !rn_take(d, "global"))
    return false;
  const rn_ptx_operand *size = rn_operand(d, 2);
  if (size->kind != RN_OPERAND_CONSTANT ||
      (size->value != 4 && size->value != 8 && size->value != 16))
    rn_invalid(d, size, "the size must be 4, 8 or 16");
  rn_value given = rn_literal(d, RN_U32, size->value);
  uint32_t count = rn_operand_count(d);
  if (rn_take(d, "L2::cache_hint") && count > 3) rn_in(d, --count, RN_B64);
  rn_take_cache_hints(d, UINT32_MAX);
  if (count > 3 && rn_operand(d, 3)->type == RN_PRED)
    given = rn_select(d, rn_in(d, 3, RN_PRED), 0, given);
  else if (count > 3)
    given = rn_in(d, 3, RN_U32);
  rn_value to = whole_address(d, 0, RN_SPACE_SHARED), from = whole_address(d, 1, RN_SPACE_GLOBAL);
  rn_emit(d, (rn_op){.run = op_copy, RN_VALUES(to, from, given), .mode = (uint32_t)size->value});
  return true;
}

static bool decode_cp(rn_decoder *d) {
  if (!rn_take(d, "async")) return false;
  if (!rn_take(d, "wait_group")) return rn_take_any(d, "commit_group wait_all") || decode_copy(d);
  rn_in(d, 0, RN_U32); /* how many groups may still be pending */
  return true;
}

static const rn_instruction instructions[] = {
    {"cp", decode_cp, ".async, with its groups and waits; not .bulk"},
};
RN_FAMILY(rn_async_copy_family, "Asynchronous copies", instructions);
