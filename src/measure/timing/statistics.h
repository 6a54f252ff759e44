/* Estimates from samples. They rest on ranks and trimming, since timings have long tails. */
#ifndef RN_MEASURE_TIMING_STATISTICS_H
#define RN_MEASURE_TIMING_STATISTICS_H

#include <rein/timing.h>

#include "base/error.h"

/* Samples in the order that they were taken. Zero is empty. */
typedef struct rn_series {
  double *values, *sorted;
  size_t count, capacity, sorted_capacity;
} rn_series;

rein_status rn_series_add(rn_series *series, double value);
void rn_series_free(rn_series *series);

/* The rest need at least one sample. */

double rn_series_median(rn_series *series);

/* Sets the count and the order statistics of `timing`. */
void rn_series_summarize(rn_series *series, rein_timing *timing);

/* Whether the median is known to within `margin`, and the earlier and later halves agree on it. */
bool rn_series_is_steady(rn_series *series, double margin);

/* The mean of the middle three fifths. `*margin` is half of its 99% confidence interval. */
double rn_series_trimmed_mean(rn_series *series, double *margin);

/* The next number of the sequence seeded by `*state` (SplitMix64). */
uint64_t rn_random(uint64_t *state);

#endif
