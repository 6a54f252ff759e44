/* Loads, stores and fences. */
#include "cpu/instructions/memory.h"

#include "cpu/execute/groups.h"
#include "cpu/execute/observer.h"
#include "cpu/translate/translation.h"

#define MAX_ACCESS_BYTES 32

typedef uint64_t pair __attribute__((vector_size(16)));

typedef union bytes {
  uint8_t u8[MAX_ACCESS_BYTES];
  uint16_t u16;
  uint32_t u32;
  uint64_t u64;
  pair pairs[2];
} bytes;

/* Libraries publish a flag with its data in one vector, so a strong access is never split. */
static void load_whole(bytes *to, const void *from, uint32_t size) {
  switch (size) {
  case 1: to->u8[0] = __atomic_load_n((const uint8_t *)from, __ATOMIC_SEQ_CST); break;
  case 2: to->u16 = __atomic_load_n((const uint16_t *)from, __ATOMIC_SEQ_CST); break;
  case 4: to->u32 = __atomic_load_n((const uint32_t *)from, __ATOMIC_SEQ_CST); break;
  case 8: to->u64 = __atomic_load_n((const uint64_t *)from, __ATOMIC_SEQ_CST); break;
  default:
    for (uint32_t i = 0; i < size / sizeof(pair); i++)
      to->pairs[i] = ((const volatile pair *)from)[i];
  }
}

static void store_whole(void *to, const bytes *from, uint32_t size) {
  switch (size) {
  case 1: __atomic_store_n((uint8_t *)to, from->u8[0], __ATOMIC_RELEASE); break;
  case 2: __atomic_store_n((uint16_t *)to, from->u16, __ATOMIC_RELEASE); break;
  case 4: __atomic_store_n((uint32_t *)to, from->u32, __ATOMIC_RELEASE); break;
  case 8: __atomic_store_n((uint64_t *)to, from->u64, __ATOMIC_RELEASE); break;
  default:
    for (uint32_t i = 0; i < size / sizeof(pair); i++)
      ((volatile pair *)to)[i] = from->pairs[i];
  }
}

static uint64_t element(const void *from, rn_type type) {
  uint64_t value = 0;
  memcpy(&value, from, rn_types[type].bytes);
  return type == RN_S8    ? (uint64_t)(int8_t)value
         : type == RN_S16 ? (uint64_t)(int16_t)value
                          : value;
}

/* Compilers widen neighbouring loads into one vector, which may end past the array. So a load
 * reads only up to the last element that is used, though it must be aligned as a whole. */
static rn_memory_access load_access(const rn_op *op, uint64_t base) {
  rn_memory_access access = rn_access_of(op, RN_READS, base);
  access.size = op->results * rn_types[rn_mode_of(op).type].bytes;
  return access;
}

/* An array of bytes may even end within that last element. This gives the bytes before its end. */
static uint32_t without_overhang(const rn_step *step, const rn_memory_access *access) {
  uint64_t room = rn_room_in_variable(step->block, access);
  bool overhangs =
      room < access->size && room > access->size - rn_types[rn_mode_of(step->op).type].bytes;
  return overhangs ? (uint32_t)room : access->size;
}

/* A kernel's own parameters are read at any offset, as op_kernel_param() reads them. */
static rn_memory_access step_access(const rn_step *step, rn_memory_access access) {
  rn_memory_mode mode = rn_mode_of(step->op);
  if (mode.space == RN_SPACE_PARAM && (uint32_t)step->in[0] >= RN_PARAM_START) access.alignment = 1;
  return access;
}

static void report_if_strong(const rn_step *step, const rn_memory_access *access) {
  if (step->block->observed && rn_is_strong(step->op->ordering))
    rn_report_strong_access(step->block, step->op, step->thread, *access);
}

