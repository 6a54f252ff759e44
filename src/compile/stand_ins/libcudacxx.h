#pragma once
#include "c/stddef.h"

/* A name that __rein_std has itself, such as sqrt, is found without looking here. */
namespace __rein_std {
using namespace ::cuda::std;
}
