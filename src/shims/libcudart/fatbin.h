/* Loads the device code that nvcc put in a program. */
#ifndef RN_SHIMS_LIBCUDART_FATBIN_H
#define RN_SHIMS_LIBCUDART_FATBIN_H

#include "shims/libcudart/call.h"

typedef struct rn_rt_fatbin_wrapper {
  int magic, version;
  void *fatbin;
  void **inputs; /* with -rdc, the fatbins that were linked, and then NULL */
} rn_rt_fatbin_wrapper;

rein_status rn_rt_load_fatbin(const rn_rt_fatbin_wrapper *wrapper, rn_cu_library *library);

#endif
