#include "cpu/execute/replay.h"

#include "base/alloc.h"
#include "cpu/execute/barriers.h"
#include "cpu/execute/collective.h"
#include "cpu/execute/registers.h"

#define LEAST_BLOCKS_PER_WORKER 8
#define MAX_OPS_SEEN 2048
#define RECORDED_REGISTERS 256
#define MAX_BYTES_PER_WARP (8 * RN_KIB) /* of recorded values, which should stay in the cache */

/* Where a replay has a register's value. */
typedef enum origin {
  SAME_IN_EVERY_BLOCK, /* in the register, which no op has written since the block started */
  SKIPPED,             /* only in the recording, since the op that computed it is left out */
  BY_BLOCK,            /* in the register, where it depends on the block's index or on memory */
} origin;

typedef struct saved_value {
  rn_value from;
  uint32_t varying;
  const char *data;
} saved_value;

/* What a replay skips, and so must put back when it stops. */
typedef struct resumption {
  rn_mask members;
  bool exited;
  rn_group *groups; /* with the running one */
  saved_value *values;
  uint32_t group_count, value_count;
} resumption;

typedef struct running_group {
  rn_mask threads;
  bool converged, whole_warps, exited;
} running_group;

/* A step runs an op, checks a branch, or puts back a value that only some threads will overwrite.
 */
typedef struct step {
  const running_group *group; /* or NULL if it is the last step's */
  enum { RUN, CHECK, RESTORE } action;
  rn_op op;
  bool holds;                  /* the predicate that a CHECK expects */
  const resumption *otherwise; /* and what it does if that differs */
  saved_value value;
} step;

struct rn_recording {
  rn_arena arena;
  step *steps;
  size_t count, capacity;
  const resumption *end;

  /* The rest serves only while recording. */
  struct {
    origin origin;
    const char *saved; /* a copy of a SKIPPED value, once one has been made */
  } * registers;
  const running_group *group;
  uint32_t ops_seen, registers_used;
  size_t bytes;
  bool failed; /* for lack of memory */
};

uint32_t rn_replay_registers(const rn_run *run) {
  if (run->block_count < (uint64_t)LEAST_BLOCKS_PER_WORKER * run->workers ||
      run->nest->observers.count)
    return 0;
  /* In a kernel that never branches, hoisting has left nothing to skip. */
  const rn_ir_function *kernel = run->kernel->function;
  for (uint32_t i = 0; i < kernel->op_count; i++)
    if (kernel->ops[i].flags & RN_OP_JUMPS) return RECORDED_REGISTERS;
  return 0;
}

void rn_recording_free(rn_recording *recording) {
  if (!recording) return;
  rn_arena_free(&recording->arena);
  rn_free(recording->steps);
  rn_free(recording->registers);
  rn_free(recording);
}

void rn_begin_recording(rn_block *block) {
  rn_recording *r = rn_alloc(sizeof *r);
  if (r) r->registers = rn_alloc_array(block->root->function->register_count, sizeof *r->registers);
  if (r && r->registers)
    block->recording = r;
  else
    rn_recording_free(r);
}

/* ---- Recording ---- */

static void *keep(rn_recording *r, const void *data, size_t size) {
  char *room = rn_arena_alloc(&r->arena, size + RN_CACHE_LINE);
  r->failed |= !room;
  r->bytes += size;
  return room ? memcpy(room + (-(uintptr_t)room & (RN_CACHE_LINE - 1)), data, size) : NULL;
}

static size_t value_bytes(const rn_block *block, const rn_register *r, uint32_t varying) {
  return rn_warp_bytes(r) * (varying ? block->run->warp_count : 1);
}

static saved_value save(rn_block *block, rn_value value) {
  const rn_register *from = &block->registers[value];
  const char **saved = &block->recording->registers[value].saved;
  if (!*saved) *saved = keep(block->recording, from->data, value_bytes(block, from, from->varying));
  return (saved_value){value, from->varying, *saved};
}

/* The running group, if there is one, is at `op`. */
static const resumption *save_state(rn_block *block, const rn_op *op) {
  rn_recording *r = block->recording;
  const uint32_t registers = block->root->function->register_count;
  resumption state = {block->root->members, block->exited, .group_count = block->group_count};
  if (op) block->groups[state.group_count++] = (rn_group){block->active, RN_READY, block->root, op};
  state.groups = keep(r, block->groups, state.group_count * sizeof(rn_group));
  state.values = rn_arena_alloc(&r->arena, registers * sizeof(saved_value));
  r->failed |= !state.values;
  r->bytes += registers * sizeof(saved_value);
  for (rn_value value = 0; op && state.values && value < registers; value++)
    if (r->registers[value].origin == SKIPPED)
      state.values[state.value_count++] = save(block, value);
  return keep(r, &state, sizeof state);
}

static void add_step(rn_block *block, step s) {
  rn_recording *r = block->recording;
  const running_group *last = r->group,
                      now = {block->active, block->converged, block->whole_warps, block->exited};
  if (!last || memcmp(&last->threads, &now.threads, sizeof now.threads) != 0 ||
      last->converged != now.converged || last->whole_warps != now.whole_warps ||
      last->exited != now.exited)
    s.group = r->group = keep(r, &now, sizeof now);
  if (RN_RESERVE(r->steps, r->capacity, r->count + 1))
    r->steps[r->count++] = s;
  else
    r->failed = true;
}

