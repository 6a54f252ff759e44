#include "system/reliability/sweep/faults.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "system/reliability/sweep/pretence.h"

_Thread_local fault_plan planned_fault;
_Thread_local void (*before_driver_call)(const char *entry);

static rein_status strike(fault_site site, const char *function) {
  fault_plan *plan = &planned_fault;
  if (plan->site != site) return REIN_OK;
  if (plan->struck) return plan->from_then_on ? LATER_FAULT : REIN_OK;
  if (--plan->nth > 0) return REIN_OK;
  plan->struck = function;
  return plan->status;
}

static atomic_long host_blocks;

long host_blocks_held(void) {
  return host_blocks;
}

static void *counted(void *block) {
  host_blocks += block != NULL;
  return block;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size), *__wrap_realloc(void *block, size_t size);
void *__real_aligned_alloc(size_t step, size_t size),
    *__wrap_aligned_alloc(size_t step, size_t size);
void __real_free(void *block), __wrap_free(void *block);
const rn_driver *__real_rn_cpu_driver(void), *__wrap_rn_cpu_driver(void);

void *__wrap_calloc(size_t count, size_t size) {
  return strike(FAULT_IN_ALLOCATOR, "calloc") ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
  if (strike(FAULT_IN_ALLOCATOR, "realloc")) return NULL;
  return block ? __real_realloc(block, size) : counted(__real_realloc(NULL, size));
}

void *__wrap_aligned_alloc(size_t step, size_t size) {
  return strike(FAULT_IN_ALLOCATOR, "aligned_alloc") ? NULL
                                                     : counted(__real_aligned_alloc(step, size));
}

void __wrap_free(void *block) {
  host_blocks -= block != NULL;
  __real_free(block);
}

const rn_driver *__wrap_rn_cpu_driver(void) {
  return wrapping_driver();
}

static rn_driver pretending;

static void start_pretending(void) {
  pretending = *__real_rn_cpu_driver();
  pretend_every_feature(&pretending);
}
// NOLINTEND(bugprone-reserved-identifier)

const rn_driver *wrapped_driver(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_pretending);
  return &pretending;
}

typedef struct entry {
  const char *name;
  struct entry *undone_by;
  bool undoes, always_acts, is_thread_state;
  atomic_long held; /* of an entry that undoes: how many calls of it are owed */
} entry;

static struct {
#define RN_LOADED(name, version, ...) entry name;
#include "driver/api.def"
} entries;

#define PAIRS(X)                                                                                   \
  X(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRelease)                                           \
  X(cuCtxCreate, cuCtxDestroy)                                                                     \
  X(cuStreamCreateWithPriority, cuStreamDestroy)                                                   \
  X(cuEventCreate, cuEventDestroy)                                                                 \
  X(cuMemAlloc, cuMemFree)                                                                         \
  X(cuMemAllocAsync, cuMemFreeAsync)                                                               \
  X(cuMemAllocManaged, cuMemFree)                                                                  \
  X(cuMemHostAlloc, cuMemFreeHost)                                                                 \
  X(cuMemHostRegister, cuMemHostUnregister)                                                        \
  X(cuMemAddressReserve, cuMemAddressFree)                                                         \
  X(cuMemCreate, cuMemRelease)                                                                     \
  X(cuMemMap, cuMemUnmap)                                                                          \
  X(cuModuleLoadDataEx, cuModuleUnload)                                                            \
  X(cuArray3DCreate, cuArrayDestroy)                                                               \
  X(cuMipmappedArrayCreate, cuMipmappedArrayDestroy)                                               \
  X(cuTexObjectCreate, cuTexObjectDestroy)                                                         \
  X(cuSurfObjectCreate, cuSurfObjectDestroy)                                                       \
  X(cuIpcOpenMemHandle, cuIpcCloseMemHandle)                                                       \
  X(cuIpcOpenEventHandle, cuEventDestroy)                                                          \
  X(cuGreenCtxCreate, cuGreenCtxDestroy)                                                           \
  X(cuGreenCtxStreamCreate, cuStreamDestroy)                                                       \
  X(cuLibraryLoadData, cuLibraryUnload)                                                            \
  X(cuImportExternalMemory, cuDestroyExternalMemory)                                               \
  X(cuExternalMemoryGetMappedBuffer, cuMemFree)                                                    \
  X(cuExternalMemoryGetMappedMipmappedArray, cuMipmappedArrayDestroy)                              \
  X(cuImportExternalSemaphore, cuDestroyExternalSemaphore)                                         \
  X(cuMemImportFromShareableHandle, cuMemRelease)                                                  \
  X(cuMemAllocFromPoolAsync, cuMemFree)                                                            \
  X(cuMemPoolImportPointer, cuMemFree)                                                             \
  X(cuMemPoolImportFromShareableHandle, cuMemPoolDestroy)                                          \
  X(cuGraphicsGLRegisterBuffer, cuGraphicsUnregisterResource)                                      \
  X(cuGraphicsGLRegisterImage, cuGraphicsUnregisterResource)                                       \
  X(cuLinkCreate, cuLinkDestroy)                                                                   \
  X(cuUserObjectCreate, cuUserObjectRelease)                                                       \
  X(cuGraphCreate, cuGraphDestroy)                                                                 \
  X(cuStreamEndCapture, cuGraphDestroy)                                                            \
  X(cuGraphInstantiateWithFlags, cuGraphExecDestroy)

