#include "cpu/instructions/call.h"

#include "cpu/execute/frames.h"
#include "cpu/execute/registers.h"
#include "cpu/execute/schedule.h"
#include "cpu/instructions/memory.h"
#include "cpu/translate/translation.h"

static const rn_op *op_frame_base(rn_block *block, const rn_op *op) {
  return rn_broadcast(block, op, block->frame->local_base);
}

static const rn_op *op_frame_top(rn_block *block, const rn_op *op) {
  return rn_broadcast(block, op, block->frame->local_top);
}

static rn_type stored_type(const rn_ptx_operand *reg) {
  return reg->type == RN_PRED ? RN_B8 : reg->type;
}

static uint32_t element_count(const rn_ptx_operand *operand) {
  return operand->kind == RN_OPERAND_VECTOR ? operand->index : 1;
}

/* Moves a .reg parameter or result between its registers and its place in the frame. */
static void exchange(rn_decoder *d, const rn_ptx_operand *operand, uint64_t offset, bool loads) {
  const rn_ptx_operand *items = rn_items(d, operand, element_count(operand));
  for (uint32_t i = 0; i < element_count(operand); i++) {
    rn_type type = stored_type(&items[i]);
    rn_address place = {d->frame, (int64_t)(offset + i * rn_types[type].bytes)};
    if (!loads) {
      rn_emit_store(d, place, type, rn_read(d, &items[i], items[i].type));
      continue;
    }
    d->draft.values[rn_value_of(&items[i])].wide = rn_is_wide(type);
    rn_emit_load(d, place, type, rn_value_of(&items[i]));
  }
}

static void exchange_all(rn_decoder *d, const rn_ptx_symbol *list, bool loads) {
  for (; list; list = list->next)
    if (list->variable.registers)
      exchange(d, list->variable.registers, rn_entity_of(d->loader, list)->address, loads);
}

void rn_emit_prologue(rn_decoder *d) {
  d->frame = rn_fresh(d, RN_B32);
  rn_emit(d, (rn_op){.run = op_frame_base,
                     RN_VALUES(d->frame),
                     .results = 1,
                     .flags = RN_OP_PURE | RN_OP_INVARIANT});
  rn_emit(d, (rn_op){.run = op_frame_top,
                     RN_VALUES(rn_value_of(&d->stack_top)),
                     .results = 1,
                     .flags = RN_OP_PURE});
  if (!rn_in_kernel(d)) exchange_all(d, d->symbol->function.params, true);
}

void rn_emit_return(rn_decoder *d) {
  exchange_all(d, d->symbol->function.results, false);
  rn_emit(d, rn_in_kernel(d) ? (rn_op){.run = rn_op_exit, .flags = RN_OP_ENDS | RN_OP_EXITS}
                             : (rn_op){.run = rn_op_return, .flags = RN_OP_ENDS});
}

static bool decode_ret(rn_decoder *d) {
  rn_take(d, "uni");
  rn_emit_return(d);
  return true;
}

static bool is_in_registers(const rn_ptx_operand *operand) {
  const rn_ptx_operand *items = operand->kind == RN_OPERAND_VECTOR ? operand->items : operand;
  for (uint32_t i = 0; i < element_count(operand); i++)
    if (items[i].kind != RN_OPERAND_REGISTER || items[i].type != items[0].type) return false;
  return element_count(operand) && element_count(operand) <= 8;
}

static rn_frame_slot reserve(rn_decoder *d, uint32_t size) {
  rn_frame_slot slot = {(uint32_t)rn_align_up(d->function->frame_bytes, 8), size, false};
  if (slot.offset + size <= rn_cpu_model.thread.local_bytes)
    d->function->frame_bytes = slot.offset + size;
  else
    rn_unsupported(d, "so many arguments in registers");
  return slot;
}

static rn_frame_slot pass_literal(rn_decoder *d, const rn_ptx_operand *operand) {
  bool is_real = rn_types[operand->type].kind == RN_TYPE_FLOAT;
  rn_frame_slot slot = reserve(d, is_real ? sizeof(double) + sizeof(float) : sizeof(uint64_t));
  rn_emit_store(d, (rn_address){d->frame, slot.offset}, RN_B64, rn_read(d, operand, RN_B64));
  if (is_real)
    rn_emit_store(d, (rn_address){d->frame, slot.offset + 8}, RN_F32, rn_read(d, operand, RN_F32));
  slot.is_real = is_real;
  return slot;
}

/* `expected` is the size that the callee declares, or 0 if that is not known. */
static rn_frame_slot pass(rn_decoder *d, const rn_ptx_operand *operand, bool is_result,
                          uint32_t expected) {
  rn_frame_slot slot = {0};
  if (is_in_registers(operand)) {
    const rn_ptx_operand *first = rn_items(d, operand, element_count(operand));
    slot = reserve(d, element_count(operand) * rn_types[first->type].bytes);
    if (!is_result) exchange(d, operand, slot.offset, false);
  } else if (operand->kind == RN_OPERAND_CONSTANT && !is_result) {
    slot = pass_literal(d, operand);
  } else if (operand->kind == RN_OPERAND_SYMBOL) {
    const rn_entity *entity = rn_entity_of(d->loader, operand->symbol);
    if (entity->space != RN_SPACE_PARAM || entity->address >= RN_PARAM_START)
      rn_invalid(d, operand, "only a .param variable of this function can be passed by name");
    else if (expected && entity->size != expected)
      rn_invalid(d, operand, "the function declares %u bytes for `%s`", expected,
                 operand->symbol->name);
    slot = (rn_frame_slot){(uint32_t)entity->address, (uint32_t)entity->size, false};
  } else if (operand->kind != RN_OPERAND_SINK || !is_result) {
    rn_invalid(d, operand, "this cannot be passed to or from a function");
  }
  return slot;
}

