#pragma once
#include "minimal/stddef.h"

#include "c/stddef.h"

namespace __rein_std {
using ::memcpy;
using ::memset;
} // namespace __rein_std