const char *unbalanced_entry(void) {
#define CHECK_BALANCE(make, undo)                                                                  \
  if (entries.undo.held) return #make;
  PAIRS(CHECK_BALANCE)
  return NULL;
}

/* The status to give in place of the driver's, or REIN_OK. */
static rein_status intercept(const entry *called) {
  if (before_driver_call) before_driver_call(called->name);
  if (called->is_thread_state && planned_fault.struck) return REIN_OK;
  return strike(FAULT_IN_DRIVER, called->name);
}

static rein_status conclude(entry *called, rein_status fault, rein_status status) {
  if (called->undone_by && !fault && !status) called->undone_by->held++;
  bool is_still_mapped = called == &entries.cuMemUnmap && status == REIN_ERROR_OUT_OF_MEMORY;
  if (called == &entries.cuMemFreeAsync) called = &entries.cuMemFree; /* either frees a pool's */
  if (called->undoes && !is_still_mapped) called->held--;
  return fault ? fault : status;
}

#define RN_LOADED(name, version, symbols, ...)                                                     \
  static rein_status wrap_##name RN_API_PARAMETERS(__VA_ARGS__) {                                  \
    rein_status fault = intercept(&entries.name);                                                  \
    if (fault && !entries.name.always_acts) return fault;                                          \
    return conclude(&entries.name, fault, wrapped_driver()->name RN_API_ARGUMENTS(__VA_ARGS__));   \
  }
#include "driver/api.def"

/* A capture ends whatever the answer, and only a success gives its graph. */
static rein_status end_capture(rn_cu_stream stream, rn_cu_graph *graph) {
  rein_status status = wrap_cuStreamEndCapture(stream, graph);
  if (status == REIN_OK || !*graph) return status;
  wrapped_driver()->cuGraphDestroy(*graph);
  *graph = NULL;
  return status;
}

/* Only entering relaxed mode can fail: nothing could make up for a failure to leave it. */
static rein_status exchange_capture_mode(int *mode) {
  return *mode == RN_CU_STREAM_CAPTURE_MODE_RELAXED
             ? wrap_cuThreadExchangeStreamCaptureMode(mode)
             : wrapped_driver()->cuThreadExchangeStreamCaptureMode(mode);
}

static rn_driver table;

static void fill_table(void) {
  table = *wrapped_driver();
#define RN_LOADED(function, version, ...)                                                          \
  table.function = wrap_##function;                                                                \
  entries.function.name = #function;
#include "driver/api.def"
  table.cuStreamEndCapture = end_capture;
  table.cuThreadExchangeStreamCaptureMode = exchange_capture_mode;
  table.capabilities.shares_host_memory = false;

#define PAIR(make, undo)                                                                           \
  entries.make.undone_by = &entries.undo;                                                          \
  entries.undo.undoes = entries.undo.always_acts = true;
  PAIRS(PAIR)
  entries.cuCtxPopCurrent.always_acts = entries.cuStreamEndCapture.always_acts = true;
  entries.cuCtxSynchronize.always_acts = entries.cuStreamSynchronize.always_acts = true;
  entries.cuCtxGetCurrent.is_thread_state = entries.cuCtxPushCurrent.is_thread_state = true;
  entries.cuThreadExchangeStreamCaptureMode.is_thread_state = true;
}

rn_driver *wrapping_driver(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_table);
  return &table;
}
