#pragma once
#include "c/stddef.h"

typedef unsigned char u_char, u_int8_t;
typedef unsigned short ushort, u_short, u_int16_t;
typedef unsigned uint, u_int, u_int32_t;
typedef unsigned long ulong, u_long;
typedef unsigned __REIN_INT64 u_int64_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef __REIN_INT64 int64_t;
typedef ptrdiff_t ssize_t, off_t;