static bool load_one(rn_step *step) {
  rn_memory_mode mode = rn_mode_of(step->op);
  rn_memory_access access = step_access(step, load_access(step->op, step->in[0]));
  if (!rn_is_strong(step->op->ordering)) access.size = without_overhang(step, &access);
  const void *from = rn_resolve(step->block, step->op, step->thread, access);
  if (!from) return false;
  bytes data = {{0}};
  if (rn_is_strong(step->op->ordering))
    load_whole(&data, from, access.size);
  else
    memcpy(&data, from, access.size);
  for (unsigned i = 0; i < step->op->results; i++)
    step->out[i] = element(data.u8 + i * rn_types[mode.type].bytes, mode.type);
  report_if_strong(step, &access);
  return true;
}

static bool store_one(rn_step *step) {
  rn_memory_mode mode = rn_mode_of(step->op);
  rn_memory_access access = step_access(step, rn_access_of(step->op, RN_WRITES, step->in[0]));
  bytes data = {{0}};
  for (unsigned i = 0; i < mode.elements; i++)
    memcpy(data.u8 + i * rn_types[mode.type].bytes, &step->in[1 + i], rn_types[mode.type].bytes);
  access.data = &data;
  void *to = rn_resolve(step->block, step->op, step->thread, access);
  if (!to) return false;
  if (rn_is_strong(step->op->ordering))
    store_whole(to, &data, access.size);
  else
    memcpy(to, &data, access.size);
  report_if_strong(step, &access);
  return true;
}

/* Whether the host's plain loads and stores will do. They always do for a block's own memory,
 * because one host thread runs the whole block. */
static bool may_be_plain(const rn_op *op) {
  rn_space space = rn_mode_of(op).space;
  return !rn_is_strong(op->ordering) || space == RN_SPACE_SHARED || space == RN_SPACE_LOCAL;
}

/* Whether whole warps access a vector each, and the vectors lie one after another. */
RN_INLINE bool is_in_rows(rn_memory_mode mode, const rn_access_batch *batch) {
  unsigned size = rn_types[mode.type].bytes;
  if (mode.elements == 1 || size < 4 || size * mode.elements > 16 || batch->thread_stride)
    return false;
  RN_EACH_BIT (warp, batch->threads->warps)
    if (batch->threads->lanes[warp] != RN_ALL_LANES ||
        (batch->pattern->ascending >> 2 * warp & 3) != 3)
      return false;
  return true;
}

static void load_rows(rn_block *block, const rn_op *op, const rn_access_batch *batch) {
  rn_register parts[RN_MAX_ROW];
  for (unsigned i = 0; i < op->results; i++) {
    rn_register *result = &block->registers[op->values[i]];
    /* The group has whole warps, so this is never the scratch register. */
    parts[i] =
        (rn_register){.data = rn_begin_write(block, result, RN_VARYING), .varying = RN_VARYING};
    rn_end_write(block, result, parts[i].data, RN_VARYING);
  }
  block->vectors->load_rows(batch, parts, op->results);
}

static const rn_op *op_load(rn_block *block, const rn_op *op) {
  rn_memory_mode mode = rn_mode_of(op);
  rn_access_batch batch;
  const rn_memory_access access = load_access(op, 0);
  if (rn_is_strong(op->ordering)) rn_note_poll(block);
  if (!may_be_plain(op) || !rn_resolve_batch(block, op, &access, &batch))
    return rn_run_steps(block, op, load_one);
  uint32_t varying = batch.threads == &rn_first_warp ? 0 : RN_VARYING;
  batch.type = mode.type;
  if (varying && block->whole_warps && op->results == mode.elements && is_in_rows(mode, &batch)) {
    load_rows(block, op, &batch);
    return op + 1;
  }
  for (unsigned i = 0; i < op->results; i++, batch.bias += rn_types[mode.type].bytes) {
    rn_register *result = &block->registers[op->values[i]];
    char *lanes = rn_begin_write(block, result, varying);
    block->vectors->load(&batch, lanes);
    rn_end_write(block, result, lanes, varying);
  }
  return op + 1;
}