/* The operand at `*index` if it is a list, and otherwise an empty one. */
static const rn_ptx_operand *take_list(rn_decoder *d, uint32_t *index) {
  static const rn_ptx_operand empty = {.kind = RN_OPERAND_LIST};
  if (*index >= rn_operand_count(d) || d->instruction->operands[*index].kind != RN_OPERAND_LIST)
    return &empty;
  return rn_operand(d, (*index)++);
}

/* Sets `call->callee`, or returns the function's address. */
static rn_value read_callee(rn_decoder *d, const rn_ptx_operand *target, rn_call *call) {
  const rn_cpu_program *program = d->loader->program;
  if (target->kind != RN_OPERAND_SYMBOL) {
    rn_add_reference(d, program->entity_count);
    return rn_read(d, target, target->type && !rn_is_wide(target->type) ? RN_B32 : RN_B64);
  }
  if (target->symbol->kind != RN_SYMBOL_FUNCTION) {
    rn_invalid(d, target, "`%s` is not a function", target->symbol->name);
    return 0;
  }
  const rn_entity *entity = rn_entity_of(d->loader, target->symbol);
  const rn_signature *declared = &entity->function->signature, *given = &call->arguments;
  if (!rn_takes_arguments(declared, given) ||
      (given->results && given->results != declared->results)) {
    rn_invalid(d, target, "`%s` takes %u arguments and gives %u results", target->symbol->name,
               declared->count - declared->results, declared->results);
    return 0;
  }
  call->callee = entity->function;
  rn_add_reference(d, (uint32_t)(entity - program->entities));
  return 0;
}

/* 0 if any size will do. */
static uint32_t size_of_parameter(const rn_signature *declared, uint32_t index) {
  if (!declared || declared->results + index + declared->variadic == declared->count) return 0;
  return declared->slots[declared->results + index].size;
}

static bool decode_call(rn_decoder *d) {
  rn_take(d, "uni");
  uint32_t index = 0;
  const rn_ptx_operand *results = take_list(d, &index), *target = rn_operand(d, index++);
  const rn_ptx_operand *arguments = take_list(d, &index);
  if (target->kind != RN_OPERAND_SYMBOL)
    rn_operand(d, index); /* the prototype or list of targets */
  uint32_t count = results->index + arguments->index;
  rn_call *call = rn_alloc_in_program(d, sizeof *call + count * sizeof(rn_frame_slot));
  if (!call) return true;
  rn_frame_slot *slots = (rn_frame_slot *)(call + 1);
  call->arguments = (rn_signature){results->index, count, slots, false};
  rn_value pointer = read_callee(d, target, call);
  const rn_signature *declared = call->callee ? &call->callee->signature : NULL;
  for (uint32_t i = 0; i < results->index; i++)
    slots[i] = pass(d, &results->items[i], true, declared ? declared->slots[i].size : 0);
  for (uint32_t i = 0; i < arguments->index; i++)
    slots[results->index + i] =
        pass(d, &arguments->items[i], false, size_of_parameter(declared, i));
  rn_emit(d, (rn_op){.run = rn_op_call,
                     RN_VALUES(pointer),
                     .detail = call,
                     .flags = RN_OP_SUSPENDS | (call->callee ? 0 : RN_OP_HOLDS)});
  for (uint32_t i = 0; i < results->index; i++)
    if (is_in_registers(&results->items[i])) exchange(d, &results->items[i], slots[i].offset, true);
  return true;
}

/* The sources are the stack's top and a size, and the results are the new top and the address. The
 * frame keeps the highest top of any of its threads. */
static bool allocate(rn_step *step) {
  rn_frame *frame = step->block->frame;
  uint64_t address = rn_align_up(RN_MAX(step->in[0], RN_LOCAL_START), step->op->mode);
  uint64_t top = address + RN_MIN(step->in[1], UINT32_MAX);
  if (!rn_reserve_local(step->block, step->op, top)) return false;
  frame->local_top = RN_MAX(frame->local_top, (uint32_t)top);
  step->out[0] = top;
  step->out[1] = address;
  return true;
}
RN_STEPWISE(op_alloca, allocate)

static bool decode_stack(rn_decoder *d) {
  rn_type type = rn_take_type(d);
  rn_value top = rn_read(d, &d->stack_top, RN_B32);
  if (type != RN_U32 && type != RN_U64) return false;
  if (rn_is(d, "stacksave")) {
    rn_out(d, 0, type, top);
  } else if (rn_is(d, "stackrestore")) {
    rn_write(d, &d->stack_top, RN_B32, rn_in(d, 0, type));
  } else {
    uint64_t alignment = rn_operand_count(d) > 2 ? rn_operand(d, 2)->value : 8;
    if (!alignment || alignment & (alignment - 1) || alignment > 1 << 23)
      rn_invalid(d, rn_operand(d, 2), "the alignment must be a power of two, up to 2^23");
    rn_value size = rn_in(d, 1, type), raised = rn_fresh(d, RN_B32), address = rn_fresh(d, type);
    rn_emit(d, (rn_op){.run = op_alloca,
                       RN_VALUES(raised, address, top, size),
                       .results = 2,
                       .mode = (uint32_t)RN_MAX(alignment, 16)});
    rn_write(d, &d->stack_top, RN_B32, raised);
    rn_out(d, 0, type, address);
  }
  return true;
}

static const rn_instruction instructions[] = {
    {"call", decode_call, "direct, indirect and recursive"},
    {"ret", decode_ret, ""},
    {"alloca", decode_stack, ""},
    {"stacksave", decode_stack, ""},
    {"stackrestore", decode_stack, ""},
};
RN_FAMILY(rn_call_family, "Calls", instructions);
