/* Atomic updates and reductions, which are atomic across the host's threads too. */
#include <math.h>

#include "cpu/instructions/half.h"
#include "cpu/instructions/memory.h"

enum { ADD, AND, OR, XOR, EXCHANGE, SWAP_IF_EQUAL, INCREMENT, DECREMENT, MINIMUM, MAXIMUM };

static float flushed(float x) {
  return fpclassify(x) == FP_SUBNORMAL ? copysignf(0, x) : x;
}

/* A GPU adds in global memory without subnormal numbers, and in shared memory with them. */
static uint32_t add_f32(uint32_t a, uint32_t b, bool flush) {
  float x, y;
  memcpy(&x, &a, sizeof x);
  memcpy(&y, &b, sizeof y);
  float sum = flush ? flushed(flushed(x) + flushed(y)) : x + y;
  memcpy(&a, &sum, sizeof a);
  return isnan(sum) ? INT32_MAX : a;
}

static uint64_t add_f64(uint64_t a, uint64_t b) {
  double x, y;
  memcpy(&x, &a, sizeof x);
  memcpy(&y, &b, sizeof y);
  x += y;
  memcpy(&a, &x, sizeof a);
  return a;
}

static uint64_t add_halves(uint16_t (*add_one)(uint16_t, uint16_t), uint64_t a, uint64_t b) {
  return add_one((uint16_t)a, (uint16_t)b) |
         (uint64_t)add_one((uint16_t)(a >> 16), (uint16_t)(b >> 16)) << 16;
}

static uint64_t add(const rn_step *step, rn_type type, uint64_t a, uint64_t b) {
  switch (type) {
  case RN_F32: {
    bool shared = rn_mode_of(step->op).space == RN_SPACE_SHARED ||
                  rn_in_window(step->in[0], RN_SHARED_WINDOW);
    return add_f32((uint32_t)a, (uint32_t)b, !shared);
  }
  case RN_F64: return add_f64(a, b);
  case RN_F16:
  case RN_F16X2: return add_halves(rn_add_f16, a, b);
  case RN_BF16:
  case RN_BF16X2: return add_halves(rn_add_bf16, a, b);
  default: return a + b;
  }
}

static bool is_less(rn_type type, uint64_t a, uint64_t b) {
  return type == RN_S32   ? (int32_t)a < (int32_t)b
         : type == RN_S64 ? (int64_t)a < (int64_t)b
                          : a < b;
}

static uint64_t updated(const rn_step *step, rn_memory_mode mode, uint64_t old) {
  uint64_t b = step->in[1];
  switch (mode.action) {
  case ADD: return add(step, mode.type, old, b);
  case AND: return old & b;
  case OR: return old | b;
  case XOR: return old ^ b;
  case EXCHANGE: return b;
  case SWAP_IF_EQUAL: return old == (mode.type == RN_B16 ? (uint16_t)b : b) ? step->in[2] : old;
  case INCREMENT: return old >= b ? 0 : old + 1;
  case DECREMENT: return old == 0 || old > b ? b : old - 1;
  case MINIMUM: return is_less(mode.type, b, old) ? b : old;
  default: return is_less(mode.type, old, b) ? b : old;
  }
}

/* An update that changes nothing is a thread looking for another's write. */
#define UPDATE(name, word)                                                                         \
  static void name(rn_step *step, rn_memory_mode mode, word *place) {                              \
    word old = __atomic_load_n(place, __ATOMIC_SEQ_CST), next;                                     \
    do {                                                                                           \
      next = (word)updated(step, mode, old);                                                       \
    } while (next != old && !__atomic_compare_exchange_n(place, &old, next, true,                  \
                                                         __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));     \
    if (next == old && step->op->results) rn_note_poll(step->block);                               \
    step->out[0] = old;                                                                            \
  }
UPDATE(update_16, uint16_t)
UPDATE(update_32, uint32_t)
UPDATE(update_64, uint64_t)

static bool update_one(rn_step *step) {
  rn_block *block = step->block;
  rn_memory_mode mode = rn_mode_of(step->op);
  bool reads = mode.action != EXCHANGE || step->op->results;
  rn_access access =
      rn_access_of(step->op, (reads ? RN_READS : 0) | RN_WRITES | RN_STRONG, step->in[0]);
  void *place = rn_reach(block, step->op, step->thread, access);
  if (!place) return false;
  if (access.size == 4)
    update_32(step, mode, place);
  else if (access.size == 8)
    update_64(step, mode, place);
  else
    update_16(step, mode, place);
  if (!block->races) return true;
  if (step->op->results) rn_races_acquire(block->races, step->thread);
  rn_races_release(block->races, step->thread);
  return true;
}

