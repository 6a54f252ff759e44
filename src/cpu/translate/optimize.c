#include "cpu/translate/optimize.h"

#include "base/alloc.h"
#include "cpu/translate/emit.h"

/* Each hoisted op may keep a register for the whole launch. */
#define MAX_HOISTED 1024

typedef struct tally {
  uint32_t writes, reads;
  rn_value same_as; /* the value that this is a copy of, plus one; or 0 */
} tally;

static void count(const rn_draft *draft, tally *tallies) {
  for (const rn_op *op = draft->ops; op < draft->ops + draft->op_count; op++)
    for (unsigned i = 0; i < op->count; i++)
      ++*(i < op->results ? &tallies[op->values[i]].writes : &tallies[op->values[i]].reads);
}

static void replace_sources(rn_op *op, tally *tallies) {
  for (unsigned i = op->results; i < op->count; i++) {
    tally *t = &tallies[op->values[i]];
    if (!t->same_as) continue;
    t->reads--;
    op->values[i] = t->same_as - 1;
    tallies[op->values[i]].reads++;
  }
}

static bool is_invariant(const rn_draft *draft, const rn_op *op, const tally *tallies) {
  if (!(op->flags & RN_OP_INVARIANT) || op->results != 1 || tallies[op->values[0]].writes != 1)
    return false;
  for (unsigned i = 1; i < op->count; i++)
    if (!draft->values[op->values[i]].invariant) return false;
  return true;
}

/* A value that is written once, from constants, parameters and the thread's index, is the same in
 * every block. A copy of such a value needs no register of its own. */
static void find_invariants(rn_draft *draft, tally *tallies, size_t limit) {
  for (rn_op *op = draft->ops; op < draft->ops + draft->op_count; op++) {
    replace_sources(op, tallies);
    if (!is_invariant(draft, op, tallies)) continue;
    if (rn_is_copy(op)) {
      tallies[op->values[0]].same_as = op->values[1] + 1;
    } else if (limit) {
      draft->values[op->values[0]].invariant = true;
      limit--;
    }
  }
}

static bool is_needed(const rn_op *op, const tally *tallies) {
  for (unsigned i = 0; i < op->results; i++)
    if (tallies[op->values[i]].reads) return true;
  return !(op->flags & RN_OP_PURE);
}

static void drop_unread_results(rn_op *op, const tally *tallies) {
  if (!(op->flags & (RN_OP_OPTIONAL_RESULT | RN_OP_OPTIONAL_TAIL))) return;
  const unsigned least = op->flags & RN_OP_OPTIONAL_TAIL ? 1 : 0;
  while (op->results > least && !tallies[op->values[op->results - 1]].reads) {
    memmove(op->values + 1, op->values, --op->results * sizeof *op->values);
    op->values++;
    op->count--;
  }
}

static void remove_unneeded(rn_draft *draft, tally *tallies) {
  rn_op *end = draft->ops + draft->op_count, *kept = end;
  for (rn_op *op = end; op-- > draft->ops;) {
    if (!is_needed(op, tallies)) {
      for (unsigned i = op->results; i < op->count; i++)
        tallies[op->values[i]].reads--;
      continue;
    }
    drop_unread_results(op, tallies);
    *--kept = *op;
  }
  draft->op_count = (size_t)(end - kept);
  memmove(draft->ops, kept, draft->op_count * sizeof *kept);
}

/* Moves the invariant ops to the front, in their order. The function's entry follows them. */
static bool hoist(rn_draft *draft) {
  rn_op *ops = rn_alloc_array(draft->op_count, sizeof *ops), *next = ops;
  if (!ops) return false;
  for (int hoisted = 1; hoisted >= 0; hoisted--) {
    draft->entry = (size_t)(next - ops);
    for (const rn_op *op = draft->ops; op < draft->ops + draft->op_count; op++)
      if ((op->results && draft->values[op->values[0]].invariant) == hoisted) *next++ = *op;
  }
  rn_free(draft->ops);
  draft->ops = ops;
  draft->op_capacity = draft->op_count;
  return true;
}

bool rn_optimize(rn_draft *draft, bool is_kernel) {
  tally *tallies = rn_alloc_array(draft->value_count, sizeof *tallies);
  if (!tallies) return false;
  count(draft, tallies);
  find_invariants(draft, tallies, is_kernel ? MAX_HOISTED : 0);
  remove_unneeded(draft, tallies);
  rn_free(tallies);
  return hoist(draft);
}
