#include "cpu/translate/allocate.h"

#include "base/alloc.h"

#define NONE UINT32_MAX

typedef struct live_range {
  uint32_t first, last; /* ops; `first` counts from 1, and is 0 for an unused value */
  bool crosses_wait;    /* a thread may wait while it is live */
  bool crosses_branch;  /* it is live at a label or a branch */
  rn_value next_starting, next_ending;
  rn_value assigned;
} live_range;

/* What is known about one op. */
typedef struct position {
  uint32_t since_wait, since_branch; /* the first op after the last wait, and label or branch */
  uint32_t loop_start, loop_end;     /* of the outermost loop around it; else itself */
  rn_value starting, ending;         /* lists of the values whose ranges start and end here */
} position;

typedef struct allocator {
  rn_draft *draft;
  rn_arena *arena;
  live_range *ranges;
  position *positions;
  uint32_t *labels; /* to ops */
  rn_register *registers;
  rn_value *next_free;
  rn_value free[2][2]; /* lists, by temporary and wide */
  uint32_t register_count;
} allocator;

static void free_allocator(allocator *a) {
  void *parts[] = {a->ranges, a->positions, a->labels, a->registers, a->next_free};
  for (size_t i = 0; i < RN_COUNT(parts); i++)
    rn_free(parts[i]);
}

static void map_positions(allocator *a) {
  const rn_draft *draft = a->draft;
  uint32_t count = (uint32_t)draft->op_count, since_wait = 0, since_branch = 0;
  for (uint32_t i = 0; i < count; i++) {
    const rn_op *op = &draft->ops[i];
    if (op->flags & RN_OP_LABEL) a->labels[op->offset] = i;
    if (op->flags & RN_OP_LABEL || i == draft->entry) since_wait = since_branch = i;
    a->positions[i] = (position){since_wait, since_branch, i, i, 0, 0};
    if (op->flags & (RN_OP_JUMPS | RN_OP_ENDS)) since_wait = since_branch = i + 1;
    if (op->flags & RN_OP_SUSPENDS) since_wait = i + 1;
  }
  /* Going backwards, a loop stays open until the earliest target of any branch in it. */
  for (uint32_t i = count, start = NONE, end = 0; i--;) {
    const rn_op *op = &draft->ops[i];
    if (start > i) start = end = i;
    if (op->flags & RN_OP_JUMPS) start = RN_MIN(start, a->labels[op->offset]);
    a->positions[i].loop_end = end;
  }
  for (uint32_t i = 1; i < count; i++)
    if (a->positions[i].loop_end == a->positions[i - 1].loop_end)
      a->positions[i].loop_start = a->positions[i - 1].loop_start;
}

static void measure_ranges(allocator *a) {
  for (uint32_t at = 0; at < a->draft->op_count; at++) {
    const rn_op *op = &a->draft->ops[at];
    for (unsigned i = op->count; i--;) { /* sources first */
      live_range *l = &a->ranges[op->values[i]];
      if (!l->first) {
        l->first = at + 1;
        l->crosses_branch = i >= op->results;
      }
      l->last = at;
      l->crosses_branch |= l->first - 1 < a->positions[at].since_branch;
      l->crosses_wait |= l->crosses_branch || l->first - 1 < a->positions[at].since_wait ||
                         op->flags & RN_OP_HOLDS;
    }
  }
}

static char *lanes_of(allocator *a, rn_literal_lanes *literal) {
  bool wide = literal->key[1];
  if (literal->lanes) return literal->lanes;
  char *room = rn_arena_alloc(a->arena, RN_LANES * (wide ? 8 : 4) + RN_CACHE_LINE);
  if (!room) return NULL;
  literal->lanes = room + (-(uintptr_t)room & (RN_CACHE_LINE - 1));
  for (unsigned lane = 0; lane < RN_LANES; lane++) {
    if (wide)
      ((uint64_t *)literal->lanes)[lane] = literal->key[0];
    else
      ((uint32_t *)literal->lanes)[lane] = (uint32_t)literal->key[0];
  }
  return literal->lanes;
}

static bool assign_constants(allocator *a) {
  static const _Alignas(RN_CACHE_LINE) uint64_t zeros[RN_LANES];
  a->registers[a->register_count++] = (rn_register){.data = (char *)zeros};
  for (rn_value value = 1; value < a->draft->value_count; value++) {
    const rn_value_info *info = &a->draft->values[value];
    if (!info->literal || !a->ranges[value].first) continue;
    char *lanes = lanes_of(a, info->literal);
    if (!lanes) return false;
    a->ranges[value].assigned = a->register_count;
    a->registers[a->register_count++] = (rn_register){.data = lanes, .wide = info->wide};
  }
  return true;
}

static bool lasts_whole_launch(const allocator *a, rn_value value) {
  return a->draft->values[value].invariant && a->ranges[value].last >= a->draft->entry;
}

