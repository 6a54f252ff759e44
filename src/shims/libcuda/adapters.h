/* The CPU device as libcuda.so.1: the entry points that programs call and rein itself does not. */
#ifndef RN_SHIMS_LIBCUDA_ADAPTERS_H
#define RN_SHIMS_LIBCUDA_ADAPTERS_H

#include "cpu/driver/entry.h"

typedef struct rn_context_options {
  void *affinity;
  int affinity_count;
  void *graphics;
} rn_context_options;

typedef struct rn_copy_2d {
  struct {
    size_t x_bytes, y;
    int memory_type;
    void *host;
    rn_cu_address address;
    void *array;
    size_t pitch;
  } from, to;
  size_t width_bytes, height;
} rn_copy_2d;

#define RN_ENTRY(name, version, parameters) rein_status rn_sw_##name parameters;
#include "shims/libcuda/adapters.def"
#undef RN_ENTRY

#define RN_SW_LACKS(what) RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the CPU device has no " what)

#endif
