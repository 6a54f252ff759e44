/* Expressions, parameters and the comparing of values. */
#include <math.h>

#include "measure/tuning/expression.h"
#include "measure/tuning/space.h"
#include "measure/tuning/values.h"
#include "support/check.h"

enum { N = 100, ZERO = 0 };

static rein_status find(const void *user, rn_span name, int64_t *value) {
  (void)user;
  *value = *name.data == 'N' ? N : ZERO;
  return REIN_OK;
}

static rein_status evaluate(const char *text, int64_t *value) {
  return rn_expressions_evaluate(text, &(rn_names){find, NULL}, 1, value, &(size_t){0});
}

static int64_t value_of(const char *text) {
  int64_t value;
  assert_ok(evaluate(text, &value));
  return value;
}

#pragma GCC diagnostic ignored "-Wparentheses"
#define assert_as_in_c(expression) assert_int_equal(value_of(#expression), expression)

static void expressions_mean_what_they_do_in_c(void **state) {
  (void)state;
  assert_as_in_c(1 + 2 * N - 7 / 2 % 2);
  assert_as_in_c(N - 3 - 4 + -N / 7 + -N % 7);
  assert_as_in_c(1 << 2 + 3 >> 1 | 5 ^ 3 & N);
  assert_as_in_c((N >= 100) + (N <= 99) * 2 + (N < 101) * 4 + (N > 100) * 8 + (N != 0x64) * 16);
  assert_as_in_c(!ZERO + ~N + +3);
  assert_as_in_c(ZERO ? 1 : N > 5 ? 2 : 3);
  assert_int_equal(value_of("N == 100 || N == 2 && ZERO"), 1);
  assert_int_equal(value_of(" cdiv(N, 32) * min(2, N) + max(-1, true) "), 9);
  assert_int_equal(value_of("ZERO && N / ZERO || (ZERO ? N % ZERO : 1) || 1 / 0"), 1);
}

static void mistakes_are_named(void **state) {
  (void)state;
  int64_t value;
  char deep[1000] = {0};
  assert_fails(evaluate("N / ZERO", &value), REIN_ERROR_OUT_OF_BOUNDS,
               "/ is undefined for 100 and 0");
  assert_fails(evaluate("N << 60", &value), REIN_ERROR_OUT_OF_BOUNDS, "<<");
  assert_fails(evaluate("N +", &value), REIN_ERROR_INVALID_VALUE, "at its end");
  assert_fails(evaluate("(N", &value), REIN_ERROR_INVALID_VALUE, "expected )");
  assert_fails(evaluate("1.5", &value), REIN_ERROR_INVALID_VALUE, "\".5\"");
  assert_fails(evaluate("010", &value), REIN_ERROR_INVALID_VALUE, "010");
  assert_fails(evaluate("99999999999999999999", &value), REIN_ERROR_INVALID_VALUE, "integer");
  assert_fails(evaluate("ceil(N)", &value), REIN_ERROR_INVALID_VALUE, "cdiv");
  assert_fails(evaluate("1, 2", &value), REIN_ERROR_INVALID_VALUE, "more than 1 value");
  assert_fails(evaluate(memset(deep, '(', sizeof deep - 1), &value), REIN_ERROR_INVALID_VALUE,
               "deep");
}

static rein_status read_space(const char *const *params) {
  RN_AT_EXIT(rn_space_free) rn_space space = {0};
  return rn_space_read(params, &space);
}

