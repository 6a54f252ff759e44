/* Comparing arrays of numbers on the host. */
#ifndef RN_MEASURE_TUNING_VALUES_H
#define RN_MEASURE_TUNING_VALUES_H

#include <rein/tuner.h>

/* What a parameter such as "const float4 *x" points to, if that is made of one float format. Else
 * 0.
 */
rein_format rn_format_pointed_to(const char *c_type);

/* Floats are held to `tolerance`, or to their format's default if that is NULL, and anything else
 * must be equal. If they do not agree, `difference` says where first. */
bool rn_values_agree(const char *got, const char *expected, size_t size, rein_format format,
                     const rein_tolerance *tolerance, char *difference, size_t capacity);

#endif
