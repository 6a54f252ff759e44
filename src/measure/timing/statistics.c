#include "measure/timing/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"

/* How many standard deviations of a normal distribution hold 95% and 99% of it. */
#define Z_95 1.960
#define Z_99 2.576

rein_status rn_series_add(rn_series *series, double value) {
  if (!RN_RESERVE(series->values, series->capacity, series->count + 1) ||
      !RN_RESERVE(series->sorted, series->sorted_capacity, series->count + 1))
    return rn_fail_memory();
  series->values[series->count++] = value;
  return REIN_OK;
}

void rn_series_free(rn_series *series) {
  rn_free(series->values);
  rn_free(series->sorted);
  *series = (rn_series){0};
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Leaves that part in order at the start of `sorted`. */
static double median_of_part(rn_series *series, size_t first, size_t count) {
  memcpy(series->sorted, series->values + first, count * sizeof(double));
  qsort(series->sorted, count, sizeof(double), compare);
  return (series->sorted[(count - 1) / 2] + series->sorted[count / 2]) / 2;
}

double rn_series_median(rn_series *series) {
  return median_of_part(series, 0, series->count);
}

void rn_series_summarize(rn_series *series, rein_timing *timing) {
  const double *sorted = series->sorted;
  size_t count = series->count, last = count - 1;
  /* How many samples lie below the true median is binomial, whatever their distribution. */
  size_t outside = (size_t)fmax(0, ((double)count - Z_95 * sqrt((double)count) - 1) / 2);
  timing->samples = count;
  timing->median_us = rn_series_median(series);
  timing->low_us = sorted[outside];
  timing->high_us = sorted[last - outside];
  timing->lower_quartile_us = sorted[count / 4];
  timing->upper_quartile_us = sorted[last - count / 4];
  timing->least_us = sorted[0];
  timing->most_us = sorted[last];
}

bool rn_series_is_steady(rn_series *series, double margin) {
  size_t half = series->count / 2;
  rein_timing whole;
  rn_series_summarize(series, &whole);
  return half > 0 && whole.high_us - whole.low_us <= 2 * margin &&
         fabs(median_of_part(series, 0, half) - median_of_part(series, half, half)) <= 2 * margin;
}

/* Student's t in place of Z_99, by the first terms of its expansion. */
static double t_99(double freedom) {
  const double z = Z_99;
  return z + (pow(z, 3) + z) / (4 * freedom) +
         (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / (96 * freedom * freedom);
}

/* The standard error is Yuen's: from the variance with the trimmed samples moved to the cuts. */
double rn_series_trimmed_mean(rn_series *series, double *margin) {
  const double *sorted = series->sorted;
  size_t count = series->count, cut = count / 5;
  double kept = (double)(count - 2 * cut), sum = 0, squares = 0;
  rn_series_median(series);
  double least = sorted[cut], most = sorted[count - 1 - cut];
  for (size_t i = cut; i < count - cut; i++)
    sum += sorted[i];
  double centre = (sum + (double)cut * (least + most)) / (double)count;
  for (size_t i = 0; i < count; i++)
    squares += pow(fmin(fmax(sorted[i], least), most) - centre, 2);
  *margin = kept > 2 ? t_99(kept - 1) * sqrt(squares / (kept * (kept - 1))) : INFINITY;
  return sum / kept;
}

uint64_t rn_random(uint64_t *state) {
  uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
  mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
  return mixed ^ mixed >> 31;
}
