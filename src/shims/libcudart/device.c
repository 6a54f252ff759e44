/* The current device. It is that of the thread's driver context, whoever made it current; a thread
 * with none gets a primary context when it first needs one. */
#include <pthread.h>

#include "shims/libcudart/call.h"

#define MOST_DEVICES 64
#define FLAGS_ARE_VALID 1 /* for cudaInitDevice */

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static rn_cu_context primaries[MOST_DEVICES]; /* those that the runtime has retained */
static _Thread_local int chosen_device;

/* A reset, by anyone, leaves the context's handle inactive until it is retained again. */
rein_status rn_rt_primary_context(int device, rn_cu_context *context) {
  if (device < 0 || device >= MOST_DEVICES) return REIN_ERROR_INVALID_DEVICE;
  unsigned flags;
  int active;
  pthread_mutex_lock(&mutex);
  rein_status status = DRIVER->cuDevicePrimaryCtxGetState(device, &flags, &active);
  if (status == REIN_OK && !(active && primaries[device]))
    status = DRIVER->cuDevicePrimaryCtxRetain(&primaries[device], device);
  *context = primaries[device];
  pthread_mutex_unlock(&mutex);
  return status;
}

rn_cu_context rn_rt_current_context(void) {
  rn_cu_context context = NULL;
  DRIVER->cuCtxGetCurrent(&context);
  return context;
}

/* -1 for a context that this runtime has not retained. */
static int device_with_primary(rn_cu_context context) {
  int device = 0;
  pthread_mutex_lock(&mutex);
  while (device < MOST_DEVICES && primaries[device] != context)
    device++;
  pthread_mutex_unlock(&mutex);
  return device < MOST_DEVICES ? device : -1;
}

/* A shared library may have a runtime of its own, which knows nothing of the context that another
 * has made current and then reset. */
static bool is_live(rn_cu_context context, int *device) {
  return context && DRIVER->cuCtxGetDevice(device) != REIN_ERROR_CONTEXT_IS_DESTROYED;
}

static int current_device(void) {
  rn_cu_context context = rn_rt_current_context();
  int device = context ? device_with_primary(context) : -1;
  return device >= 0 || is_live(context, &device) ? device : chosen_device;
}

static rein_status bind_primary(int device) {
  rn_cu_context context;
  REIN_TRY(rn_rt_primary_context(device, &context));
  chosen_device = device;
  return DRIVER->cuCtxSetCurrent(context);
}

rein_status rn_rt_need_context(void) {
  REIN_TRY(rn_rt_need_driver());
  rn_cu_context context;
  REIN_TRY(DRIVER->cuCtxGetCurrent(&context));
  int device = context ? device_with_primary(context) : -1;
  if (device >= 0) return rn_rt_primary_context(device, &context);
  return is_live(context, &device) ? REIN_OK : bind_primary(chosen_device);
}

RN_RT_QUERY(cudaSetDevice, (int, device)) {
  return bind_primary(device);
}

RN_RT_QUERY(cudaGetDevice, (int *, device)) {
  RN_RT_REQUIRE(device);
  *device = current_device();
  return REIN_OK;
}

RN_RT_QUERY(cudaSetValidDevices, (const int *, devices), (int, count)) {
  RN_RT_REQUIRE(count >= 0 && (devices || !count));
  for (int i = 0; i < count; i++)
    REIN_TRY(DRIVER->cuDeviceGet(&(rn_cu_device){0}, devices[i]));
  chosen_device = count ? devices[0] : 0;
  return REIN_OK;
}

/* Programs count on this to finish their kernels and print their output, whether or not they
 * failed. */
RN_RT_QUERY(cudaDeviceReset, (void, )) {
  int device = current_device();
  if (is_live(rn_rt_current_context(), &device)) DRIVER->cuCtxSynchronize();
  return DRIVER->cuDevicePrimaryCtxReset(device);
}

/* Host memory is always mapped, so that flag is neither set nor cleared. */
static rein_status set_flags(int device, unsigned flags) {
  return DRIVER->cuDevicePrimaryCtxSetFlags(device, flags & ~(unsigned)RN_CU_CTX_MAP_HOST);
}

RN_RT_QUERY(cudaSetDeviceFlags, (unsigned, flags)) {
  return set_flags(current_device(), flags);
}

RN_RT_QUERY(cudaGetDeviceFlags, (unsigned *, flags)) {
  RN_RT_REQUIRE(flags);
  REIN_TRY(DRIVER->cuDevicePrimaryCtxGetState(current_device(), flags, &(int){0}));
  *flags |= RN_CU_CTX_MAP_HOST;
  return REIN_OK;
}

RN_RT_QUERY(cudaInitDevice, (int, device), (unsigned, device_flags), (unsigned, flags)) {
  RN_RT_REQUIRE(flags <= FLAGS_ARE_VALID);
  if (flags) REIN_TRY(set_flags(device, device_flags));
  return rn_rt_primary_context(device, &(rn_cu_context){0});
}

RN_RT_CALL(cudaDeviceEnablePeerAccess, (int, device), (unsigned, flags)) {
  rn_cu_context peer;
  REIN_TRY(rn_rt_primary_context(device, &peer));
  return DRIVER->cuCtxEnablePeerAccess(peer, flags);
}

RN_RT_CALL(cudaDeviceDisablePeerAccess, (int, device)) {
  rn_cu_context peer;
  REIN_TRY(rn_rt_primary_context(device, &peer));
  return DRIVER->cuCtxDisablePeerAccess(peer);
}

RN_RT_CALL(cudaStreamCreate, (rn_cu_stream *, stream)) {
  return DRIVER->cuStreamCreate(stream, 0);
}

RN_RT_CALL(cudaEventCreate, (rn_cu_event *, event)) {
  return DRIVER->cuEventCreate(event, 0);
}

#if RN_RT_VERSION < 13000
RN_RT_QUERY(cudaThreadExit, (void, )) {
  return cudaDeviceReset();
}
#endif
