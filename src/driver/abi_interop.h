/* The part of the driver's binary interface for other APIs' memory and semaphores. */
#ifndef RN_DRIVER_ABI_INTEROP_H
#define RN_DRIVER_ABI_INTEROP_H

#include "driver/abi_texture.h"

typedef struct rn_cu_external_memory_ *rn_cu_external_memory;
typedef struct rn_cu_semaphore_ *rn_cu_semaphore;
typedef struct rn_cu_graphics_ *rn_cu_graphics;

/* The driver spells this one CUDA_EXTERNAL_MEMORY_DEDICATED. */
#define RN_CU_EXTERNAL_MEMORY_DEDICATED 1

typedef union rn_cu_os_handle {
  struct {
    void *handle;
    const void *name;
  } win32;
  int fd;
} rn_cu_os_handle;

typedef struct rn_cu_external_source {
  int type;
  rn_cu_os_handle handle;
  unsigned long long size;
  unsigned flags, unused[16];
} rn_cu_external_source;

typedef struct rn_cu_external_range {
  unsigned long long offset, size;
  unsigned flags, unused[16];
} rn_cu_external_range;

typedef struct rn_cu_external_image {
  unsigned long long offset;
  rn_cu_array_shape shape;
  unsigned levels, unused[16];
} rn_cu_external_image;

typedef struct rn_cu_semaphore_source {
  int type;
  rn_cu_os_handle handle;
  unsigned flags, unused[16];
} rn_cu_semaphore_source;

/* The parameters of a signal or of a wait, which differ only in what rein leaves unused. */
typedef struct rn_cu_semaphore_value {
  unsigned long long value, unused[8];
  unsigned flags, unused_tail[16];
} rn_cu_semaphore_value;

#endif
