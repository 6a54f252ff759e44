/* cudaDeviceProp, whose layout is another in each major version. */
#ifndef RN_SHIMS_LIBCUDART_PROPERTIES_H
#define RN_SHIMS_LIBCUDART_PROPERTIES_H

#include "driver/driver.h"

#if RN_RT_VERSION >= 13000
#define RN_PROPERTY_OF_12(...)
#define RN_PROPERTY_OF_13 RN_PROPERTY
#define RN_RT_RESERVED_PROPERTIES 56
#else
#define RN_PROPERTY_OF_12 RN_PROPERTY
#define RN_PROPERTY_OF_13(...)
#define RN_RT_RESERVED_PROPERTIES 63
#endif

typedef struct rn_rt_properties {
  char name[256];
  rn_cu_uuid uuid;
  char windows_identity[12];
  size_t totalGlobalMem;
#define RN_PROPERTY(type, name, ...) type name[sizeof((int[]){__VA_ARGS__}) / sizeof(int)];
#include "shims/libcudart/properties.def"
#undef RN_PROPERTY
  int reserved[RN_RT_RESERVED_PROPERTIES];
} rn_rt_properties;

#endif
