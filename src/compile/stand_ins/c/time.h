#pragma once
#include "c/stddef.h"

#define CLOCKS_PER_SEC ((::clock_t)1000000)
#define TIME_UTC 1

typedef __REIN_INT64 time_t;

/* Some versions of libcu++ define these themselves. */
#ifndef __REIN_CSTDINT
struct timespec {
  time_t tv_sec;
  long tv_nsec;
};
struct tm {
  int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
  long tm_gmtoff;
  const char *tm_zone;
};
namespace __rein_std {
using ::timespec;
using ::tm;
} // namespace __rein_std
#endif

namespace __rein_std {
using ::clock;
using ::clock_t;
using ::time_t;
} // namespace __rein_std
