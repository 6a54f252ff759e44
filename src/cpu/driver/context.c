#include "cpu/driver/context.h"

#include "base/process.h"
#include "cpu/address_space.h"
#include "cpu/driver/capture.h"

#define FIRST_PRIMARY 0x100 /* each device has a fixed handle from here on */
#define API_VERSION 3020
#define STACK_DEPTH 256

static const rn_sw_class context_class = {.name = "context",
                                          .bad_handle = REIN_ERROR_INVALID_CONTEXT};

rn_link rn_sw_contexts = {&rn_sw_contexts, &rn_sw_contexts};

typedef struct primary_state {
  rn_sw_context *context; /* NULL while it is inactive */
  unsigned flags;
  size_t retains;
} primary_state;

static primary_state primaries[RN_SW_MOST_DEVICES];

static _Thread_local rn_cu_context stack[STACK_DEPTH];
static _Thread_local size_t depth;

static rn_cu_context current(void) {
  return depth ? stack[depth - 1] : NULL;
}

static bool is_primary(rn_cu_context handle) {
  return (uintptr_t)handle - FIRST_PRIMARY < RN_SW_MOST_DEVICES;
}

static rn_sw_context *lookup(rn_cu_context handle) {
  return is_primary(handle) ? primaries[(uintptr_t)handle - FIRST_PRIMARY].context
                            : rn_sw_find(handle, &context_class);
}

/* Unlike rn_sw_context_find(), accepts a context that has faulted. */
static rein_status find_live(rn_cu_context handle, rn_sw_context **context) {
  if (!handle) handle = current();
  *context = lookup(handle);
  if (*context) return REIN_OK;
  if (!handle) return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "the thread has no current context");
  if (is_primary(handle) || handle == current())
    return RN_SW_FAIL(REIN_ERROR_CONTEXT_IS_DESTROYED, "the context was reset or destroyed");
  return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "the context was destroyed or never existed");
}

#define LIVE_CONTEXT(name, handle)                                                                 \
  rn_sw_context *name;                                                                             \
  REIN_TRY(find_live(handle, &name))

rein_status rn_sw_context_find(rn_cu_context handle, rn_sw_context **context) {
  REIN_TRY(find_live(handle, context));
  return rn_sw_context_status(*context);
}

rein_status rn_sw_context_status(const rn_sw_context *context) {
  return context->failure ? RN_SW_FAIL(context->failure, "%s", context->fault.text) : REIN_OK;
}

void rn_sw_context_fail(rn_sw_context *context, rein_status status, const rn_cu_detail *fault) {
  if (context->failure) return;
  context->failure = status;
  context->fault = *fault;
  context->cancelled = true;
}

bool rn_sw_detail(rn_cu_context context, rein_status status, rn_cu_detail *detail) {
  if (!detail || rn_process_forked()) return false;
  RN_LOCKED(&rn_sw_mutex);
  const rn_sw_context *self = lookup(context ? context : current());
  if (!self || !self->failure || self->failure != status) return rn_sw_explanation(status, detail);
  *detail = self->fault;
  return true;
}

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
  RN_SW_NEW(rn_sw_context, context, &context_class);
  context->serial = ++serials;
  context->device = device;
  context->flags = flags;
  context->limits[RN_CU_LIMIT_STACK_SIZE] = RN_CPU_LOCAL_BYTES;
  context->limits[RN_CU_LIMIT_PRINTF_FIFO_SIZE] = RN_MIB;
  context->limits[RN_CU_LIMIT_MALLOC_HEAP_SIZE] = RN_CPU_HEAP_BYTES;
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
  context->handle = rn_sw_publish(context, &rn_sw_contexts);
  *created = context;
  return REIN_OK;
}

static void destroy(rn_sw_context *context) {
  static const rn_cu_detail ended = {.text = "the context was reset or destroyed"};
  rn_sw_retire(rn_sw_retain(context));
  rn_sw_context_fail(context, REIN_ERROR_CONTEXT_IS_DESTROYED, &ended);
  rn_sw_advance();
  while (!rn_list_empty(&context->work) || context->loads)
    rn_sw_await_progress();
  rn_sw_retire_all(&context->per_thread_streams);
  rn_sw_retire_all(&context->owned);
  rn_cpu_memory_free_owned(context, rn_cpu_mark_written);
  rn_sw_release(context->legacy);
  rn_sw_release(context->barrier);
  context->legacy = context->barrier = NULL;
  rn_sw_release(context);
}

#define PRIMARY(name, device)                                                                      \
  REIN_TRY(rn_sw_check_device(device));                                                            \
  primary_state *name = &primaries[device]

static void deactivate(primary_state *primary) {
  rn_sw_context *context = primary->context;
  primary->context = NULL;
  primary->flags = 0;
  if (context) destroy(context);
}

rein_status rn_sw_cuDevicePrimaryCtxRetain(rn_cu_context *context, rn_cu_device device) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(context);
  PRIMARY(primary, device);
  if (!primary->context) REIN_TRY(create(device, primary->flags, &primary->context));
  primary->retains++;
  *context = primary->context->handle = (rn_cu_context)(FIRST_PRIMARY + (uintptr_t)device);
  return REIN_OK;
}

