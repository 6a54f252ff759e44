/* Spellings that ptxas still accepts, though compilers no longer write them. Each stores 7. */
#include "support/device.h"

#define PTX_1_3 ".version 1.3\n.target sm_10\n"
#define PTX_2_1 ".version 2.1\n.target sm_20\n"
#define PTX_2_3 ".version 2.3\n.target sm_20\n.address_size 64\n"
#define REGISTERS ".reg .u64 %p; .reg .u32 %r<3>; .reg .f32 %f<2>;"
#define STORE "ld.param.u64 %p, [out]; st.global.u32 [%p], %r1; exit; }"
#define KERNEL(body) ".entry k(.param .u64 out) {" REGISTERS body STORE

static void assert_stores_seven(void **state, const char *ptx) {
  const test_device *on = *state;
  HOLD(rein_function, kernel, test_load_kernel(on->context, ptx, "k"));
  REIN_SCOPED(rein_buffer, out);
  uint32_t got = 0;
  assert_ok(rein_buffer_create_from(on->stream, &got, sizeof got, NULL, &out));
  assert_ok(rein_launch(on->stream, kernel, ONE_THREAD, REIN_ARGS(out)));
  assert_ok(rein_download(on->stream, &got, out, 0, sizeof got));
  assert_int_equal(got, 7);
}

static void functions_share_a_local_variable_of_the_module(void **state) {
  /* An H200 stores 9 here, as if the function's own array overlapped another. */
  if (((const test_device *)*state)->device.kind == REIN_GPU) skip();
  assert_stores_seven(state,
                      PTX_2_3 ".local .u32 slot[2];\n"
                              ".func set() { .local .u32 own[2]; st.local.u32 [slot+4], 4;"
                              "st.local.u32 [own], 9; st.local.u32 [own+4], 9; ret; }\n" KERNEL(
                                  ".local .u32 mine[2]; st.local.u32 [mine+4], 3; call set;"
                                  "ld.local.u32 %r0, [mine+4]; mov.u32 %r2, slot;"
                                  "ld.local.u32 %r1, [%r2+4]; add.u32 %r1, %r1, %r0;"));
}

static void any_statement_ends_a_prototype(void **state) {
  assert_stores_seven(state, PTX_2_3
                      ".func a()\n.file 1 \"k.cu\"\n.func b()\n.global .u32 v = 7;\n"
                      ".func a() { ret; }\n.func b() { ret; }\n" KERNEL("ld.global.u32 %r1, [v];"));
}

static void constants_name_their_bank(void **state) {
  assert_stores_seven(state, PTX_2_1 ".const[0] .u32 c = 7;\n" KERNEL("ld.const[0].u32 %r1, [c];"));
}

static void parameters_are_in_the_body_and_floats_name_no_rounding(void **state) {
  assert_stores_seven(state, PTX_1_3 ".entry k {" REGISTERS ".param .u64 out;"
                                     "mov.f32 %f0, 16.0; sqrt.f32 %f0, %f0; lg2.f32 %f1, %f0;"
                                     "div.f32 %f0, %f0, %f1; mad.f32 %f0, %f0, %f1, 3.0;"
                                     "cvt.rni.s32.f32 %r1, %f0;" STORE);
}

static void an_external_shared_array_has_the_size_that_it_states(void **state) {
  assert_stores_seven(state, TEST_PTX_HEADER ".extern .shared .align 4 .b8 a[512];\n"
                                             ".extern .shared .u32 b;\n" KERNEL(
                                                 "st.shared.u32 [a+508], 7; st.shared.u32 [a], 7;"
                                                 "st.shared.u32 [b], 1; ld.shared.u32 %r1, [a];"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(functions_share_a_local_variable_of_the_module),
      DEVICE_TEST(any_statement_ends_a_prototype),
      DEVICE_TEST(constants_name_their_bank),
      DEVICE_TEST(parameters_are_in_the_body_and_floats_name_no_rounding),
      DEVICE_TEST(an_external_shared_array_has_the_size_that_it_states),
  };
  return RUN_DEVICE_TESTS(tests);
}
