-include
#pragma once
#include <stdint.h>
#include "self.h" // it's
 %: /* a */ include \
  <cmath>
#if __has_include("absent.h") || defined(__has_include) && 1'000
#include_next <limits>
#define HEADER "self.h"
#include HEADER
#endif
const char *text = R"x(
#include <no.h>
)x";
extern "C" __global__ void __launch_bounds__(32) k(const float *x /* , */, size_t n) {}