static const rn_op *op_store(rn_block *block, const rn_op *op) {
  rn_memory_mode mode = rn_mode_of(op);
  rn_access_batch batch;
  const rn_memory_access access = rn_access_of(op, RN_WRITES, 0);
  if (!may_be_plain(op) || !rn_resolve_batch(block, op, &access, &batch))
    return rn_run_steps(block, op, store_one);
  batch.type = mode.type;
  if (is_in_rows(mode, &batch)) {
    rn_register parts[RN_MAX_ROW];
    for (unsigned i = 0; i < mode.elements; i++)
      parts[i] = block->registers[op->values[1 + i]];
    block->vectors->store_rows(&batch, parts, mode.elements);
    return op + 1;
  }
  for (unsigned i = 0; i < mode.elements; i++, batch.bias += rn_types[mode.type].bytes)
    block->vectors->store(&batch, &block->registers[op->values[1 + i]]);
  return op + 1;
}

/* One weak 32-bit word for each thread is most of what kernels load and store. */
static const rn_op *op_load_word(rn_block *block, const rn_op *op) {
  const rn_memory_access access = {
      rn_mode_of(op).space, RN_READS, (uint64_t)op->offset, 4, 4, NULL};
  rn_access_batch batch;
  if (!rn_resolve_batch(block, op, &access, &batch)) return rn_run_steps(block, op, load_one);
  const uint32_t varying = batch.threads == &rn_first_warp ? 0 : RN_VARYING;
  rn_register *result = &block->registers[op->values[0]];
  char *lanes = rn_begin_write(block, result, varying);
  block->vectors->load_words(&batch, lanes);
  rn_end_write(block, result, lanes, varying);
  return op + 1;
}

static const rn_op *op_store_word(rn_block *block, const rn_op *op) {
  const rn_memory_access access = {
      rn_mode_of(op).space, RN_WRITES, (uint64_t)op->offset, 4, 4, NULL};
  rn_access_batch batch;
  if (!rn_resolve_batch(block, op, &access, &batch)) return rn_run_steps(block, op, store_one);
  block->vectors->store_words(&batch, &block->registers[op->values[1]]);
  return op + 1;
}

static const rn_op *op_kernel_param(rn_block *block, const rn_op *op) {
  return rn_broadcast(block, op,
                      element((const char *)block->run->launch->params + op->offset, op->mode));
}

/* The type that moves the same bits, among those of an rn_access_batch. */
static rn_type storage_of(rn_type type) {
  if (type == RN_S8 || type == RN_S16) return type;
  unsigned size = rn_types[type].bytes;
  return size == 1 ? RN_U8 : size == 2 ? RN_U16 : size == 4 ? RN_B32 : RN_B64;
}

/* `values` has room for the address, after a load's results or before a store's sources. */
static void emit_access(rn_decoder *d, bool is_load, rn_memory_mode mode, rn_ordering ordering,
                        rn_address address, rn_value *values) {
  mode.type = (uint8_t)storage_of(mode.type);
  values[is_load ? mode.elements : 0] = address.base;
  bool is_word = mode.type == RN_B32 && mode.elements == 1 && !rn_is_strong(ordering);
  rn_op_fn *load = is_word ? op_load_word : op_load, *store = is_word ? op_store_word : op_store;
  rn_emit(d, (rn_op){.run = is_load ? load : store,
                     .values = values,
                     .count = mode.elements + 1,
                     .results = is_load ? mode.elements : 0,
                     .offset = address.offset,
                     .mode = rn_pack_mode(mode),
                     .flags = is_load && !rn_is_strong(ordering) ? RN_OP_OPTIONAL_TAIL : 0,
                     .ordering = ordering});
}

void rn_emit_load(rn_decoder *d, rn_address from, rn_type type, rn_value result) {
  emit_access(d, true, (rn_memory_mode){RN_SPACE_PARAM, (uint8_t)type, 1, 0}, (rn_ordering){0},
              from, (rn_value[]){result, 0});
}

