#pragma once
#include "c/assert.h"
#include "c/ctype.h"
#include "c/limits.h"
#include "c/math.h"
#include "c/stdio.h"
#include "c/stdlib.h"
#include "c/string.h"
#include "c/sys/types.h"
#include "c/time.h"

#define __REIN_TO_GLOBAL(name) using ::__rein_promoted::name;
__REIN_MATH_FUNCTIONS(__REIN_TO_GLOBAL, __REIN_TO_GLOBAL)