/* Each use of a skipped value gets a register of its own, which remembers its own pattern. */
static rn_value source_for_replay(rn_block *block, rn_value value) {
  rn_recording *r = block->recording;
  if (r->registers[value].origin != SKIPPED) return value;
  rn_value spare = block->root->function->register_count + r->registers_used++;
  saved_value saved = save(block, value);
  block->registers[spare] = (rn_register){.data = (char *)saved.data,
                                          .varying = saved.varying,
                                          .wide = block->registers[value].wide,
                                          .recorded = true};
  return spare;
}

static bool keeps_other_lanes(const rn_block *block, rn_value result) {
  return !block->converged && !block->registers[result].temporary;
}

static bool depends_on_block(const rn_block *block, const rn_op *op) {
  for (unsigned i = 0; i < op->count; i++)
    if (block->recording->registers[op->values[i]].origin == BY_BLOCK &&
        (i >= op->results || keeps_other_lanes(block, op->values[i])))
      return true;
  return false;
}

static void note_results(rn_recording *r, const rn_op *op, origin from) {
  for (unsigned i = 0; i < op->results; i++) {
    r->registers[op->values[i]].origin = from;
    r->registers[op->values[i]].saved = NULL;
  }
}

static void record_work(rn_block *block, const rn_op *op) {
  rn_recording *r = block->recording;
  if (op->flags & RN_OP_INVARIANT && !depends_on_block(block, op)) {
    note_results(r, op, SKIPPED);
    return;
  }
  step s = {.action = RUN, .op = *op};
  s.op.values =
      keep(r, op->values, RN_MAX(op->count, op->results + RN_MAX_SOURCES) * sizeof(rn_value));
  for (unsigned i = 0; s.op.values && i < op->count; i++) {
    rn_value value = op->values[i];
    if (i >= op->results)
      s.op.values[i] = source_for_replay(block, value);
    else if (r->registers[value].origin == SKIPPED && keeps_other_lanes(block, value))
      add_step(block, (step){.action = RESTORE, .value = save(block, value)});
  }
  add_step(block, s);
  note_results(r, op, BY_BLOCK);
}

/* These two return false if the recording must end before `op`. */
static bool record_branch(rn_block *block, const rn_op *op) {
  if (!depends_on_block(block, op)) return true;
  rn_sides sides =
      block->vectors->split(&block->registers[op->values[0]], &block->active, block->truth);
  if (sides.holding && sides.failing) return false;
  add_step(block, (step){.action = CHECK,
                         .op = *op,
                         .holds = sides.holding,
                         .otherwise = save_state(block, op)});
  return true;
}

static bool record_op(rn_block *block, const rn_op *op) {
  if (op->flags & RN_OP_JUMPS) return record_branch(block, op);
  if (op->flags & RN_OP_EXITS) return true;
  if (op->run == rn_op_barrier) return rn_barrier_is_idle(block, op);
  /* A collective does not wait if there is no other group. */
  bool may_wait = op->flags & RN_OP_SUSPENDS && (block->group_count || op->run != rn_op_collective);
  if (may_wait || op->flags & RN_OP_ENDS) return false;
  record_work(block, op);
  return true;
}

static bool has_room(const rn_block *block, const rn_op *op) {
  const rn_recording *r = block->recording;
  return !r->failed && r->ops_seen < MAX_OPS_SEEN &&
         r->registers_used + op->count <= RECORDED_REGISTERS &&
         r->bytes < MAX_BYTES_PER_WARP * RN_MAX(block->run->warp_count, 4);
}

void rn_record(rn_block *block, const rn_op *op) {
  rn_recording *r = block->recording;
  /* Threads that poll must be free to yield. */
  if (op && has_room(block, op) && !block->polled && !block->failed_waits && record_op(block, op)) {
    r->ops_seen++;
    return;
  }
  r->end = save_state(block, op);
  block->recording = NULL;
  if (!r->failed && r->ops_seen > r->count + r->count / 8 + 2 * r->end->value_count)
    block->replay = r;
  else
    rn_recording_free(r);
}

/* ---- Replaying ---- */

static void restore(rn_block *block, const saved_value *value) {
  rn_register *to = &block->registers[value->from];
  memcpy(rn_overwrite(to, value->varying, to->wide ? 8 : 4), value->data,
         value_bytes(block, to, value->varying));
}

static void resume(rn_block *block, const resumption *state) {
  block->root->members = state->members;
  block->progressed = block->exited = state->exited;
  block->group_count = state->group_count;
  memcpy(block->groups, state->groups, state->group_count * sizeof(rn_group));
  for (uint32_t i = 0; i < state->value_count; i++)
    restore(block, &state->values[i]);
}

static bool goes_as_recorded(rn_block *block, const step *s) {
  rn_sides sides =
      block->vectors->split(&block->registers[s->op.values[0]], &block->active, block->truth);
  return !(s->holds ? sides.failing : sides.holding);
}

void rn_replay_block(rn_block *block) {
  const rn_recording *r = block->replay;
  block->frame = block->root;
  block->registers = block->root->registers;
  block->group_count = 0;
  for (const step *s = r->steps, *end = r->count ? s + r->count : s; s != end; s++) {
    if (s->group) {
      block->active = s->group->threads;
      block->converged = s->group->converged;
      block->whole_warps = s->group->whole_warps;
      block->exited = s->group->exited;
    }
    if (s->op.lanes) {
      rn_compute(block, &s->op, s->op.lanes);
    } else if (s->action == RUN) {
      if (!s->op.run(block, &s->op)) return;
    } else if (s->action == RESTORE) {
      restore(block, &s->value);
    } else if (!goes_as_recorded(block, s)) {
      resume(block, s->otherwise);
      return;
    }
  }
  resume(block, r->end);
}
