/* Branches, and the ways in which a thread ends or pauses. */
#include "base/thread.h"
#include "cpu/execute/fault.h"
#include "cpu/execute/registers.h"
#include "cpu/execute/schedule.h"
#include "cpu/translate/decoder.h"
#include "cpu/translate/translation.h"

#define MAX_SLEEP_NS 1000000 /* as on a GPU */

RN_FAST2(is_below, pred, u32, u32, a < b)

static void emit_jump(rn_decoder *d, size_t label, rn_value condition, bool negated) {
  rn_emit(d, (rn_op){.run = rn_op_jump,
                     .values = &condition,
                     .count = condition != 0,
                     .offset = (int64_t)label,
                     .mode = negated,
                     .flags = RN_OP_JUMPS | (condition ? 0 : RN_OP_ENDS)});
}

static size_t label_of(rn_decoder *d, const rn_ptx_operand *operand) {
  if (operand->kind == RN_OPERAND_LABEL) return operand->index;
  rn_invalid(d, operand, "`%s` needs a label here", d->instruction->name);
  return 0;
}

static bool decode_bra(rn_decoder *d) {
  const rn_ptx_operand *guard = d->attempt.guard;
  rn_take(d, "uni");
  d->attempt.guard = NULL;
  emit_jump(d, label_of(d, rn_operand(d, 0)), guard ? rn_value_of(guard) : 0,
            guard && guard->negated);
  return true;
}

static const rn_op *stop(rn_block *block, const rn_op *op, rein_status status, const char *cause) {
  rn_fault(block,
           (rn_fault_info){.status = status, .op = op, .thread = rn_mask_next(&block->active, 0)},
           "%s", cause);
  return NULL;
}

static const rn_op *op_stray_branch(rn_block *block, const rn_op *op) {
  return stop(block, op, REIN_ERROR_INVALID_PC,
              "the index of `brx.idx` is past the end of its list");
}

/* Halves the list until one label is left. The entry past its end stands for every bad index. */
static void emit_search(rn_decoder *d, rn_value index, const rn_ptx_operand *list, uint32_t low,
                        uint32_t high) {
  if (high - low > 1) {
    uint32_t middle = low + (high - low) / 2;
    size_t upper = d->draft.label_count++;
    emit_jump(d, upper, RN_APPLY(d, &is_below, 0, index, rn_literal(d, RN_U32, middle)), true);
    emit_search(d, index, list, low, middle);
    rn_emit_label(d, upper);
    emit_search(d, index, list, middle, high);
  } else if (low < list->index) {
    emit_jump(d, label_of(d, &list->items[low]), 0, false);
  } else {
    rn_emit(d, (rn_op){.run = op_stray_branch, .flags = RN_OP_ENDS});
  }
}

static bool decode_brx(rn_decoder *d) {
  rn_take(d, "uni");
  rn_value index = rn_in(d, 0, RN_U32);
  const rn_ptx_operand *list = rn_operand(d, 1);
  if (list->kind == RN_OPERAND_TARGETS)
    emit_search(d, index, list, 0, list->index + 1);
  else
    rn_invalid(d, list, "`brx.idx` needs the label of a .branchtargets list here");
  return rn_take(d, "idx");
}

static bool decode_exit(rn_decoder *d) {
  rn_emit(d, (rn_op){.run = rn_op_exit, .flags = RN_OP_ENDS | RN_OP_EXITS});
  return true;
}

static const rn_op *op_trap(rn_block *block, const rn_op *op) {
  return stop(block, op, REIN_ERROR_LAUNCH_FAILED, op->mode ? "it ran `brkpt`" : "it ran `trap`");
}

static bool decode_trap(rn_decoder *d) {
  rn_emit(d, (rn_op){.run = op_trap, .mode = rn_is(d, "brkpt"), .flags = RN_OP_ENDS});
  return true;
}

/* A sleep may be as short as nothing. It is real only when no other thread could use the time. */
static const rn_op *op_sleep(rn_block *block, const rn_op *op) {
  uint64_t ns = rn_get(&block->registers[op->values[0]], rn_mask_next(&block->active, 0));
  block->polled = block->communicated = true;
  if (ns >= MAX_SLEEP_NS / 10 && block->group_count == block->waiting_count &&
      !block->run->blocks_wait)
    rn_sleep_ns(RN_MIN(ns, MAX_SLEEP_NS));
  return op + 1;
}

static bool decode_nanosleep(rn_decoder *d) {
  rn_value ns = rn_in(d, 0, RN_U32);
  rn_emit(d, (rn_op){.run = op_sleep, RN_VALUES(ns)});
  return rn_take(d, "u32");
}

static bool decode_pmevent(rn_decoder *d) {
  rn_take(d, "mask");
  rn_in(d, 0, RN_U32);
  return true;
}

static const rn_instruction instructions[] = {
    {"bra", decode_bra, ""},
    {"brx", decode_brx, ""},
    {"exit", decode_exit, ""},
    {"trap", decode_trap, ""},
    {"brkpt", decode_trap, "ends the kernel, as `trap` does"},
    {"nanosleep", decode_nanosleep, ""},
    {"pmevent", decode_pmevent, "no effect"},
};
RN_FAMILY(rn_control_family, "Control", instructions);
