#include "cpu/instructions/binding.h"

#include <inttypes.h>

int rn_take_geometry(rn_decoder *d) {
  return RN_TAKE_CHOICE(d, {"1d", 1}, {"2d", 2}, {"3d", 3}, {"a1d", 1 | RN_LAYERED},
                        {"a2d", 2 | RN_LAYERED}, {"cube", 3 | RN_CUBE},
                        {"acube", 3 | RN_CUBE | RN_LAYERED});
}

static const rn_ptx_operand *tuple_items(rn_decoder *d, const rn_ptx_operand *operand,
                                         unsigned count) {
  bool padded = operand->kind == RN_OPERAND_VECTOR && operand->index == 4;
  return rn_items(d, operand, padded || count == 3 ? 4 : count);
}

void rn_read_tuple(rn_decoder *d, const rn_ptx_operand *operand, unsigned count, rn_type type,
                   rn_value *values) {
  const rn_ptx_operand *items = tuple_items(d, operand, count);
  for (unsigned i = 0; i < count; i++)
    values[i] = rn_read(d, &items[i], type);
}

void rn_read_object(rn_decoder *d, uint32_t index, int geometry, rn_type coordinate_type,
                    rn_value *sources) {
  const rn_ptx_operand *operand = rn_operand(d, index);
  uint32_t parts = operand->kind == RN_OPERAND_ADDRESS ? operand->index : 0;
  if (geometry && parts == 3) {
    rn_unsupported(d, "a sampler apart from its texture");
    return;
  }
  if (parts != (geometry ? 2 : 1)) {
    rn_invalid(d, operand, "this must be %s", geometry ? "[object, {coordinates}]" : "[object]");
    return;
  }
  sources[RN_IN_HANDLE] = rn_read(d, &operand->items[0], RN_U64);
  if (!geometry) return;
  unsigned rank = (unsigned)geometry & RN_RANK_BITS, layered = (geometry & RN_LAYERED) != 0;
  const rn_ptx_operand *items = tuple_items(d, &operand->items[1], rank + layered);
  if (layered) sources[RN_IN_LAYER] = rn_read(d, items++, RN_U32);
  for (unsigned axis = 0; axis < rank; axis++)
    sources[RN_IN_X + axis] = rn_read(d, &items[axis], coordinate_type);
}

static bool refuse(const rn_binding *bound, bool surface, const char *problem) {
  const rn_step *step = &bound->step;
  rn_fault(step->block,
           (rn_fault_info){REIN_ERROR_ILLEGAL_ADDRESS, .op = step->op, .thread = step->thread},
           "the %s object 0x%" PRIx64 " %s", surface ? "surface" : "texture", bound->handle,
           problem);
  return false;
}

static bool bind_handle(rn_binding *bound, bool surface) {
  const rn_block *block = bound->step.block;
  const rn_cpu_texture *texture = &bound->texture;
  bound->handle = bound->step.in[RN_IN_HANDLE];
  if (!rn_cpu_texture_find(bound->handle, &bound->texture))
    return refuse(bound, surface, "was destroyed or never existed");
  if (texture->is_surface != surface)
    return refuse(bound, surface, surface ? "is really a texture" : "is really a surface");
  bool found =
      rn_cpu_memory_find_as_of(block->run->launch->queued_in, texture->levels[0], &bound->memory);
  if (!found && texture->in_array) return refuse(bound, surface, "has outlived its array");
  if (!found || block->observed || (surface && bound->memory.read_only)) bound->memory.size = 0;
  return true;
}

const rn_op *rn_run_bound(rn_block *block, const rn_op *op, bool surfaces,
                          bool (*take)(rn_binding *bound)) {
  rn_register *registers = block->registers;
  for (unsigned i = 0; i < op->results; i++)
    rn_make_varying(block, &registers[op->values[i]]);
  rn_binding bound;
  rn_step *step = &bound.step;
  step->block = block;
  step->op = op;
  bound.handle = 0;
  RN_EACH_BIT (warp, block->active.warps) {
    RN_EACH_BIT (lane, block->active.lanes[warp]) {
      step->thread = warp * RN_LANES + lane;
      for (unsigned i = op->results; i < op->count; i++)
        step->in[i - op->results] = rn_get(&registers[op->values[i]], step->thread);
      bool known = bound.handle && bound.handle == step->in[RN_IN_HANDLE];
      if (!(known || bind_handle(&bound, surfaces)) || !take(&bound)) return NULL;
      for (unsigned i = 0; i < op->results; i++)
        rn_set(&registers[op->values[i]], step->thread, step->out[i]);
    }
  }
  return op + 1;
}
