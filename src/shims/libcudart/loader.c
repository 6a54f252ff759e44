/* Opens the driver, and hands out its entry points. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "shims/libcudart/call.h"

RN_RT_API rein_status cudaDriverGetVersion(int *version);
RN_RT_API rein_status cudaRuntimeGetVersion(int *version);

_Thread_local bool rn_rt_per_thread;
rn_driver rn_rt_drivers[2];

static rein_status (*get_entry)(const char *name, void **entry, int version, uint64_t flags,
                                int *outcome);
static rein_status driver_status;

/* The caller removes its own arguments on every supported system, so this can ignore them. */
static rein_status too_new(void) {
  return REIN_ERROR_CALL_REQUIRES_NEWER_DRIVER;
}

static void load_table(rn_driver *driver, uint64_t stream) {
  static const struct {
    const char *name;
    int version;
    size_t offset;
  } rows[] = {
#define RN_ENTRY(name, version, ...) {#name, version, offsetof(rn_driver, name)},
#define RN_REVISED(name, revision, version, ...)                                                   \
  {#name, version, offsetof(rn_driver, name##_##revision)},
#include "driver/api.def"
  };
  for (size_t i = 0; i < RN_COUNT(rows); i++) {
    void *entry = NULL;
    get_entry(rows[i].name, &entry, rows[i].version, stream, NULL);
    __typeof__(too_new) *refusal = too_new;
    memcpy((char *)driver + rows[i].offset, entry ? (void *)&entry : &refusal, sizeof entry);
  }
}

static void open_driver(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  void *symbol = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
  if (!symbol) {
    fputs("rein: this program has rein's CUDA runtime and found no driver; run it with "
          "`rein exec --` in front\n",
          stderr);
    driver_status = RN_RT_ERROR(InsufficientDriver);
    return;
  }
  memcpy(&get_entry, &symbol, sizeof symbol);
  load_table(&rn_rt_drivers[false], RN_CU_GET_PROC_ADDRESS_LEGACY_STREAM);
  load_table(&rn_rt_drivers[true], RN_CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  driver_status = DRIVER->cuInit(0);
}

rein_status rn_rt_need_driver(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, open_driver);
  return driver_status;
}

/* Programs ask for this to learn whether there is a driver, so having none is no error. */
rein_status cudaDriverGetVersion(int *version) {
  if (!version) return rn_rt_finish(__func__, REIN_ERROR_INVALID_VALUE);
  *version = 0;
  rn_rt_need_driver();
  return get_entry ? DRIVER->cuDriverGetVersion(version) : REIN_OK;
}

rein_status cudaRuntimeGetVersion(int *version) {
  if (version) *version = RN_RT_VERSION;
  return rn_rt_finish(__func__, version ? REIN_OK : REIN_ERROR_INVALID_VALUE);
}

RN_RT_STREAM_CALL(cudaGetDriverEntryPointByVersion, ptsz, (const char *, name), (void **, entry),
                  (unsigned, version), (unsigned long long, flags), (int *, outcome)) {
  if (!flags && rn_rt_per_thread) flags = RN_CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  return get_entry(name, entry, (int)version, flags, outcome);
}

RN_RT_STREAM_CALL(cudaGetDriverEntryPoint, ptsz, (const char *, name), (void **, entry),
                  (unsigned long long, flags), (int *, outcome)) {
  return cudaGetDriverEntryPointByVersion(name, entry, (unsigned)RN_RT_VERSION, flags, outcome);
}
