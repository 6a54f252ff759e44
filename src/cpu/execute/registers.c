#include "cpu/execute/registers.h"

#include <string.h>

const rn_mask rn_first_warp = {{RN_ALL_LANES}, 1};

void rn_make_varying(const rn_block *block, rn_register *r) {
  r->has_pattern = false;
  if (r->varying) return;
  block->vectors->blend(r->storage, r, &block->run->threads);
  r->data = r->storage;
  r->varying = RN_VARYING;
}

void rn_blend_scratch(rn_block *block, rn_register *r, uint32_t varying) {
  rn_make_varying(block, r);
  const rn_register scratch = {.data = block->scratch, .varying = varying, .wide = r->wide};
  block->vectors->blend(r->storage, &scratch, &block->active);
}

void rn_compute_for_group(rn_block *block, const rn_op *op, rn_lanes_fn *lanes) {
  rn_register *registers = block->registers, *result = &registers[op->values[0]];
  uint32_t varying = 0;
  for (unsigned i = 1; i <= RN_MAX_SOURCES; i++)
    varying |= registers[op->values[i]].varying;
  char *written = rn_begin_write(block, result, varying);
  rn_register target = {.storage = written + (varying ? 0 : rn_warp_bytes(result))};
  lanes(op, registers, &block->active, &target);
  rn_end_write(block, result, written, target.varying);
}

const rn_op *rn_broadcast(rn_block *block, const rn_op *op, uint64_t value) {
  rn_register *result = &block->registers[op->values[0]];
  char *lanes = rn_begin_write(block, result, 0);
  if (result->wide)
    for (unsigned lane = 0; lane < RN_LANES; lane++)
      ((uint64_t *)lanes)[lane] = value;
  else
    for (unsigned lane = 0; lane < RN_LANES; lane++)
      ((uint32_t *)lanes)[lane] = (uint32_t)value;
  rn_end_write(block, result, lanes, 0);
  return op + 1;
}

const rn_op *rn_run_steps(rn_block *block, const rn_op *op, rn_step_fn *take) {
  rn_register *registers = block->registers;
  const rn_value *values = op->values;
  const unsigned results = op->results, count = op->count;
  for (unsigned i = 0; i < results; i++)
    rn_make_varying(block, &registers[values[i]]);
  rn_step step;
  step.block = block;
  step.op = op;
  RN_EACH_BIT (warp, block->active.warps) {
    RN_EACH_BIT (lane, block->active.lanes[warp]) {
      uint32_t thread = step.thread = warp * RN_LANES + lane;
      for (unsigned i = results; i < count; i++)
        step.in[i - results] = rn_get(&registers[values[i]], thread);
      if (!take(&step)) return NULL;
      for (unsigned i = 0; i < results; i++)
        rn_set(&registers[values[i]], thread, step.out[i]);
    }
  }
  return op + 1;
}
