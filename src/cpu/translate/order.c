#include "cpu/translate/order.h"

#include "base/alloc.h"

#define NONE UINT32_MAX

typedef enum progress { UNSEEN, ON_PATH, EXPLORED, PLACED } progress;

/* A basic block. */
typedef struct node {
  uint32_t start, end; /* ops */
  uint32_t next[2];    /* by falling through, and by a jump */
  bool loops[2];
  uint32_t edges_explored, unplaced_predecessors;
  progress progress;
} node;

typedef struct flow {
  node *nodes;
  uint32_t count;
  uint32_t *labels; /* to nodes */
  uint32_t *stack;
  uint32_t *order;
  uint32_t placed;
} flow;

static void free_flow(flow *f) {
  void *parts[] = {f->nodes, f->labels, f->stack, f->order};
  for (size_t i = 0; i < RN_COUNT(parts); i++)
    rn_free(parts[i]);
}

static bool starts_node(const rn_op *ops, size_t index) {
  return index == 0 || ops[index].flags & RN_OP_LABEL ||
         ops[index - 1].flags & (RN_OP_JUMPS | RN_OP_ENDS);
}

static void find_nodes(const rn_draft *draft, flow *f) {
  for (uint32_t i = 0; i < draft->op_count; i++) {
    if (starts_node(draft->ops, i)) f->nodes[f->count++].start = i;
    if (draft->ops[i].flags & RN_OP_LABEL) f->labels[draft->ops[i].offset] = f->count - 1;
    f->nodes[f->count - 1].end = i + 1;
  }
  for (uint32_t i = 0; i < f->count; i++) {
    const rn_op *last = &draft->ops[f->nodes[i].end - 1];
    f->nodes[i].next[0] = last->flags & RN_OP_ENDS ? NONE : i + 1;
    f->nodes[i].next[1] = last->flags & RN_OP_JUMPS ? f->labels[last->offset] : NONE;
  }
}

/* A depth-first search, in which an edge to a node on the current path closes a loop. */
static void find_loops(flow *f) {
  f->nodes[0].progress = ON_PATH;
  for (uint32_t depth = 1; depth;) {
    node *from = &f->nodes[f->stack[depth - 1]];
    if (from->edges_explored == 2) {
      from->progress = EXPLORED;
      depth--;
      continue;
    }
    uint32_t edge = from->edges_explored++;
    if (from->next[edge] == NONE) continue;
    node *to = &f->nodes[from->next[edge]];
    from->loops[edge] = to->progress == ON_PATH;
    to->unplaced_predecessors += !from->loops[edge];
    if (to->progress != UNSEEN) continue;
    to->progress = ON_PATH;
    f->stack[depth++] = from->next[edge];
  }
}

/* Places `first`, and then whichever earlier nodes were waiting for it. */
static void place(flow *f, uint32_t first) {
  f->stack[0] = first;
  for (uint32_t depth = 1; depth;) {
    node *from = &f->nodes[f->order[f->placed++] = f->stack[--depth]];
    from->progress = PLACED;
    for (unsigned edge = 2; edge--;) {
      uint32_t to = from->next[edge];
      if (to == NONE || from->loops[edge]) continue;
      if (--f->nodes[to].unplaced_predecessors == 0 && to < first) f->stack[depth++] = to;
    }
  }
}

static bool rewrite(rn_draft *draft, const flow *f, rn_op_fn *jump) {
  static rn_value no_values[RN_MAX_SOURCES];
  size_t capacity = draft->op_count + 2 * (size_t)f->count;
  rn_op *ops = rn_alloc_array(capacity, sizeof *ops), *next = ops;
  if (!ops) return false;
  for (uint32_t i = 0; i < f->placed; i++) {
    uint32_t index = f->order[i];
    const node *n = &f->nodes[index];
    if (index && f->order[i - 1] != index - 1)
      *next++ = (rn_op){.flags = RN_OP_LABEL, .offset = (int64_t)(draft->label_count + index)};
    memcpy(next, draft->ops + n->start, (n->end - n->start) * sizeof *next);
    next += n->end - n->start;
    if (n->next[0] != NONE && (i + 1 == f->placed || f->order[i + 1] != n->next[0]))
      *next++ = (rn_op){.run = jump,
                        .values = no_values,
                        .site = draft->ops[n->end - 1].site,
                        .offset = (int64_t)(draft->label_count + n->next[0]),
                        .flags = RN_OP_JUMPS | RN_OP_ENDS};
  }
  rn_free(draft->ops);
  draft->ops = ops;
  draft->op_count = (size_t)(next - ops);
  draft->op_capacity = capacity;
  draft->label_count += f->count;
  return true;
}

bool rn_order(rn_draft *draft, rn_op_fn *jump) {
  size_t count = 0;
  for (size_t i = 0; i < draft->op_count; i++)
    count += starts_node(draft->ops, i);
  RN_AT_EXIT(free_flow)
  flow f = {.nodes = rn_alloc_array(count, sizeof *f.nodes),
            .labels = rn_alloc_array(draft->label_count, sizeof *f.labels),
            .stack = rn_alloc_array(count, sizeof *f.stack),
            .order = rn_alloc_array(count, sizeof *f.order)};
  if (!f.nodes || !f.labels || !f.stack || !f.order) return false;
  find_nodes(draft, &f);
  find_loops(&f);
  bool moved = false;
  for (uint32_t i = 0; i < f.count; i++) {
    if (f.nodes[i].progress != EXPLORED) continue;
    if (f.nodes[i].unplaced_predecessors)
      moved = true;
    else
      place(&f, i);
  }
  return !moved || rewrite(draft, &f, jump);
}