void rn_emit_store(rn_decoder *d, rn_address to, rn_type type, rn_value value) {
  emit_access(d, false, (rn_memory_mode){RN_SPACE_PARAM, (uint8_t)type, 1, 0}, (rn_ordering){0}, to,
              (rn_value[]){0, value});
}

rn_ordering rn_take_ordering(rn_decoder *d, rn_memory_order order, rn_memory_scope scope) {
  rn_ordering ordering = {.mmio = rn_take(d, "mmio")};
  ordering.order = (uint8_t)RN_TAKE_CHOICE_OR(
      d, order, {"weak", RN_ORDER_WEAK}, {"volatile", RN_ORDER_VOLATILE},
      {"relaxed", RN_ORDER_RELAXED}, {"acquire", RN_ORDER_ACQUIRE}, {"release", RN_ORDER_RELEASE},
      {"acq_rel", RN_ORDER_ACQ_REL}, {"sc", RN_ORDER_SC});
  ordering.scope =
      (uint8_t)RN_TAKE_CHOICE_OR(d, scope, {"cta", RN_SCOPE_CTA}, {"cluster", RN_SCOPE_CLUSTER},
                                 {"gpu", RN_SCOPE_GPU}, {"sys", RN_SCOPE_SYS});
  if (ordering.order == RN_ORDER_WEAK) ordering.scope = RN_SCOPE_NONE;
  return ordering;
}

void rn_take_cache_hints(rn_decoder *d, uint32_t policy) {
  if (rn_take(d, "L2::cache_hint") && policy < rn_operand_count(d)) rn_in(d, policy, RN_B64);
  while (rn_take_prefixed(d, "L1::") || rn_take_prefixed(d, "L2::")) {
  }
}

static bool take_mode(rn_decoder *d, rn_memory_mode *mode, rn_ordering *ordering) {
  unsigned elements = rn_take_vector(d);
  rn_type type = rn_take_type(d);
  /* A volatile access names no scope, and has the whole system's. */
  *ordering = rn_take_ordering(d, RN_ORDER_WEAK, RN_SCOPE_SYS);
  ordering->uncached = rn_take_any(d, "cg cv");
  if (!ordering->uncached) rn_take_any(d, "ca cs lu wb wt");
  if (type == RN_B128) {
    type = RN_B64;
    elements *= 2;
  }
  rn_take_cache_hints(d, 2);
  *mode = (rn_memory_mode){(uint8_t)rn_take_space(d), (uint8_t)type, (uint8_t)elements, 0};
  return rn_types[type].kind < RN_TYPE_PREDICATE && elements <= 8 &&
         rn_types[type].bytes * elements <= MAX_ACCESS_BYTES;
}

static bool is_kernel_param(const rn_decoder *d, rn_memory_mode mode, rn_address address) {
  uint64_t offset = (uint64_t)address.offset - RN_PARAM_START;
  return mode.space == RN_SPACE_PARAM && rn_in_kernel(d) && !address.base &&
         offset < RN_PARAM_START &&
         offset + rn_types[mode.type].bytes * mode.elements <= d->symbol->function.param_bytes;
}

static bool decode_ld(rn_decoder *d) {
  rn_memory_mode mode;
  rn_ordering ordering;
  if (!take_mode(d, &mode, &ordering)) return false;
  if (rn_take(d, "nc")) ordering = (rn_ordering){0}; /* nothing may write what it reads */
  rn_address address = rn_read_address(d, rn_operand(d, 1), mode.space);
  const rn_ptx_operand *results = rn_items(d, rn_operand(d, 0), mode.elements);
  rn_value values[9];
  for (unsigned i = 0; i < mode.elements; i++)
    values[i] = rn_fresh(d, mode.type);
  if (!is_kernel_param(d, mode, address))
    emit_access(d, true, mode, ordering, address, values);
  else
    for (unsigned i = 0; i < mode.elements; i++)
      rn_emit(d, (rn_op){.run = op_kernel_param,
                         RN_VALUES(values[i]),
                         .results = 1,
                         .mode = mode.type,
                         .offset = address.offset - RN_PARAM_START + i * rn_types[mode.type].bytes,
                         .flags = RN_OP_PURE | RN_OP_INVARIANT});
  for (unsigned i = 0; i < mode.elements; i++)
    rn_write(d, &results[i], mode.type, values[i]);
  return true;
}

