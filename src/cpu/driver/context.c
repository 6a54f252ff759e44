#include "cpu/driver/context.h"

#include "base/process.h"
#include "cpu/engine.h"

#define API_VERSION 3020
#define STACK_DEPTH 256

const rn_sw_class rn_sw_context_class = {.name = "context",
                                         .bad_handle = REIN_ERROR_INVALID_CONTEXT};

rn_link rn_sw_contexts = {&rn_sw_contexts, &rn_sw_contexts};

rn_sw_context *rn_sw_primary_contexts[RN_SW_MOST_DEVICES];

static _Thread_local rn_cu_context stack[STACK_DEPTH];
static _Thread_local size_t depth;

static rn_cu_context current(void) {
  return depth ? stack[depth - 1] : NULL;
}

static rn_sw_context *lookup(rn_cu_context handle) {
  return rn_sw_is_primary(handle) ? rn_sw_primary_contexts[(uintptr_t)handle - RN_SW_FIRST_PRIMARY]
                                  : rn_sw_find(handle, &rn_sw_context_class);
}

rein_status rn_sw_context_find_live(rn_cu_context handle, rn_sw_context **context) {
  if (!handle) handle = current();
  *context = lookup(handle);
  if (*context) return REIN_OK;
  if (!handle) return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "the thread has no current context");
  if (rn_sw_is_primary(handle) || handle == current())
    return RN_SW_FAIL(REIN_ERROR_CONTEXT_IS_DESTROYED, "the context was reset or destroyed");
  return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "the context was destroyed or never existed");
}

rein_status rn_sw_context_find(rn_cu_context handle, rn_sw_context **context) {
  REIN_TRY(rn_sw_context_find_live(handle, context));
  return rn_sw_context_status(*context);
}

rein_status rn_sw_context_status(const rn_sw_context *context) {
  return context->failure ? RN_SW_FAIL(context->failure, "%s", context->fault.text) : REIN_OK;
}

void rn_sw_context_fail(rn_sw_context *context, rein_status status, const rn_cu_detail *fault) {
  if (context->failure) return;
  /* From here on the program cannot free its memory, unless it is ending the context itself. */
  if (status != REIN_ERROR_CONTEXT_IS_DESTROYED) rn_cpu_end_allocations(context, true);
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

rein_status rn_sw_context_push(rn_cu_context handle) {
  if (depth == STACK_DEPTH)
    return RN_SW_FAIL(REIN_ERROR_OUT_OF_MEMORY, "the thread has pushed %d contexts", STACK_DEPTH);
  stack[depth++] = handle;
  return REIN_OK;
}

void rn_sw_context_pop_if_current(rn_cu_context handle) {
  if (current() == handle) depth--;
}

rein_status rn_sw_cuCtxGetCurrent(rn_cu_context *context) {
  if (rn_process_forked()) return rn_sw_check_thread();
  RN_SW_REQUIRE(context);
  *context = current();
  return REIN_OK;
}

static rein_status check_can_be_current(rn_cu_context context) {
  return rn_sw_is_primary(context) || lookup(context) ? REIN_OK
                                                      : rn_sw_fail_handle(&rn_sw_context_class);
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
  return rn_sw_context_push(context);
}

rein_status rn_sw_cuCtxPopCurrent(rn_cu_context *context) {
  REIN_TRY(rn_sw_check_thread());
  if (context) *context = current();
  if (!depth) return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "the thread has no current context");
  depth--;
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetDevice_v2(rn_cu_device *device, rn_cu_context context) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(device);
  RN_SW_LIVE_CONTEXT(self, context);
  *device = self->device;
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetDevice(rn_cu_device *device) {
  return rn_sw_cuCtxGetDevice_v2(device, NULL);
}

rein_status rn_sw_cuCtxGetId(rn_cu_context context, unsigned long long *id) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(id);
  RN_SW_LIVE_CONTEXT(self, context);
  *id = self->serial;
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetApiVersion(rn_cu_context context, unsigned *version) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(version);
  RN_SW_LIVE_CONTEXT(self, context);
  *version = API_VERSION;
  return REIN_OK;
}

rein_status rn_sw_cuCtxGetStreamPriorityRange(int *least, int *greatest) {
  RN_SW_ENTER();
  RN_SW_LIVE_CONTEXT(self, NULL);
  if (least) *least = RN_SW_LEAST_PRIORITY;
  if (greatest) *greatest = RN_SW_GREATEST_PRIORITY;
  return REIN_OK;
}
