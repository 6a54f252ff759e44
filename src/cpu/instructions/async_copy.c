/* cp.async. Each copy is made at once, so only the observers have a use for its groups and waits.
 */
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
  if (!to) return false;
  memcpy(to, data, size);
  if (!step->block->observed) return true;
  rn_observe_copy(step->block, &(rn_copy_event){RN_COPY_START, step->op, step->thread,
                                                (uint32_t)step->in[0], size, to, false});
  return !step->block->faulted;
}
RN_STEPWISE(op_copy, copy_one)

/* `mode` is an rn_copy_kind, and `offset` the groups that a wait leaves pending. */
static const rn_op *op_control(rn_block *block, const rn_op *op) {
  if (RN_LIKELY(!block->observed)) return op + 1;
  RN_EACH_THREAD (thread, &block->active)
    rn_observe_copy(
        block, &(rn_copy_event){(rn_copy_kind)op->mode, op, thread, .size = (uint32_t)op->offset});
  return block->faulted ? NULL : op + 1;
}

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
  const bool waits_for_all = rn_take(d, "wait_all");
  const bool commits = waits_for_all || rn_take(d, "commit_group");
  const bool waits = !commits && rn_take(d, "wait_group");
  if (!commits && !waits) return decode_copy(d);
  if (commits) rn_emit(d, (rn_op){.run = op_control, .mode = RN_COPY_COMMIT});
  if (waits) rn_in(d, 0, RN_U32);
  if (waits || waits_for_all)
    rn_emit(d, (rn_op){.run = op_control,
                       .mode = RN_COPY_WAIT,
                       .offset = waits ? (int64_t)rn_operand(d, 0)->value : 0});
  return true;
}

static const rn_instruction instructions[] = {
    {"cp", decode_cp, ".async, with its groups and waits; not .bulk"},
};
RN_FAMILY(rn_async_copy_family, "Asynchronous copies", instructions);