static bool decode_st(rn_decoder *d) {
  rn_memory_mode mode;
  rn_ordering ordering;
  if (!take_mode(d, &mode, &ordering)) return false;
  if (mode.space == RN_SPACE_CONST) rn_invalid(d, NULL, "a kernel cannot write constant memory");
  const rn_ptx_operand *sources = rn_items(d, rn_operand(d, 1), mode.elements);
  rn_value values[9];
  for (unsigned i = 0; i < mode.elements; i++)
    values[1 + i] = rn_read(d, &sources[i], mode.type);
  emit_access(d, false, mode, ordering, rn_read_address(d, rn_operand(d, 0), mode.space), values);
  return true;
}

/* The `mode` is an rn_sync_kind. One host thread runs a whole block, so a fence within the block
 * has nothing to do. Every wider fence updates one variable, which orders them all, in a way that
 * ThreadSanitizer sees. */
static const rn_op *op_fence(rn_block *block, const rn_op *op) {
  static atomic_uint fences;
  if (op->ordering.scope != RN_SCOPE_CTA) {
    atomic_fetch_add(&fences, 1);
    block->communicated = true;
  }
  if (block->observed)
    rn_observe_sync(block, &(rn_sync_event){(rn_sync_kind)op->mode, op, &block->active,
                                            .ordering = op->ordering});
  return op + 1;
}

static bool decode_fence(rn_decoder *d) {
  rn_ordering ordering =
      rn_take_ordering(d, rn_is(d, "membar") ? RN_ORDER_SC : RN_ORDER_ACQ_REL, RN_SCOPE_GPU);
  rn_take(d, "gl"); /* membar's word for .gpu */
  bool proxy = rn_take(d, "proxy");
  rn_emit(d, (rn_op){.run = op_fence,
                     .mode = proxy ? RN_SYNC_PROXY_FENCE : RN_SYNC_FENCE,
                     .ordering = ordering});
  return !proxy || rn_take(d, "alias");
}

static bool decode_hint(rn_decoder *d) {
  rn_take_space(d);
  rn_take_any(d, "L1 L2");
  rn_take_cache_hints(d, UINT32_MAX);
  for (uint32_t i = 0; i < rn_operand_count(d); i++)
    rn_operand(d, i);
  return true;
}

/* A stream's kernels never overlap here. */
static bool decode_dependency(rn_decoder *d) {
  return rn_take_any(d, "wait launch_dependents");
}

static bool decode_createpolicy(rn_decoder *d) {
  rn_take_any(d, "fractional range cvt");
  rn_out(d, 0, RN_B64, rn_literal(d, RN_B64, 0));
  return rn_take(d, "b64") && decode_hint(d);
}

static const rn_instruction instructions[] = {
    {"ld", decode_ld, "every state space, vectors, ordering and cache qualifiers"},
    {"st", decode_st, "every state space, vectors, ordering and cache qualifiers"},
    {"ldu", decode_ld, ""},
    {"fence", decode_fence, "no asynchronous proxy"},
    {"membar", decode_fence, ""},
    {"prefetch", decode_hint, "no effect"},
    {"prefetchu", decode_hint, "no effect"},
    {"applypriority", decode_hint, "no effect"},
    {"discard", decode_hint, "no effect"},
    {"griddepcontrol", decode_dependency, "no effect"},
    {"createpolicy", decode_createpolicy, "no effect"},
};
RN_FAMILY(rn_memory_family, "Memory", instructions);