static void count_in_shared(uintptr_t bias, const uint32_t *addresses, const uint32_t *amounts,
                            uint32_t lanes) {
  if (lanes != RN_ALL_LANES) {
    RN_EACH_BIT (lane, lanes)
      *(uint32_t *)(bias + addresses[lane]) += amounts[lane];
    return;
  }
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < RN_LANES; lane++)
    *(uint32_t *)(bias + addresses[lane]) += amounts[lane];
}

/* Neighbours that count in the same place share one update of the host's. */
static void count_anywhere(uintptr_t bias, const rn_register *addresses, unsigned warp,
                           const uint32_t *amounts, uint32_t lanes) {
  uint64_t place = rn_get(addresses, warp * RN_LANES + rn_lowest_bit(lanes));
  uint32_t sum = 0;
  RN_EACH_BIT (lane, lanes) {
    uint64_t address = rn_get(addresses, warp * RN_LANES + lane);
    if (address != place) {
      __atomic_fetch_add((uint32_t *)(bias + place), sum, __ATOMIC_SEQ_CST);
      place = address;
      sum = 0;
    }
    sum += amounts[lane];
  }
  __atomic_fetch_add((uint32_t *)(bias + place), sum, __ATOMIC_SEQ_CST);
}

/* Counting, whose result nothing reads, is the commonest use by far. */
static bool count_together(rn_block *block, const rn_op *op) {
  rn_memory_mode mode = rn_mode_of(op);
  rn_transfer transfer;
  const rn_access access = rn_access_of(op, RN_READS | RN_WRITES, 0);
  if (op->results || mode.action != ADD || (mode.type != RN_U32 && mode.type != RN_S32) ||
      !rn_reach_together(block, op, &access, &transfer) || transfer.thread_stride)
    return false;
  const rn_register addresses = *transfer.addresses, amounts = block->registers[op->values[1]];
  const uintptr_t bias = transfer.bias;
  RN_EACH_BIT (warp, block->active.warps) {
    const uint32_t *amount = rn_warp_data(&amounts, warp, 4), lanes = block->active.lanes[warp];
    if (mode.space == RN_SPACE_SHARED && !addresses.wide) {
      count_in_shared(bias, rn_warp_data(&addresses, warp, 4), amount, lanes);
    } else {
      count_anywhere(bias, &addresses, warp, amount, lanes);
    }
  }
  return true;
}

static const rn_op *op_atomic(rn_block *block, const rn_op *op) {
  block->communicated |= op->results;
  return count_together(block, op) ? op + 1 : rn_run_steps(block, op, update_one);
}

static bool takes(int action, rn_type type) {
  switch (type) {
  case RN_B32:
  case RN_U32:
  case RN_S32:
  case RN_B64:
  case RN_U64:
  case RN_S64: return action >= 0;
  case RN_F16:
  case RN_F16X2:
  case RN_BF16:
  case RN_BF16X2:
  case RN_F32:
  case RN_F64: return action == ADD;
  default: return type == RN_B16 && action == SWAP_IF_EQUAL;
  }
}

static bool decode_atomic(rn_decoder *d) {
  uint32_t first = rn_is(d, "atom");
  int action = rn_take_choice(d, "add and or xor exch cas inc dec min max");
  rn_type type = rn_take_type(d);
  rn_space space = rn_take_space(d);
  if (!takes(action, type)) return false;
  if (space != RN_SPACE_GENERIC && space != RN_SPACE_GLOBAL && space != RN_SPACE_SHARED)
    rn_invalid(d, NULL, "only global and shared memory can be updated atomically");
  rn_take(d, "noftz");
  rn_take_ordering(d);
  rn_take_cache_hints(d, first + (action == SWAP_IF_EQUAL ? 3 : 2));
  rn_address address = rn_read_address(d, rn_operand(d, first), space);
  rn_value old = rn_fresh(d, type), b = rn_in(d, first + 1, type);
  rn_value c = action == SWAP_IF_EQUAL ? rn_in(d, first + 2, type) : 0;
  rn_emit(d, (rn_op){.run = op_atomic,
                     RN_VALUES(old, address.base, b, c),
                     .results = 1,
                     .offset = address.offset,
                     .flags = RN_OP_OPTIONAL_RESULT,
                     .mode = rn_pack_mode(
                         (rn_memory_mode){(uint8_t)space, (uint8_t)type, 1, (uint8_t)action})});
  if (first) rn_out(d, 0, type, old);
  return true;
}

static const rn_instruction instructions[] = {
    {"atom", decode_atomic, "every operation, on up to 64 bits"},
    {"red", decode_atomic, "every operation, on up to 64 bits"},
};
RN_FAMILY(rn_atomic_family, "Atomics", instructions);
