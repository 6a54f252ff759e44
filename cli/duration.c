#include "duration.h"

#include <stdio.h>

cli_duration cli_duration_of(double us) {
  cli_duration duration;
  const char *unit = us < 1e3 ? "us" : us < 1e6 ? "ms" : "s";
  snprintf(duration.text, sizeof duration.text, "%.2f %s",
           us < 1e3   ? us
           : us < 1e6 ? us / 1e3
                      : us / 1e6,
           unit);
  return duration;
}
