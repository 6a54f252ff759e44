#include "cpu/driver/memory_operation.h"

#include "base/text.h"
#include "cpu/driver/pool.h"
#include "cpu/driver/precedence.h"
#include "cpu/driver/stream.h"
#include "cpu/memory/address_space.h"

#define MOST_OPERATIONS 256
#define LONGEST_PAUSE_NS 1000000

static bool waits(const rn_cu_memory_operation *operation) {
  return operation->type == RN_CU_STREAM_MEM_OP_WAIT_VALUE_32 ||
         operation->type == RN_CU_STREAM_MEM_OP_WAIT_VALUE_64;
}

/* 0 for an operation that has no word. */
static unsigned word_size(const rn_cu_memory_operation *operation) {
  switch (operation->type) {
  case RN_CU_STREAM_MEM_OP_WAIT_VALUE_32:
  case RN_CU_STREAM_MEM_OP_WRITE_VALUE_32: return 4;
  case RN_CU_STREAM_MEM_OP_WAIT_VALUE_64:
  case RN_CU_STREAM_MEM_OP_WRITE_VALUE_64: return 8;
  default: return 0;
  }
}

static bool is_reachable(const rn_cu_memory_operation *operation, uint64_t queued_in) {
  rn_cpu_region region;
  return rn_cpu_memory_find_as_of(queued_in, operation->address, &region) &&
         word_size(operation) <= region.size - (operation->address - region.base) &&
         (waits(operation) || !region.read_only);
}

/* A word of 32 bits goes in the upper half, where it wraps around as one of 64 does. */
static bool is_satisfied(const rn_cu_memory_operation *wait) {
  bool narrow = word_size(wait) == 4;
  uint64_t word = narrow ? (uint64_t)atomic_load((_Atomic uint32_t *)wait->address) << 32
                         : atomic_load((_Atomic uint64_t *)wait->address);
  uint64_t value = narrow ? (uint64_t)wait->value32 << 32 : wait->value;
  switch (wait->flags) {
  case RN_CU_STREAM_WAIT_VALUE_EQ: return word == value;
  case RN_CU_STREAM_WAIT_VALUE_AND: return word & value;
  case RN_CU_STREAM_WAIT_VALUE_NOR: return ~(word | value) >> (narrow ? 32 : 0);
  default: return (int64_t)(word - value) >= 0;
  }
}

/* The host may write the word with a plain store, so there is nothing to do but poll. */
static void await_word(const rn_cu_memory_operation *wait, const atomic_bool *cancelled) {
  for (uint64_t pause = 1000; !is_satisfied(wait) && !*cancelled;) {
    rn_sleep_ns(pause);
    pause = RN_MIN(2 * pause, LONGEST_PAUSE_NS);
  }
}

static void write_word(const rn_cu_memory_operation *write) {
  rn_cpu_mark_written(write->address, word_size(write));
  if (word_size(write) == 4)
    atomic_store((_Atomic uint32_t *)write->address, write->value32);
  else
    atomic_store((_Atomic uint64_t *)write->address, write->value);
}

static bool host_can_read(uint64_t address) {
  rn_cpu_region region;
  return rn_cpu_memory_nearest(address, &region) && region.kind != RN_CPU_MEMORY_DEVICE;
}

static rein_status run_batch(const rn_sw_command *command, rn_sw_run *run) {
  const rn_cu_memory_operation *operation = command->data;
  for (size_t left = command->data_size / sizeof *operation; left && !*run->cancelled;
       left--, operation++) {
    if (!word_size(operation)) continue;
    if (!is_reachable(operation, run->queued_in)) {
      rn_format(run->fault.text, sizeof run->fault.text,
                "the word at 0x%llx, which a stream operation uses, was freed", operation->address);
      run->fault.address = operation->address;
      return REIN_ERROR_ILLEGAL_ADDRESS;
    }
    if (waits(operation)) {
      await_word(operation, run->cancelled);
      rn_sw_note_signal_seen(run);
    } else {
      rn_sw_note_signal(run, run->position && host_can_read(operation->address));
      write_word(operation);
    }
  }
  return REIN_OK;
}

static const rn_sw_command_type batch_type = {.name = "memory operations",
                                              .node_type = RN_CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
                                              .run = run_batch,
                                              .touches_memory = true};

static bool is_from_a_pool(rn_cu_address address) {
  rn_cpu_region region;
  return rn_cpu_memory_find(address, &region) && rn_sw_pool_of(region.base);
}

static rein_status check_operation(const rn_cu_memory_operation *operation) {
  if (operation->type == RN_CU_STREAM_MEM_OP_BARRIER) return REIN_OK;
  if (operation->type == RN_CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES ||
      (waits(operation) && operation->flags & RN_CU_STREAM_WAIT_VALUE_FLUSH))
    return RN_SW_LACKS("remote writes to flush");
  unsigned size = word_size(operation);
  RN_SW_CHECK(size, "there is no memory operation %d", operation->type);
  REIN_TRY(rn_sw_check_flags(operation->flags, waits(operation)
                                                   ? RN_CU_STREAM_WAIT_VALUE_NOR
                                                   : RN_CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER));
  RN_SW_CHECK(operation->address % size == 0 && is_reachable(operation, RN_CPU_NOW),
              "0x%llx is not an aligned word that the device can use", operation->address);
  RN_SW_CHECK(!is_from_a_pool(operation->address),
              "0x%llx is from a memory pool, where a GPU's stream cannot watch or write a word",
              operation->address);
  return REIN_OK;
}

rein_status rn_sw_batch_command(const rn_cu_batch_node *batch, rn_sw_command *command) {
  RN_SW_CHECK(batch->operations && batch->count && batch->count <= MOST_OPERATIONS,
              "a batch has from 1 to %d operations", MOST_OPERATIONS);
  REIN_TRY(rn_sw_check_flags(batch->flags, 0));
  for (unsigned i = 0; i < batch->count; i++)
    REIN_TRY(check_operation(&batch->operations[i]));
  size_t size = batch->count * sizeof *batch->operations;
  *command = (rn_sw_command){
      .type = &batch_type, .data = rn_memdup(batch->operations, size), .data_size = size};
  return command->data ? REIN_OK : rn_sw_fail_memory();
}

rein_status rn_sw_cuStreamBatchMemOp(rn_cu_stream stream, unsigned count,
                                     rn_cu_memory_operation *operations, unsigned flags) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  if (!count) return REIN_OK;
  rn_sw_command command;
  REIN_TRY(rn_sw_batch_command(&(rn_cu_batch_node){NULL, count, operations, flags}, &command));
  return rn_sw_submit(queue, &command);
}

#define ONE_OPERATION(call, kind, type, member)                                                    \
  rein_status rn_sw_##call(rn_cu_stream stream, rn_cu_address address, type value,                 \
                           unsigned flags) {                                                       \
    rn_cu_memory_operation operation = {                                                           \
        RN_CU_STREAM_MEM_OP_##kind, address, {.member = value}, flags, {0}};                       \
    return rn_sw_cuStreamBatchMemOp(stream, 1, &operation, 0);                                     \
  }
ONE_OPERATION(cuStreamWaitValue32, WAIT_VALUE_32, uint32_t, value32)
ONE_OPERATION(cuStreamWaitValue64, WAIT_VALUE_64, uint64_t, value)
ONE_OPERATION(cuStreamWriteValue32, WRITE_VALUE_32, uint32_t, value32)
ONE_OPERATION(cuStreamWriteValue64, WRITE_VALUE_64, uint64_t, value)
