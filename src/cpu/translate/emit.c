#include "cpu/translate/emit.h"

#include "base/alloc.h"
#include "base/text.h"
#include "cpu/translate/translation.h"

RN_FAST1(copy_32, u32, u32, a)
RN_FAST1(copy_64, u64, u64, a)
RN_FAST1(narrow, u32, u64, a)
RN_FAST1(widen_unsigned, u64, u32, a)
RN_FAST1(widen_signed, s64, s32, a)
RN_FAST3(select_32, u32, pred, u32, u32, a ? b : c)
RN_FAST3(select_64, u64, pred, u64, u64, a ? b : c)
RN_FAST2(offset_32, u32, u32, u32, a + b)
RN_FAST2(offset_64, u64, u64, u64, a + b)

void rn_invalid(rn_decoder *d, const rn_ptx_operand *operand, const char *format, ...) {
  if (d->attempt.invalid_at) return;
  d->attempt.invalid_at = operand && operand->at ? operand->at : d->instruction->at;
  va_list arguments;
  va_start(arguments, format);
  rn_vformat(d->invalid, sizeof d->invalid, format, arguments);
  va_end(arguments);
}

void rn_unsupported(rn_decoder *d, const char *feature) {
  if (!d->attempt.unsupported && !d->attempt.invalid_at) d->attempt.unsupported = feature;
}

static void run_out_of_memory(rn_decoder *d) {
  if (!d->failure) d->failure = rn_fail_memory();
}

void *rn_alloc_in_program(rn_decoder *d, size_t size) {
  void *memory = rn_arena_alloc(&d->loader->program->arena, size);
  if (!memory) run_out_of_memory(d);
  return memory;
}

void rn_add_reference(rn_decoder *d, uint32_t id) {
  rn_reference *reference = rn_alloc_in_program(d, sizeof *reference);
  if (!reference) return;
  *reference = (rn_reference){id, d->function->references};
  d->function->references = reference;
}

static bool is_wide(const rn_decoder *d, rn_value value) {
  return d->draft.values[value].wide;
}

static rn_value add_value(rn_decoder *d, rn_value_info info) {
  rn_draft *draft = &d->draft;
  if (d->failure) return 0;
  if (!RN_RESERVE(draft->values, draft->value_capacity, draft->value_count + 1)) {
    run_out_of_memory(d);
    return 0;
  }
  draft->values[draft->value_count] = info;
  return (rn_value)draft->value_count++;
}

rn_value rn_fresh(rn_decoder *d, rn_type type) {
  return add_value(d, (rn_value_info){.wide = rn_is_wide(type)});
}

rn_value rn_literal(rn_decoder *d, rn_type type, uint64_t bits) {
  rn_loader *loader = d->loader;
  bool wide = rn_is_wide(type);
  const rn_literal_lanes wanted = {.key = {wide ? bits : (uint32_t)bits, wide}};
  if (!wide && !wanted.key[0]) return 0;
  rn_literal_lanes *literal =
      rn_map_get(&loader->literals, (const char *)wanted.key, sizeof wanted.key);
  if (!literal) {
    literal = rn_arena_copy(&loader->scratch, &wanted, sizeof wanted);
    void **place =
        literal ? rn_map_place(&loader->literals, (const char *)literal->key, sizeof wanted.key)
                : NULL;
    if (!place) {
      run_out_of_memory(d);
      return 0;
    }
    *place = literal;
  }
  if (literal->user != d->function)
    literal->value = add_value(d, (rn_value_info){literal, wide, true});
  literal->user = d->function;
  return literal->value;
}

void rn_emit(rn_decoder *d, rn_op op) {
  rn_draft *draft = &d->draft;
  const rn_ptx_instruction *from = d->instruction;
  if (draft->op_count == RN_MAX_OPS && !d->failure)
    d->failure =
        RN_PTX_FAIL(&d->loader->module.source, from->at, REIN_ERROR_LIMIT_EXCEEDED,
                    "`%s` needs more than the limit of %u operations", d->symbol->name, RN_MAX_OPS);
  if (op.count > RN_MAX_OPERANDS) rn_unsupported(d, "so many operands");
  if (d->failure) return;
  rn_value *values = rn_arena_alloc(&d->loader->scratch,
                                    RN_MAX(op.count, op.results + RN_MAX_SOURCES) * sizeof *values);
  if (!values || !RN_RESERVE(draft->ops, draft->op_capacity, draft->op_count + 1)) {
    run_out_of_memory(d);
    return;
  }
  if (op.count) memcpy(values, op.values, op.count * sizeof *values);
  op.values = values;
  op.site = (rn_site){from->line, from->location, d->origins};
  draft->ops[draft->op_count++] = op;
}

void rn_emit_label(rn_decoder *d, size_t label) {
  rn_emit(d, (rn_op){.flags = RN_OP_LABEL, .offset = (int64_t)label});
}

static void emit_operation(rn_decoder *d, const rn_operation *operation, uint32_t mode,
                           rn_value result, const rn_value *sources) {
  rn_emit(d, (rn_op){.lanes = operation->loops[d->loader->program->vector_set],
                     RN_VALUES(result, sources[0], sources[1], sources[2], sources[3]),
                     .detail = operation,
                     .mode = mode,
                     .results = 1,
                     .flags = RN_OP_PURE | RN_OP_INVARIANT});
}