static void list_ranges(allocator *a) {
  for (rn_value value = 1; value < a->draft->value_count; value++) {
    live_range *l = &a->ranges[value];
    if (!l->first || l->assigned) continue;
    position *start = &a->positions[l->first - 1], *end = &a->positions[l->last];
    if (l->crosses_branch) {
      start = &a->positions[start->loop_start];
      end = &a->positions[end->loop_end];
    }
    l->next_starting = start->starting;
    start->starting = value;
    if (lasts_whole_launch(a, value)) continue;
    l->next_ending = end->ending;
    end->ending = value;
  }
}

static void acquire(allocator *a, rn_value value) {
  live_range *l = &a->ranges[value];
  const rn_register kind = {.wide = a->draft->values[value].wide,
                            .temporary = !l->crosses_wait,
                            .invariant = lasts_whole_launch(a, value)};
  rn_value *list = &a->free[kind.temporary][kind.wide];
  if (*list && !kind.invariant) {
    l->assigned = *list;
    *list = a->next_free[*list];
  } else {
    l->assigned = a->register_count++;
    a->registers[l->assigned] = kind;
  }
}

static void release(allocator *a, rn_value value) {
  rn_value assigned = a->ranges[value].assigned;
  rn_value *list = &a->free[a->registers[assigned].temporary][a->registers[assigned].wide];
  a->next_free[assigned] = *list;
  *list = assigned;
}

/* A loop over lanes may write its result over a source that it is the last to read. */
static void assign_registers(allocator *a) {
  for (uint32_t at = 0; at < a->draft->op_count; at++) {
    const position *here = &a->positions[at];
    const rn_op *op = &a->draft->ops[at];
    rn_value late = op->lanes && !a->ranges[op->values[0]].crosses_branch ? op->values[0] : 0;
    if (late && a->ranges[late].assigned) late = 0;
    for (rn_value v = here->starting; v; v = a->ranges[v].next_starting)
      if (v != late) acquire(a, v);
    for (rn_value v = here->ending; v; v = a->ranges[v].next_ending)
      if (v != late) release(a, v);
    if (late) acquire(a, late);
    if (late && a->ranges[late].last == at) release(a, late);
  }
}

static size_t stored_values(const rn_op *op) {
  return (size_t)RN_MAX(op->count, op->results + RN_MAX_SOURCES);
}

static bool finish_ops(allocator *a, rn_ir_function *function) {
  const rn_draft *draft = a->draft;
  size_t value_count = 0;
  uint32_t count = 0;
  for (const rn_op *op = draft->ops; op < draft->ops + draft->op_count; op++) {
    if (op->flags & RN_OP_LABEL) {
      a->labels[op->offset] = count;
    } else {
      count++;
      value_count += stored_values(op);
    }
  }
  rn_op *ops = rn_arena_alloc(a->arena, count * sizeof *ops), *next = ops;
  rn_value *values = rn_arena_alloc(a->arena, value_count * sizeof *values);
  if (!ops || !values) return false;
  for (const rn_op *op = draft->ops; op < draft->ops + draft->op_count; op++) {
    if (op->flags & RN_OP_LABEL) continue;
    *next = *op;
    next->values = values;
    if (op->flags & RN_OP_JUMPS) next->offset = a->labels[op->offset] - (next - ops);
    for (unsigned i = 0; i < op->count; i++)
      values[i] = a->ranges[op->values[i]].assigned;
    values += stored_values(next++);
  }
  function->ops = ops;
  function->op_count = count;
  function->entry = (uint32_t)draft->entry;
  return true;
}

bool rn_allocate(rn_draft *draft, rn_ir_function *function, rn_arena *arena) {
  RN_AT_EXIT(free_allocator)
  allocator a = {draft,
                 arena,
                 .ranges = rn_alloc_array(draft->value_count, sizeof *a.ranges),
                 .positions = rn_alloc_array(draft->op_count, sizeof *a.positions),
                 .labels = rn_alloc_array(draft->label_count, sizeof *a.labels),
                 .registers = rn_alloc_array(draft->value_count, sizeof *a.registers),
                 .next_free = rn_alloc_array(draft->value_count, sizeof *a.next_free)};
  if (!a.ranges || !a.positions || !a.labels || !a.registers || !a.next_free) return false;
  map_positions(&a);
  measure_ranges(&a);
  if (!assign_constants(&a)) return false;
  function->constant_count = a.register_count;
  list_ranges(&a);
  assign_registers(&a);
  for (uint32_t i = function->constant_count; i < a.register_count; i++)
    function->words += 1U + a.registers[i].wide;
  function->register_count = a.register_count;
  function->registers = rn_arena_copy(arena, a.registers, a.register_count * sizeof *a.registers);
  return function->registers && finish_ops(&a, function);
}
