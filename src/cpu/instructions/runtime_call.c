#include "cpu/instructions/runtime_call.h"

#include "base/alloc.h"
#include "cpu/execute/access.h"

rn_runtime_state *rn_runtime_state_of(rn_block *block, const rn_op *op) {
  if (!block->runtime && !(block->runtime = rn_alloc(sizeof *block->runtime)))
    rn_fault_memory(block, op);
  return block->runtime;
}

bool rn_runtime_return(rn_step *step, rn_runtime_error error) {
  step->out[0] = error;
  if (!error) return true;
  rn_runtime_state *state = rn_runtime_state_of(step->block, step->op);
  if (state) state->last_errors[step->thread] = (uint16_t)error;
  return state;
}

bool rn_runtime_give(rn_step *step, unsigned pointer, const void *value, uint32_t size) {
  if (!step->in[pointer]) return rn_runtime_return(step, RN_RUNTIME_INVALID_VALUE);
  void *to = rn_resolve(step->block, step->op, step->thread,
                        (rn_memory_access){RN_SPACE_GENERIC, RN_WRITES, step->in[pointer], size,
                                           RN_MIN(size, 8), value});
  if (to) memcpy(to, value, size);
  return to && rn_runtime_return(step, RN_RUNTIME_SUCCESS);
}
