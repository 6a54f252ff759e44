/* Barrier objects in shared memory. */
#include "cpu/execute/fault.h"
#include "cpu/execute/observer.h"
#include "cpu/instructions/memory.h"

#define MAX_COUNT ((1U << 20) - 1)
/* After this many failed waits, with nothing else happening in the block, it is a deadlock. */
#define MAX_FAILED_WAITS (1U << 20)

/* The 8 bytes of the object. A thread's token of arrival is a copy from before it arrived. */
typedef struct mbarrier {
  uint64_t pending : 20, expected : 20, valid : 1, unused : 22, phase : 1;
} mbarrier;

/* The last two hand a thread's copies to the mbarrier, and KEEP does not count as an arrival. */
enum { INIT, INVALIDATE, ARRIVE, ARRIVE_AND_DROP, TEST, TEST_PARITY, ARRIVE_WITH_COPIES, KEEP };

RN_RARE1(pending_count, u32, u64, a &MAX_COUNT)

static bool refuse(const rn_step *step, const char *cause) {
  rn_fault(
      step->block,
      (rn_fault_info){.status = REIN_ERROR_LAUNCH_FAILED, .op = step->op, .thread = step->thread},
      "%s", cause);
  return false;
}

static void report(const rn_step *step, rn_sync_kind kind, bool phase) {
  if (!step->block->observed) return;
  rn_mask thread = {0};
  rn_mask_add_thread(&thread, step->thread);
  uint32_t address = (uint32_t)(step->in[0] + (uint64_t)step->op->offset);
  rn_observe_sync(step->block, &(rn_sync_event){kind, step->op, &thread, NULL, step->op->ordering,
                                                address, phase});
}

static bool arrive(rn_step *step, mbarrier *object, bool drops) {
  uint32_t count = (uint32_t)step->in[1];
  if (count > object->pending) return refuse(step, "more arrivals at an mbarrier than it expects");
  report(step, RN_SYNC_MBARRIER_ARRIVE, object->phase);
  if (drops) object->expected = (object->expected - count) & MAX_COUNT;
  object->pending = (object->pending - count) & MAX_COUNT;
  if (!object->pending) {
    object->pending = object->expected;
    object->phase = !object->phase;
  }
  step->block->failed_waits = 0;

  return true;
}

static bool test(rn_step *step, const mbarrier *object, uint64_t phase) {
  rn_block *block = step->block;
  step->out[0] = object->phase != phase;
  if (step->out[0]) {
    report(step, RN_SYNC_MBARRIER_WAIT, phase);
    return true;
  }
  block->polled = true;
  if (step->thread != rn_mask_next(&block->active, 0) || ++block->failed_waits < MAX_FAILED_WAITS)
    return true;
  char cause[160];
  rn_format(cause, sizeof cause,
            "a barrier can never complete: an mbarrier lacks %u of its %u arrivals, and every "
            "thread is waiting",
            (unsigned)object->pending, (unsigned)object->expected);
  return refuse(step, cause);
}

static bool apply(rn_step *step) {
  unsigned action = rn_mode_of(step->op).action;
  unsigned kind = action == INIT || action == INVALIDATE ? RN_WRITES : RN_READS;
  mbarrier *object =
      rn_resolve(step->block, step->op, step->thread, rn_access_of(step->op, kind, step->in[0]));
  if (!object) return false;
  if (rn_mode_of(step->op).space != RN_SPACE_SHARED && !rn_in_window(step->in[0], RN_SHARED_WINDOW))
    return refuse(step, "an mbarrier must be in shared memory");
  memcpy(&step->out[0], object, sizeof *object);
  if (action == INIT) {
    if (step->in[1] > MAX_COUNT) return refuse(step, "an mbarrier's count must be below 2^20");
    *object = (mbarrier){step->in[1] & MAX_COUNT, step->in[1] & MAX_COUNT, .valid = 1};
    report(step, RN_SYNC_MBARRIER_INIT, 0);
    return true;
  }
  if (!object->valid) return refuse(step, "this mbarrier is not initialised");
  if (action >= ARRIVE_WITH_COPIES && step->block->observed)
    rn_observe_copy(step->block,
                    &(rn_copy_event){RN_COPY_ARRIVE, step->op, step->thread,
                                     (uint32_t)(step->in[0] + (uint64_t)step->op->offset),
                                     .phase = object->phase});
  switch (action) {
  case INVALIDATE: object->valid = 0; return true;
  case TEST: return test(step, object, step->in[1] >> 63);
  case TEST_PARITY: return test(step, object, step->in[1] & 1);
  case KEEP: return true;
  default: return arrive(step, object, action == ARRIVE_AND_DROP);
  }
}
RN_STEPWISE(op_mbarrier, apply)

