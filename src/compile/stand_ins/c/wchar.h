#pragma once
#include "c/stddef.h"

#define WCHAR_MIN (-2147483647 - 1)
#define WCHAR_MAX 2147483647
#define WEOF 0xffffffffU

typedef unsigned wint_t;

namespace __rein_std {
using ::wint_t;
}
