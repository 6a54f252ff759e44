/* Making and ending contexts, the primary ones included, and the flags that they are made with. */
#include "base/process.h"
#include "cpu/driver/allocation.h"
#include "cpu/driver/stream.h"
#include "cpu/engine.h"
#include "cpu/memory/address_space.h"

/* What a device keeps of its primary context while that is inactive. */
static struct {
  unsigned flags;
  size_t retains;
} primaries[RN_SW_MOST_DEVICES];

static rein_status check_flags(unsigned flags, unsigned also_allowed) {
  unsigned scheduler = flags & RN_CU_CTX_SCHED_MASK;
  RN_SW_CHECK(!(scheduler & (scheduler - 1)), "the flags name more than one scheduler");
  return rn_sw_check_flags(flags,
                           RN_CU_CTX_SCHED_MASK | RN_CU_CTX_LMEM_RESIZE_TO_MAX | also_allowed);
}

static rein_status create(rn_cu_device device, unsigned flags, rn_sw_context **created) {
  static unsigned long long serials;
  uint64_t memory_limit;
  REIN_TRY(rn_process_use());
  REIN_TRY(rn_sw_device_memory(&memory_limit));
  RN_SW_NEW(rn_sw_context, context, &rn_sw_context_class);
  context->serial = ++serials;
  context->device = device;
  context->flags = flags;
  context->limits[RN_CU_LIMIT_STACK_SIZE] = rn_cpu_model.thread.local_bytes;
  context->limits[RN_CU_LIMIT_PRINTF_FIFO_SIZE] = RN_MIB;
  context->limits[RN_CU_LIMIT_MALLOC_HEAP_SIZE] = rn_cpu_model.heap_bytes;
  context->limits[RN_CPU_SYNC_DEPTH_LIMIT] = 2;
  context->limits[RN_CPU_PENDING_LAUNCH_LIMIT] = 2048;
  context->limits[RN_CPU_L2_FETCH_LIMIT] = 64;
  context->memory_limit = memory_limit;
  rn_list_init(&context->owned);
  rn_list_init(&context->per_thread_streams);
  rn_list_init(&context->work);
  rn_list_init(&context->blocking_work);
  context->legacy = rn_sw_stream_new(context, 0);
  context->barrier = rn_sw_stream_new(context, RN_CU_STREAM_NON_BLOCKING);
  if (!context->legacy || !context->barrier) {
    rn_sw_release(context->legacy);
    rn_sw_release(context->barrier);
    rn_sw_release(context);
    return rn_sw_fail_memory();
  }
  context->handle = rn_sw_open_handle(context, &rn_sw_contexts);
  *created = context;
  return REIN_OK;
}

/* Failing the context cancels its work, and nothing is freed until that work has stopped. */
static void destroy(rn_sw_context *context) {
  static const rn_cu_detail ended = {.text = "the context was reset or destroyed"};
  rn_sw_close_handle(rn_sw_retain(context));
  rn_sw_context_fail(context, REIN_ERROR_CONTEXT_IS_DESTROYED, &ended);
  rn_sw_advance();
  while (!rn_list_empty(&context->work) || context->loads)
    rn_sw_await_progress();
  rn_sw_close_handles(&context->per_thread_streams);
  rn_sw_close_handles(&context->owned);
  rn_cpu_memory_free_owned(context, rn_sw_allocation_end);
  rn_sw_release(context->legacy);
  rn_sw_release(context->barrier);
  context->legacy = context->barrier = NULL;
  rn_sw_release(context);
}

static void deactivate(rn_cu_device device) {
  rn_sw_context *context = rn_sw_primary_contexts[device];
  rn_sw_primary_contexts[device] = NULL;
  primaries[device].flags = 0;
  if (context) destroy(context);
}

static unsigned *primary_flags(rn_cu_device device) {
  rn_sw_context *context = rn_sw_primary_contexts[device];
  return context ? &context->flags : &primaries[device].flags;
}

rein_status rn_sw_cuDevicePrimaryCtxRetain(rn_cu_context *context, rn_cu_device device) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(context);
  REIN_TRY(rn_sw_check_device(device));
  rn_sw_context **primary = &rn_sw_primary_contexts[device];
  if (!*primary) REIN_TRY(create(device, primaries[device].flags, primary));
  primaries[device].retains++;
  *context = (*primary)->handle = (rn_cu_context)(RN_SW_FIRST_PRIMARY + (uintptr_t)device);
  return REIN_OK;
}