static rn_memory_order default_order(unsigned action) {
  switch (action) {
  case INIT:
  case INVALIDATE: return RN_ORDER_WEAK;
  case TEST:
  case TEST_PARITY: return RN_ORDER_ACQUIRE;
  case KEEP: return RN_ORDER_RELAXED;
  default: return RN_ORDER_RELEASE;
  }
}

static rn_value emit(rn_decoder *d, unsigned action, uint32_t operand, rn_value argument,
                     rn_type type) {
  rn_space space = rn_take_space(d);
  rn_address address = rn_read_address(d, rn_operand(d, operand), space);
  rn_value result = rn_fresh(d, type);
  rn_ordering ordering = rn_take_ordering(d, default_order(action), RN_SCOPE_CTA);
  rn_emit(d, (rn_op){.run = op_mbarrier,
                     RN_VALUES(result, address.base, argument),
                     .results = 1,
                     .offset = address.offset,
                     .ordering = ordering,
                     .mode = rn_pack_mode(
                         (rn_memory_mode){(uint8_t)space, RN_B64, 1, (uint8_t)action})});
  return result;
}

static void decode_test(rn_decoder *d) {
  bool parity = rn_take(d, "parity");
  rn_value phase = rn_in(d, 2, parity ? RN_U32 : RN_B64);
  rn_out(d, 0, RN_PRED, emit(d, parity ? TEST_PARITY : TEST, 1, phase, RN_PRED));
}

static void decode_arrival(rn_decoder *d, unsigned action) {
  rn_take(d, "noComplete");
  rn_value count = rn_operand_count(d) > 2 ? rn_in(d, 2, RN_U32) : rn_literal(d, RN_U32, 1);
  rn_out(d, 0, RN_B64, emit(d, action, 1, count, RN_B64));
}

static bool decode_mbarrier(rn_decoder *d) {
  if (rn_take(d, "init")) {
    emit(d, INIT, 0, rn_in(d, 1, RN_U32), RN_B64);
  } else if (rn_take(d, "inval")) {
    emit(d, INVALIDATE, 0, 0, RN_B64);
  } else if (rn_take(d, "arrive")) {
    decode_arrival(d, ARRIVE);
  } else if (rn_take(d, "arrive_drop")) {
    decode_arrival(d, ARRIVE_AND_DROP);
  } else if (rn_take(d, "test_wait")) {
    decode_test(d);
  } else if (rn_take(d, "try_wait")) {
    if (rn_operand_count(d) > 3) rn_in(d, 3, RN_U32); /* a hint of the time to wait */
    decode_test(d);
  } else if (rn_take(d, "pending_count")) {
    rn_out(d, 0, RN_U32, RN_APPLY(d, &pending_count, 0, rn_in(d, 1, RN_B64)));
  } else {
    return false;
  }
  return rn_take(d, "b64");
}

/* The thread's copies are done already. Without .noinc, its arrival only undoes an increment. */
static bool decode_copy_arrival(rn_decoder *d) {
  if (!rn_take(d, "async") || !rn_take(d, "mbarrier") || !rn_take(d, "arrive")) return false;
  emit(d, rn_take(d, "noinc") ? ARRIVE_WITH_COPIES : KEEP, 0, rn_literal(d, RN_U32, 1), RN_B64);
  return rn_take(d, "b64");
}

static const rn_instruction instructions[] = {
    {"mbarrier", decode_mbarrier, "no transaction counts"},
    {"cp", decode_copy_arrival, ".async.mbarrier.arrive"},
};
RN_FAMILY(rn_mbarrier_family, "Barrier objects", instructions);
