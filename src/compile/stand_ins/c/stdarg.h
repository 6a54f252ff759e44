#pragma once
#include "std.h"

namespace __rein_std {
using ::va_list;
}