rn_value rn_apply(rn_decoder *d, const rn_operation *operation, uint32_t mode,
                  const rn_value sources[RN_MAX_SOURCES]) {
  /* A loop must never read a register at the wrong width. */
  for (unsigned i = 0; i < RN_MAX_SOURCES; i++)
    if (sources[i] && is_wide(d, sources[i]) != operation->wide[1 + i])
      rn_unsupported(d, "operands of these widths");
  rn_value result = add_value(d, (rn_value_info){.wide = operation->wide[0]});
  emit_operation(d, operation, mode, result, sources);
  return result;
}

rn_value rn_resize(rn_decoder *d, rn_value value, rn_type from, bool wide) {
  if (is_wide(d, value) == wide) return value;
  bool has_sign = rn_types[from].kind == RN_TYPE_SIGNED;
  return RN_APPLY(d, !wide ? &narrow : has_sign ? &widen_signed : &widen_unsigned, 0, value);
}

rn_value rn_copy(rn_decoder *d, rn_value value) {
  return RN_APPLY(d, is_wide(d, value) ? &copy_64 : &copy_32, 0, value);
}

bool rn_is_copy(const rn_op *op) {
  return op->detail == &copy_32 || op->detail == &copy_64;
}

rn_value rn_select(rn_decoder *d, rn_value condition, rn_value if_true, rn_value if_false) {
  bool wide = is_wide(d, if_true) || is_wide(d, if_false);
  return RN_APPLY(d, wide ? &select_64 : &select_32, 0, condition, if_true, if_false);
}

rn_value rn_add_offset(rn_decoder *d, rn_value value, uint64_t offset) {
  if (!offset) return value;
  rn_type type = is_wide(d, value) ? RN_B64 : RN_B32;
  const rn_literal_lanes *known = d->draft.values[value].literal;
  if (known) return rn_literal(d, type, known->key[0] + offset);
  return RN_APPLY(d, type == RN_B64 ? &offset_64 : &offset_32, 0, value,
                  rn_literal(d, type, offset));
}

static bool mentions(const rn_op *op, unsigned from, rn_value value) {
  for (unsigned i = from; i < op->count; i++)
    if (op->values[i] == value) return true;
  return false;
}

/* Has the op that computes `value` write `target` instead, unless that is still to be read. */
static bool redirect(rn_decoder *d, rn_value value, rn_value target) {
  rn_op *first = d->draft.ops + d->first_op, *end = d->draft.ops + d->draft.op_count;
  rn_op *producer = first;
  while (producer < end && !mentions(producer, 0, value))
    producer++;
  for (const rn_op *op = producer; op < end; op++)
    if ((op > producer || op->results > 1) && mentions(op, 0, target)) return false;
  for (rn_op *op = producer; op < end; op++)
    for (unsigned i = 0; i < op->count; i++)
      if (op->values[i] == value) op->values[i] = target;
  return true;
}

static bool has_effect(const rn_decoder *d) {
  for (size_t i = d->first_op; i < d->draft.op_count; i++)
    if (!(d->draft.ops[i].flags & RN_OP_PURE)) return true;
  return false;
}

static void branch_around(rn_decoder *d, const rn_ptx_operand *guard, size_t label) {
  rn_emit(d, (rn_op){.run = d->loader->instruction_set->jump,
                     RN_VALUES(rn_value_of(guard)),
                     .offset = (int64_t)label,
                     .mode = !guard->negated,
                     .flags = RN_OP_JUMPS});
  if (d->failure) return;
  rn_op *first = d->draft.ops + d->first_op, branch = d->draft.ops[d->draft.op_count - 1];
  memmove(first + 1, first, (d->draft.op_count - 1 - d->first_op) * sizeof *first);
  *first = branch;
  d->first_op++;
}

/* The value for write `index`, copied unless this instruction computed it for that write alone. */
static rn_value own_value(rn_decoder *d, unsigned index) {
  rn_value value = d->writes[index].value;
  bool shared = value < d->first_value || d->draft.values[value].literal;
  for (unsigned i = 0; i < index; i++)
    shared |= d->writes[i].value == value;
  return shared ? rn_copy(d, value) : value;
}

/* A guarded instruction that only computes runs for every thread, and selects between its results
 * and the old values. One with any other effect is branched around. */
void rn_finish_instruction(rn_decoder *d) {
  const rn_ptx_operand *guard = d->attempt.guard;
  const unsigned count = d->attempt.write_count;
  size_t skip = guard && has_effect(d) ? d->draft.label_count++ : 0;
  if (skip) branch_around(d, guard, skip);
  for (unsigned i = 0; i < count; i++) {
    rn_value value = d->writes[i].value, kept = d->writes[i].target;
    d->writes[i].value = !guard || skip   ? own_value(d, i)
                         : guard->negated ? rn_select(d, rn_value_of(guard), kept, value)
                                          : rn_select(d, rn_value_of(guard), value, kept);
  }
  for (unsigned i = 0; i < count && !d->failure; i++) {
    rn_value value = d->writes[i].value, target = d->writes[i].target;
    if (!redirect(d, value, target))
      emit_operation(d, is_wide(d, value) ? &copy_64 : &copy_32, 0, target,
                     (rn_value[RN_MAX_SOURCES]){value});
  }
  if (skip) rn_emit_label(d, skip);
}