static void parameters_hold_numbers_and_types(void **state) {
  (void)state;
  RN_AT_EXIT(rn_space_free) rn_space space = {0};
  rn_point point;
  uint64_t number;
  assert_ok(rn_space_read(REIN_STRINGS(" T = unsigned int, pair<int, float> ", "N=-1,0x10,1<<5"),
                          &space));
  assert_int_equal(space.size, 6);
  rn_space_point(&space, 4, &point);
  assert_string_equal(point.name, "T=pair<int, float> N=0x10");
  assert_int_equal(point.values[1], 16);
  assert_true(rn_space_find(&space, "N=1<<5 T=unsigned int", &number) && number == 2);
  assert_false(rn_space_find(&space, "N=-1", &number));
  assert_false(rn_space_find(&space, "T=int N=-1", &number));

  assert_fails(read_space(REIN_STRINGS("TILE")), REIN_ERROR_INVALID_VALUE, "NAME=VALUE");
  assert_fails(read_space(REIN_STRINGS("A=1,")), REIN_ERROR_INVALID_VALUE, "each value");
  assert_fails(read_space(REIN_STRINGS("A=1,1")), REIN_ERROR_INVALID_VALUE, "1 twice");
  assert_fails(read_space(REIN_STRINGS("A=1", "A=2")), REIN_ERROR_INVALID_VALUE, "given twice");
}

static void a_parameters_type_tells_its_format(void **state) {
  (void)state;
  const struct {
    const char *type;
    rein_format format;
  } cases[] = {{"const float *__restrict__ x", REIN_FORMAT_F32},
               {"float4 const*", REIN_FORMAT_F32},
               {"double out[]", REIN_FORMAT_F64},
               {"__half2*", REIN_FORMAT_F16},
               {"__nv_bfloat162 *", REIN_FORMAT_BF16},
               {"thrust::complex<double>*", REIN_FORMAT_F64},
               {"int *half", 0},
               {"float **rows", 0},
               {"pair<float, int>*", 0}};
  for (size_t i = 0; i < RN_COUNT(cases); i++)
    assert_int_equal(rn_format_pointed_to(cases[i].type), cases[i].format);
}

static char difference[200];

#define AGREE(type, format, tolerance, got, ...)                                                   \
  rn_values_agree((const char *)(got), (const char *)(const type[]){__VA_ARGS__}, sizeof(got),     \
                  format, tolerance, difference, sizeof difference)

static void floats_agree_within_a_tolerance(void **state) {
  (void)state;
  const float got[] = {1.00001F, 1e-6F, NAN, INFINITY, 1e30F, 2};
  assert_true(AGREE(float, REIN_FORMAT_F32, NULL, got, 1, 0, -NAN, INFINITY, 1e30F, 2));
  assert_false(AGREE(float, REIN_FORMAT_F32, NULL, got, 1, 0, NAN, INFINITY, 1e30F, 2.01F));
  assert_contains(difference, "element 5 is 2, not 2.0");
  assert_false(AGREE(float, REIN_FORMAT_F32, NULL, got, 1, 0, 1, INFINITY, 1e30F, 2));
  assert_false(AGREE(float, REIN_FORMAT_F32, NULL, got, 1, 0, NAN, -INFINITY, 1e30F, 2));
  assert_false(
      AGREE(float, REIN_FORMAT_F32, &(rein_tolerance){0}, got, 1, 1e-6F, NAN, INFINITY, 1e30F, 2));
  assert_false(AGREE(float, 0, NULL, got, 1, 1e-6F, NAN, INFINITY, 1e30F, 2));
  assert_contains(difference, "give its type");

  const uint16_t halves[] = {0x3c01, 0xc000, 0x0001};
  assert_true(AGREE(uint16_t, REIN_FORMAT_F16, NULL, halves, 0x3c00, 0xc000, 0));
  assert_false(AGREE(uint16_t, REIN_FORMAT_F16, NULL, halves, 0x3c00, 0xc200, 0));
  assert_contains(difference, "element 1 is -2, not -3");
  assert_false(AGREE(uint16_t, REIN_FORMAT_BF16, NULL, halves, 0x3c01, 0xc040, 1));
  assert_contains(difference, "element 1 is -2, not -3");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(expressions_mean_what_they_do_in_c),
      cmocka_unit_test(mistakes_are_named),
      cmocka_unit_test(parameters_hold_numbers_and_types),
      cmocka_unit_test(a_parameters_type_tells_its_format),
      cmocka_unit_test(floats_agree_within_a_tolerance),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
