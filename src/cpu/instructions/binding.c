#include "cpu/instructions/binding.h"

#include <inttypes.h>

int rn_take_geometry(rn_decoder *d) {
  return RN_TAKE_CHOICE(d, {"1d", 1}, {"2d", 2}, {"3d", 3}, {"a1d", 1 | RN_LAYERED},
                        {"a2d", 2 | RN_LAYERED}, {"cube", 3 | RN_CUBE},
                        {"acube", 3 | RN_CUBE | RN_LAYERED});
}

static const rn_ptx_operand *tuple_items(rn_decoder *d, const rn_ptx_operand *operand,
                                         unsigned count) {
  uint32_t given = operand->kind == RN_OPERAND_VECTOR ? operand->index : 1;
  if (count == 3 || ((given == 2 || given == 4) && given > count)) count = count == 3 ? 4 : given;
  return rn_items(d, operand, count);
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

static bool bind_handle(rn_binding *bound, uint64_t handle, bool surface) {
  if (handle && handle == bound->handle) return true;
  const rn_block *block = bound->step.block;
  const rn_cpu_texture *texture = &bound->texture;
  bound->handle = handle;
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

static bool take_thread(rn_binding *bound, uint32_t thread, rn_bound_work work) {
  rn_step *step = &bound->step;
  rn_register *registers = step->block->registers;
  const rn_value *values = step->op->values;
  const unsigned results = step->op->results, count = step->op->count;
  step->thread = thread;
  for (unsigned i = results; i < count; i++)
    step->in[i - results] = rn_get(&registers[values[i]], thread);
  uint64_t handle = rn_get(&registers[values[results + RN_IN_HANDLE]], thread);
  if (!bind_handle(bound, handle, work.on_surfaces) || !work.take(bound)) return false;
  for (unsigned i = 0; i < results; i++)
    rn_set(&registers[values[i]], thread, step->out[i]);
  return true;
}

static uint32_t lanes_sharing(const rn_binding *bound, unsigned warp) {
  const rn_register *handle =
      &bound->step.block->registers[rn_sources(bound->step.op)[RN_IN_HANDLE]];
  uint32_t sharing = 0;
  for (unsigned lane = 0; lane < RN_LANES; lane++)
    sharing |= (uint32_t)(rn_get(handle, warp * RN_LANES + lane) == bound->handle) << lane;
  return sharing;
}

const rn_op *rn_run_bound(rn_block *block, const rn_op *op, rn_bound_work work) {
  for (unsigned i = 0; i < op->results; i++)
    rn_make_varying(block, &block->registers[op->values[i]]);
  rn_binding bound;
  bound.step.block = block;
  bound.step.op = op;
  bound.handle = 0;
  RN_EACH_BIT (warp, block->active.warps) {
    uint32_t lanes = block->active.lanes[warp];
    if (work.take_warp && !bound.handle) {
      if (!take_thread(&bound, warp * RN_LANES + (uint32_t)__builtin_ctz(lanes), work)) return NULL;
      lanes &= lanes - 1;
    }
    if (work.take_warp) lanes &= ~work.take_warp(&bound, warp, lanes & lanes_sharing(&bound, warp));
    RN_EACH_BIT (lane, lanes)
      if (!take_thread(&bound, warp * RN_LANES + lane, work)) return NULL;
  }
  return op + 1;
}