rein_status rn_sw_cuDevicePrimaryCtxRelease(rn_cu_device device) {
  RN_SW_ENTER();
  REIN_TRY(rn_sw_check_device(device));
  if (!primaries[device].retains)
    return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "the primary context is not retained");
  if (!--primaries[device].retains) deactivate(device);
  return REIN_OK;
}

rein_status rn_sw_cuDevicePrimaryCtxReset(rn_cu_device device) {
  RN_SW_ENTER();
  REIN_TRY(rn_sw_check_device(device));
  deactivate(device);
  return REIN_OK;
}

rein_status rn_sw_cuDevicePrimaryCtxSetFlags(rn_cu_device device, unsigned flags) {
  RN_SW_ENTER();
  REIN_TRY(rn_sw_check_device(device));
  REIN_TRY(check_flags(flags, 0));
  *primary_flags(device) = flags;
  return REIN_OK;
}

rein_status rn_sw_cuDevicePrimaryCtxGetState(rn_cu_device device, unsigned *flags, int *active) {
  RN_SW_ENTER();
  REIN_TRY(rn_sw_check_device(device));
  RN_SW_REQUIRE(flags);
  RN_SW_REQUIRE(active);
  *flags = *primary_flags(device);
  *active = rn_sw_primary_contexts[device] != NULL;
  return REIN_OK;
}

rein_status rn_sw_cuCtxCreate(rn_cu_context *context, unsigned flags, rn_cu_device device) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(context);
  REIN_TRY(rn_sw_check_device(device));
  REIN_TRY(check_flags(flags, RN_CU_CTX_MAP_HOST));
  rn_sw_context *created;
  REIN_TRY(create(device, flags, &created));
  rein_status status = rn_sw_context_push(created->handle);
  if (status == REIN_OK)
    *context = created->handle;
  else
    destroy(created);
  return status;
}

rein_status rn_sw_cuCtxCreate_v3(rn_cu_context *context, void *affinity, int count, unsigned flags,
                                 rn_cu_device device) {
  return rn_sw_cuCtxCreate_v4(context, &(rn_cu_context_options){affinity, count, NULL}, flags,
                              device);
}

rein_status rn_sw_cuCtxCreate_v4(rn_cu_context *context, const rn_cu_context_options *options,
                                 unsigned flags, rn_cu_device device) {
  if (options && (options->affinity_count || options->graphics))
    return RN_SW_LACKS("execution affinity or graphics");
  return rn_sw_cuCtxCreate(context, flags, device);
}

rein_status rn_sw_cuCtxDestroy(rn_cu_context context) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(context);
  if (rn_sw_is_primary(context))
    return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "a primary context is released, not destroyed");
  RN_SW_LIVE_CONTEXT(self, context);
  rn_sw_context_pop_if_current(context);
  destroy(self);
  return REIN_OK;
}

rein_status rn_sw_cuCtxAttach(rn_cu_context *context, unsigned flags) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(context);
  REIN_TRY(rn_sw_check_flags(flags, 0));
  RN_SW_LIVE_CONTEXT(self, NULL);
  self->attachments++;
  *context = self->handle;
  return REIN_OK;
}

/* Creating a context counts as its first attachment. A primary one ends only by its release. */
rein_status rn_sw_cuCtxDetach(rn_cu_context context) {
  RN_SW_ENTER();
  RN_SW_LIVE_CONTEXT(self, NULL);
  if (self->handle != context)
    return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "only the current context can be detached");
  if (self->attachments) {
    self->attachments--;
  } else if (!rn_sw_is_primary(context)) {
    rn_sw_context_pop_if_current(context);
    destroy(self);
  }
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetFlags(unsigned *flags) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(flags);
  RN_SW_LIVE_CONTEXT(self, NULL);
  *flags = self->flags;
  return REIN_OK;
}

rein_status rn_sw_cuCtxSetFlags(unsigned flags) {
  RN_SW_ENTER();
  RN_SW_LIVE_CONTEXT(self, NULL);
  REIN_TRY(check_flags(flags, RN_CU_CTX_MAP_HOST));
  self->flags = flags & ~(unsigned)RN_CU_CTX_MAP_HOST;
  return REIN_OK;
}
