/* Atomic updates and reductions, which are atomic across the host's threads too. */
#include <float.h>
#include <math.h>

#include "cpu/execute/groups.h"
#include "cpu/execute/observer.h"
#include "cpu/instructions/half.h"
#include "cpu/instructions/memory.h"

enum { ADD, AND, OR, XOR, EXCHANGE, SWAP_IF_EQUAL, INCREMENT, DECREMENT, MINIMUM, MAXIMUM };

/* An op's `detail` is one of these kinds of access. */
static const unsigned atom_kind = RN_WRITES | RN_ATOMIC;
static const unsigned red_kind = RN_WRITES | RN_ATOMIC | RN_REDUCTION;

static float flushed(float x) {
  return fabsf(x) < FLT_MIN ? copysignf(0, x) : x;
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

static uint64_t add_f64(uint64_t a, uint64_t b, bool keeps_nans) {
  f64 x = rn_as_f64(a), y = rn_as_f64(b);
  if (keeps_nans && isunordered(x, y)) return isnan(y) ? b : a;
  return rn_f64_bits(rn_f64_result(x + y, x, y, 0));
}

static uint64_t add_halves(uint16_t (*add_one)(uint16_t, uint16_t), uint64_t a, uint64_t b) {
  return add_one((uint16_t)a, (uint16_t)b) |
         (uint64_t)add_one((uint16_t)(a >> 16), (uint16_t)(b >> 16)) << 16;
}

/* What one thread does to the word at `place`. */
typedef struct update {
  unsigned action;
  rn_type type;
  bool in_shared; /* shared memory needs no atomics: one host thread runs the block */
  void *place;
  uint64_t b, c;
} update;

static uint64_t add_reals(const update *u, uint64_t old) {
  if (u->type == RN_F32) return add_f32((uint32_t)old, (uint32_t)u->b, !u->in_shared);
  if (u->type == RN_F64) return add_f64(old, u->b, !u->in_shared);
  return add_halves(u->type == RN_F16 || u->type == RN_F16X2 ? rn_add_f16 : rn_add_bf16, old, u->b);
}

static bool is_less(rn_type type, uint64_t a, uint64_t b) {
  return type == RN_S32   ? (int32_t)a < (int32_t)b
         : type == RN_S64 ? (int64_t)a < (int64_t)b
                          : a < b;
}

/* Whether a compare-and-swap finds the value that it compares with. */
RN_INLINE bool is_expected(const update *u, uint64_t old) {
  return old == (u->type == RN_B16 ? (uint16_t)u->b : u->b);
}

RN_INLINE uint64_t updated(const update *u, uint64_t old) {
  uint64_t b = u->b;
  switch (u->action) {
  case ADD: return rn_types[u->type].kind == RN_TYPE_FLOAT ? add_reals(u, old) : old + b;
  case AND: return old & b;
  case OR: return old | b;
  case XOR: return old ^ b;
  case EXCHANGE: return b;
  case SWAP_IF_EQUAL: return is_expected(u, old) ? u->c : old;
  case INCREMENT: return old >= b ? 0 : old + 1;
  case DECREMENT: return old == 0 || old > b ? b : old - 1;
  case MINIMUM: return is_less(u->type, b, old) ? b : old;
  default: return is_less(u->type, old, b) ? b : old;
  }
}

#define UPDATE(name, word)                                                                         \
  RN_INLINE uint64_t name(const update *u, bool *unchanged) {                                      \
    word *place = u->place, old = __atomic_load_n(place, __ATOMIC_SEQ_CST), next;                  \
    do {                                                                                           \
      next = (word)updated(u, old);                                                                \
      if (u->in_shared) *place = next;                                                             \
    } while (next != old && !u->in_shared &&                                                       \
             !__atomic_compare_exchange_n(place, &old, next, true, __ATOMIC_SEQ_CST,               \
                                          __ATOMIC_SEQ_CST));                                      \
    *unchanged |= next == old;                                                                     \
    return old;                                                                                    \
  }
UPDATE(update_16, uint16_t)
UPDATE(update_32, uint32_t)
UPDATE(update_64, uint64_t)

/* Returns the old value. */
RN_INLINE uint64_t apply(const update *u, bool *unchanged) {
  unsigned size = rn_types[u->type].bytes;
  return size == 4   ? update_32(u, unchanged)
         : size == 8 ? update_64(u, unchanged)
                     : update_16(u, unchanged);
}

static bool is_shared(rn_memory_mode mode, uint64_t address) {
  return mode.space == RN_SPACE_SHARED || rn_in_window(address, RN_SHARED_WINDOW);
}

static bool swap_failed(const update *u, uint64_t old) {
  return u->action == SWAP_IF_EQUAL && !is_expected(u, old);
}

static unsigned kind_of(const rn_op *op) {
  bool reads = rn_mode_of(op).action != EXCHANGE || op->results;
  return *(const unsigned *)op->detail | (reads ? RN_READS : 0);
}

/* An update that changes nothing, and whose result is used, is a poll: the thread is probably
 * waiting for another one's write. */
static bool update_one(rn_step *step) {
  rn_block *block = step->block;
  const rn_op *op = step->op;
  rn_memory_mode mode = rn_mode_of(op);
  bool unchanged = false;
  rn_memory_access access = rn_access_of(op, kind_of(op), step->in[0]);
  const update u = {mode.action,
                    mode.type,
                    is_shared(mode, step->in[0]),
                    rn_resolve(block, op, step->thread, access),
                    step->in[1],
                    step->in[2]};
  if (!u.place) return false;
  step->out[0] = apply(&u, &unchanged);
  if (op->results && unchanged) rn_note_poll(block);
  if (!block->observed) return true;
  if (swap_failed(&u, step->out[0])) access.kind &= ~(unsigned)RN_WRITES;
  rn_report_strong_access(block, op, step->thread, access);
  return true;
}

static void update_together(rn_block *block, const rn_op *op, const rn_access_batch *batch) {
  rn_memory_mode mode = rn_mode_of(op);
  rn_register *result = op->results ? &block->registers[op->values[0]] : NULL;
  if (result) rn_make_varying(block, result);
  const rn_register addresses = *batch->addresses;
  const rn_register b = block->registers[rn_sources(op)[1]],
                    c = block->registers[rn_sources(op)[2]];
  const bool in_shared = is_shared(mode, batch->pattern->low);
  bool unchanged = false;
  RN_EACH_BIT (warp, block->active.warps) {
    RN_EACH_BIT (lane, block->active.lanes[warp]) {
      uint32_t thread = warp * RN_LANES + lane;
      const update u = {mode.action,        mode.type,
                        in_shared,          (void *)(batch->bias + rn_get(&addresses, thread)),
                        rn_get(&b, thread), rn_get(&c, thread)};
      uint64_t old = apply(&u, &unchanged);
      if (result) rn_set(result, thread, old);
    }
  }
  if (result && unchanged) rn_note_poll(block);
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

/* Neighbouring lanes that add to the same word share one atomic operation of the host's. */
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

/* An add whose result nothing reads, as in a histogram, is by far the commonest atomic. */
static void count_together(rn_block *block, const rn_op *op, const rn_access_batch *batch) {
  const rn_register *addresses = batch->addresses, *amounts = &block->registers[op->values[1]];
  const bool in_shared = rn_mode_of(op).space == RN_SPACE_SHARED && !addresses->wide;
  RN_EACH_BIT (warp, block->active.warps) {
    const uint32_t *amount = rn_warp_data(amounts, warp, 4), lanes = block->active.lanes[warp];
    if (in_shared)
      count_in_shared(batch->bias, rn_warp_data(addresses, warp, 4), amount, lanes);
    else
      count_anywhere(batch->bias, addresses, warp, amount, lanes);
  }
}

static const rn_op *op_atomic(rn_block *block, const rn_op *op) {
  rn_memory_mode mode = rn_mode_of(op);
  const rn_memory_access access = rn_access_of(op, kind_of(op), 0);
  rn_access_batch batch;
  block->communicated |= op->results;
  if (!rn_resolve_batch(block, op, &access, &batch) || batch.thread_stride)
    return rn_run_steps(block, op, update_one);
  if (!op->results && mode.action == ADD && (mode.type == RN_U32 || mode.type == RN_S32))
    count_together(block, op, &batch);
  else
    update_together(block, op, &batch);
  return op + 1;
}

static bool takes(int action, rn_type type) {
  switch (type) {
  case RN_B32:
  case RN_U32:
  case RN_S32:
  case RN_B64:
  case RN_U64:
  case RN_S64: return action != RN_ABSENT;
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
  uint32_t first = rn_is(d, "atom"); /* the operand with the address: red has no result before it */
  int action = RN_TAKE_CHOICE(d, {"add", ADD}, {"and", AND}, {"or", OR}, {"xor", XOR},
                              {"exch", EXCHANGE}, {"cas", SWAP_IF_EQUAL}, {"inc", INCREMENT},
                              {"dec", DECREMENT}, {"min", MINIMUM}, {"max", MAXIMUM});
  rn_type type = rn_take_type(d);
  rn_space space = rn_take_space(d);
  if (!takes(action, type)) return false;
  if (space != RN_SPACE_GENERIC && space != RN_SPACE_GLOBAL && space != RN_SPACE_SHARED)
    rn_invalid(d, NULL, "only global and shared memory can be updated atomically");
  rn_take(d, "noftz");
  rn_ordering ordering = rn_take_ordering(d, RN_ORDER_RELAXED, RN_SCOPE_GPU);
  ordering.swaps = action == SWAP_IF_EQUAL;
  rn_take_cache_hints(d, first + (action == SWAP_IF_EQUAL ? 3 : 2));
  rn_address address = rn_read_address(d, rn_operand(d, first), space);
  rn_value old = rn_fresh(d, type), b = rn_in(d, first + 1, type);
  rn_value c = action == SWAP_IF_EQUAL ? rn_in(d, first + 2, type) : 0;
  rn_emit(d, (rn_op){.run = op_atomic,
                     RN_VALUES(old, address.base, b, c),
                     .results = 1,
                     .offset = address.offset,
                     .flags = RN_OP_OPTIONAL_RESULT,
                     .ordering = ordering,
                     .detail = first ? &atom_kind : &red_kind,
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
