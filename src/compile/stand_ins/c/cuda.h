#pragma once
#include "minimal/cuda.h"

#include "c/stdint.h"
#include "c/stdlib.h"

typedef unsigned long long CUdeviceptr, CUtexObject, CUsurfObject;
typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef struct alignas(__CUDACC_VER_MAJOR__ >= 13 ? 128 : 64) CUtensorMap_st {
  cuuint64_t opaque[16];
} CUtensorMap;
