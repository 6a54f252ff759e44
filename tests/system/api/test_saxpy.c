/* saxpy.inc is the example that defines the API's style. It must work unchanged. */
#include <stdlib.h>

#include "support/device.h"

rein_status saxpy(const char *ptx, float a, const float *x, float *y, int n, float *ms);
#include "saxpy.inc"

static const char kernel[] = TEST_PTX_HEADER
    ".visible .entry saxpy(.param .f32 a, .param .u64 x, .param .u64 y, .param .u32 n) {\n"
    "  .reg .pred %p; .reg .u32 %r<4>; .reg .u64 %x, %y; .reg .f32 %f<3>;\n"
    "  mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x;\n"
    "  mad.lo.u32 %r0, %r0, %r1, %r2; ld.param.u32 %r3, [n];\n"
    "  setp.ge.u32 %p, %r0, %r3; @%p ret;\n"
    "  ld.param.u64 %x, [x]; mad.wide.u32 %x, %r0, 4, %x; ld.global.f32 %f1, [%x];\n"
    "  ld.param.u64 %y, [y]; mad.wide.u32 %y, %r0, 4, %y; ld.global.f32 %f2, [%y];\n"
    "  ld.param.f32 %f0, [a]; fma.rn.f32 %f2, %f0, %f1, %f2; st.global.f32 [%y], %f2;\n"
    "  ret;\n"
    "}\n";

static void it_computes_and_times_any_length(void **state) {
  (void)state;
  enum { LONGEST = 10007 };
  static float x[LONGEST + 1], y[LONGEST + 1];
  const int lengths[] = {0, 1, 256, 257, LONGEST};
  REIN_SCOPED(rein_context, held); /* so that the calls share one context */
  assert_ok(rein_primary_retain(test_find_device(), &held));
  for (size_t round = 0; round < sizeof lengths / sizeof *lengths; round++) {
    int n = lengths[round];
    float ms = -1;
    for (int i = 0; i <= n; i++)
      x[i] = (float)i, y[i] = 3;
    assert_ok(saxpy(kernel, 0.5F, x, y, n, &ms));
    assert_true(ms >= 0);
    for (int i = 0; i < n; i++)
      assert_true(y[i] == 0.5F * (float)i + 3);
    assert_true(y[n] == 3);
  }
}

static void a_failure_is_explained_and_leaks_nothing(void **state) {
  (void)state;
  float x = 1, y = 2, ms;
  bool active;
  assert_fails(saxpy(TEST_PTX_HEADER ".visible .entry other() { ret; }", 1, &x, &y, 1, &ms),
               REIN_ERROR_NOT_FOUND, "other");
  assert_fails(saxpy(TEST_PTX_HEADER ".visible .entry saxpy() { ret; }", 1, &x, &y, 1, &ms),
               REIN_ERROR_ARGUMENT_MISMATCH, "saxpy");
  assert_fails(saxpy(TEST_PTX_HEADER ".visible .entry saxpy( {", 1, &x, &y, 1, &ms),
               REIN_ERROR_INVALID_PTX, "saxpy.ptx");
  assert_true(y == 2);
  assert_ok(rein_primary_state(test_find_device(), &active, NULL));
  assert_false(active);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_computes_and_times_any_length),
      cmocka_unit_test(a_failure_is_explained_and_leaks_nothing),
  };
  setenv("REIN_DEVICE", "cpu", 0);
  test_find_device();
  return cmocka_run_group_tests(tests, NULL, NULL);
}
