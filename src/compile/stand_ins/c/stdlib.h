#pragma once
#include "minimal/stddef.h"

#include "c/stddef.h"

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647

typedef struct {
  int quot, rem;
} div_t;
typedef struct {
  long quot, rem;
} ldiv_t;
typedef struct {
  long long quot, rem;
} lldiv_t;

namespace __rein_std {
using ::abs;
using ::div_t;
using ::free;
using ::labs;
using ::ldiv_t;
using ::llabs;
using ::lldiv_t;
using ::malloc;
} // namespace __rein_std
