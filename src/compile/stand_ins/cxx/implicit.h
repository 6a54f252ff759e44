#pragma once
#if __has_include(<cuda/std/type_traits>)
#include "cxx/algorithm"
#include "cxx/limits"
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#endif
