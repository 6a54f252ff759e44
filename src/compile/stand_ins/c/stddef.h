#pragma once
#include "minimal/stddef.h"

#include "std.h"

#define offsetof(type, member) ((::size_t)__INTADDR__(&((type *)0)->member))

typedef long double max_align_t;
typedef decltype(nullptr) nullptr_t;

namespace __rein_std {
using ::max_align_t;
using ::nullptr_t;
} // namespace __rein_std