rein_status rn_sw_cuDevicePrimaryCtxRelease(rn_cu_device device) {
  RN_SW_ENTER();
  PRIMARY(primary, device);
  if (!primary->retains)
    return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "the primary context is not retained");
  if (!--primary->retains) deactivate(primary);
  return REIN_OK;
}

rein_status rn_sw_cuDevicePrimaryCtxReset(rn_cu_device device) {
  RN_SW_ENTER();
  PRIMARY(primary, device);
  deactivate(primary);
  return REIN_OK;
}

rein_status rn_sw_cuDevicePrimaryCtxSetFlags(rn_cu_device device, unsigned flags) {
  RN_SW_ENTER();
  PRIMARY(primary, device);
  REIN_TRY(check_flags(flags, 0));
  *(primary->context ? &primary->context->flags : &primary->flags) = flags;
  return REIN_OK;
}

rein_status rn_sw_cuDevicePrimaryCtxGetState(rn_cu_device device, unsigned *flags, int *active) {
  RN_SW_ENTER();
  PRIMARY(primary, device);
  RN_SW_REQUIRE(flags);
  RN_SW_REQUIRE(active);
  *flags = primary->context ? primary->context->flags : primary->flags;
  *active = primary->context != NULL;
  return REIN_OK;
}

static rein_status check_stack_room(void) {
  if (depth < STACK_DEPTH) return REIN_OK;
  return RN_SW_FAIL(REIN_ERROR_OUT_OF_MEMORY, "the thread has pushed %d contexts", STACK_DEPTH);
}

rein_status rn_sw_cuCtxCreate(rn_cu_context *context, unsigned flags, rn_cu_device device) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(context);
  REIN_TRY(rn_sw_check_device(device));
  REIN_TRY(check_flags(flags, RN_CU_CTX_MAP_HOST));
  REIN_TRY(check_stack_room());
  rn_sw_context *created;
  REIN_TRY(create(device, flags, &created));
  *context = stack[depth++] = created->handle;
  return REIN_OK;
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
  if (is_primary(context))
    return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "a primary context is released, not destroyed");
  LIVE_CONTEXT(self, context);
  if (current() == context) depth--;
  destroy(self);
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetCurrent(rn_cu_context *context) {
  if (rn_process_forked()) return rn_sw_admit();
  RN_SW_REQUIRE(context);
  *context = current();
  return REIN_OK;
}

static rein_status check_can_be_current(rn_cu_context context) {
  return is_primary(context) || lookup(context) ? REIN_OK : rn_sw_fail_handle(&context_class);
}

rein_status rn_sw_cuCtxSetCurrent(rn_cu_context context) {
  RN_SW_ENTER();
  if (context) REIN_TRY(check_can_be_current(context));
  if (depth) depth--;
  if (context) stack[depth++] = context;
  return REIN_OK;
}

rein_status rn_sw_cuCtxPushCurrent(rn_cu_context context) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(context);
  REIN_TRY(check_can_be_current(context));
  REIN_TRY(check_stack_room());
  stack[depth++] = context;
  return REIN_OK;
}

rein_status rn_sw_cuCtxPopCurrent(rn_cu_context *context) {
  REIN_TRY(rn_sw_admit());
  if (context) *context = current();
  if (!depth) return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "the thread has no current context");
  depth--;
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetDevice_v2(rn_cu_device *device, rn_cu_context context) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(device);
  LIVE_CONTEXT(self, context);
  *device = self->device;
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetDevice(rn_cu_device *device) {
  return rn_sw_cuCtxGetDevice_v2(device, NULL);
}

rein_status rn_sw_cuCtxGetFlags(unsigned *flags) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(flags);
  LIVE_CONTEXT(self, NULL);
  *flags = self->flags;
  return REIN_OK;
}

rein_status rn_sw_cuCtxSetFlags(unsigned flags) {
  RN_SW_ENTER();
  LIVE_CONTEXT(self, NULL);
  REIN_TRY(check_flags(flags, RN_CU_CTX_MAP_HOST));
  self->flags = flags & ~(unsigned)RN_CU_CTX_MAP_HOST;
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetId(rn_cu_context context, unsigned long long *id) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(id);
  LIVE_CONTEXT(self, context);
  *id = self->serial;
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetApiVersion(rn_cu_context context, unsigned *version) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(version);
  LIVE_CONTEXT(self, context);
  *version = API_VERSION;
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetStreamPriorityRange(int *least, int *greatest) {
  RN_SW_ENTER();
  LIVE_CONTEXT(self, NULL);
  if (least) *least = RN_SW_LEAST_PRIORITY;
  if (greatest) *greatest = RN_SW_GREATEST_PRIORITY;
  return REIN_OK;
}

rein_status rn_sw_cuCtxSynchronize_v2(rn_cu_context context) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(self, context);
  REIN_TRY(rn_sw_check_no_capture_in(self));
  return rn_sw_stream_wait(self->barrier);
}

rein_status rn_sw_cuCtxSynchronize(void) {
  return rn_sw_cuCtxSynchronize_v2(NULL);
}
