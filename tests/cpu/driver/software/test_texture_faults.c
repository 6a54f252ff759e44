/* How long textures, surfaces and arrays last, and what a kernel that misuses one is told. */
#include <stdio.h>
#include <stdlib.h>

#include <rein/error.h>

#include "cpu/driver/raw.h"

#define TEX_2D "tex.2d.v4.u32.s32 {%v,_,_,_},[%object,{1,1}];"

static rn_cu_address word;
static rn_cu_texture_source plane;
static rn_cu_texture texture, surface;

/* A texture and a surface of a 2 x 2 array, which holds 1 to 4. */
static int make_objects(void **state) {
  raw_setup(state);
  word = new_words(1);
  plane = (rn_cu_texture_source){.type = RN_CU_RESOURCE_TYPE_ARRAY};
  succeeds(
      cuArray3DCreate(&plane.array, &(rn_cu_array_shape){2, 2, 0, RN_CU_AD_FORMAT_UNSIGNED_INT32, 1,
                                                         RN_CU_ARRAY_SURFACE_LDST}));
  succeeds(cuMemcpy2D(&(rn_cu_copy_2d){
      {.memory_type = RN_CU_MEMORYTYPE_HOST, .host = (unsigned[]){1, 2, 3, 4}, .pitch = 8},
      {.memory_type = RN_CU_MEMORYTYPE_ARRAY, .array = plane.array},
      8,
      2}));
  succeeds(cuTexObjectCreate(&texture, &plane, &(rn_cu_sampling){.anisotropy = 4}, NULL));
  succeeds(cuSurfObjectCreate(&surface, &plane));
  return 0;
}

static int reset_context(void **state) {
  succeeds(cuDevicePrimaryCtxReset(0));
  succeeds(cuDevicePrimaryCtxRelease(0));
  return raw_verdict(state);
}

/* The instruction reads %object, and its %v is added to `word`. */
static rein_status launch(const char *instruction, rn_cu_texture object, unsigned blocks,
                          unsigned threads) {
  char ptx[1024];
  rn_cu_module module;
  rn_cu_function kernel;
  snprintf(ptx, sizeof ptx,
           PTX_HEADER
           ".visible .entry use(.param .u64 object, .param .u64 word) {\n"
           ".reg .b64 %%object, %%word, %%lane; .reg .b32 %%v; .reg .pred %%p; mov.b32 %%v,0;\n"
           "ld.param.u64 %%object,[object]; ld.param.u64 %%word,[word];\n"
           "%s\nred.global.add.u32 [%%word],%%v; ret; }\n",
           instruction);
  REIN_TRY(cu->cuModuleLoadDataEx(&module, ptx, 0, NULL, NULL));
  REIN_TRY(cu->cuModuleGetFunction(&kernel, module, "use"));
  return cu->cuLaunchKernelEx(CONFIG(blocks, 1, 1, threads, 1, 1, 0, stream), kernel,
                              (void *[]){&object, &word}, NULL);
}

/* This leaves new objects in a new context. */
static void expect_fault(rein_status wanted, const char *text, const char *instruction,
                         rn_cu_texture object) {
  rn_cu_detail detail;
  rein_status status = launch(instruction, object, 1, 1);
  if (status == REIN_OK) status = cu->cuStreamSynchronize(stream);
  assert_int_equal(status, wanted);
  assert_true(cu->detail(primary, status, &detail));
  assert_contains(detail.text, text);
  assert_int_equal(reset_context(NULL), 0);
  make_objects(NULL);
}
#define faults(status, ...) expect_fault(REIN_ERROR_##status, __VA_ARGS__)

static void queued_work_keeps_what_is_destroyed_behind_it(void **state) {
  (void)state;
  shut_gate(stream);
  expect_equal(launch(TEX_2D, texture, 1, 1), REIN_OK);
  expect_equal(launch("suld.b.2d.b32.trap %v,[%object,{0,1}];", surface, 1, 1), REIN_OK);
  succeeds(cuTexObjectDestroy(texture));
  succeeds(cuSurfObjectDestroy(surface));
  succeeds(cuArrayDestroy(plane.array));
  open_gate();
  expect_equal(read_word(word), 4 + 3);
  succeeds(cuCtxSynchronize());
  faults(ILLEGAL_ADDRESS, "was destroyed", TEX_2D, texture);
}

static void a_bad_handle_is_named(void **state) {
  (void)state;
  rn_cu_texture before_reset = texture;
  faults(ILLEGAL_ADDRESS, "texture object 0x0 was destroyed or never existed", TEX_2D, 0);
  faults(ILLEGAL_ADDRESS, "never existed", TEX_2D, before_reset);
  faults(ILLEGAL_ADDRESS, "never existed", TEX_2D, (uintptr_t)plane.array);
  faults(ILLEGAL_ADDRESS, "never existed", "txq.width.b32 %v,[%object];", word);
  faults(ILLEGAL_ADDRESS, "is really a surface", TEX_2D, surface);
  faults(ILLEGAL_ADDRESS, "is really a texture", "sust.b.2d.b32.zero [%object,{0,0}],1;", texture);
  succeeds(cuArrayDestroy(plane.array));
  answers(cuArrayDestroy(plane.array), INVALID_HANDLE);
  answers(cuMemcpyHtoA(plane.array, 0, "x", 1), INVALID_HANDLE);
  faults(ILLEGAL_ADDRESS, "has outlived its array", TEX_2D, texture);
}

static rn_cu_texture over_memory(rn_cu_address address, size_t bytes) {
  rn_cu_texture made = 0;
  rn_cu_texture_source source = {RN_CU_RESOURCE_TYPE_LINEAR, .address = address,
                                 .format = RN_CU_AD_FORMAT_UNSIGNED_INT32, .channels = 1,
                                 .width = bytes};
  succeeds(cuTexObjectCreate(&made, &source, &(rn_cu_sampling){.flags = 0}, NULL));
  return made;
}

static void a_texture_reads_only_memory_that_is_there(void **state) {
  (void)state;
  const char *second = "tex.1d.v4.u32.s32 {%v,_,_,_},[%object,{1}];";
  faults(ILLEGAL_ADDRESS, "out-of-bounds read of 4 bytes at offset 4 of a 4-byte", second,
         over_memory(word, 8));
  faults(ILLEGAL_ADDRESS, "in no buffer", second, over_memory(1 << 20, 8));
  rn_cu_address freed = new_words(2);
  rn_cu_texture stale = over_memory(freed, 8);
  succeeds(cuMemFree(freed));
  faults(ILLEGAL_ADDRESS, "use after release", second, stale);
}

static void a_surface_checks_its_coordinates(void **state) {
  (void)state;
  faults(ILLEGAL_ADDRESS, "out-of-bounds write of 4 bytes at (8,1,0) of a surface of 8 bytes x 2",
         "sust.b.2d.b32.trap [%object,{8,1}],1;", surface);
  faults(ILLEGAL_ADDRESS, "out-of-bounds read", "suld.b.2d.b32.trap %v,[%object,{0,-1}];", surface);
  faults(ILLEGAL_ADDRESS, "a 1D read of a 2D surface", "suld.b.1d.b32.trap %v,[%object,{0}];",
         surface);
  faults(MISALIGNED_ADDRESS, "counts bytes", "suld.b.2d.b32.zero %v,[%object,{1,0}];", surface);
}

static void what_is_lacking_is_named(void **state) {
  (void)state;
  faults(NOT_SUPPORTED, "anisotropic",
         "tex.grad.2d.v4.u32.f32 {%v,_,_,_},[%object,{0.5,0.5}],{1.0,0.0},{0.0,1.0};", texture);
  faults(NOT_SUPPORTED, "depth comparison", "tex.2d.v4.f32.f32 {%v,_,_,_},[%object,{0.5,0.5}],0.5;",
         texture);
  faults(INVALID_PTX, "[object, {coordinates}]", "tex.1d.v4.u32.s32 {%v,_,_,_},[%object];",
         texture);
  rn_cu_array array;
  answers(cuArray3DCreate(&array, &(rn_cu_array_shape){4, 4, 0, RN_CU_AD_FORMAT_BC1_UNORM, 4, 0}),
          NOT_SUPPORTED);
}

static void each_thread_may_have_its_own_texture(void **state) {
  (void)state;
  char instruction[256];
  rn_cu_address other = new_words(1);
  succeeds(cuMemsetD32(other, 100, 1));
  snprintf(instruction, sizeof instruction,
           "mov.u32 %%v,%%tid.x; and.b32 %%v,%%v,1; setp.eq.u32 %%p,%%v,0;"
           "selp.b64 %%object,%%object,%llu,%%p;"
           "tex.1d.v4.u32.s32 {%%v,_,_,_}|%%p,[%%object,{0}]; @!%%p trap;",
           over_memory(other, 4));
  expect_equal(launch(instruction, over_memory(other, 0), 1, 50), REIN_OK);
  expect_equal(read_word(word), 25 * 100);
}

static void reductions_from_many_blocks_all_count(void **state) {
  (void)state;
  unsigned first = 0;
  expect_equal(launch("sured.b.add.2d.u32.trap [%object,{0,0}],1;", surface, 200, 256), REIN_OK);
  succeeds(cuMemcpyAtoH(&first, plane.array, 0, 4));
  expect_equal(first, 1 + 200 * 256);
}

static void an_unwritten_texel_is_found_by_the_check(void **state) {
  (void)state;
  setenv("REIN_CPU_CHECK", "uninitialized", 1);
  succeeds(cuArrayCreate(&plane.array, &(rn_cu_array_shape_2d){2, 2, RN_CU_AD_FORMAT_FLOAT, 1}));
  succeeds(cuTexObjectCreate(&texture, &plane, &(rn_cu_sampling){.flags = 0}, NULL));
  succeeds(cuSurfObjectCreate(&surface, &plane));
  expect_equal(launch("sust.b.2d.b32.trap [%object,{4,1}],7;", surface, 1, 1), REIN_OK);
  expect_equal(launch(TEX_2D, texture, 1, 1), REIN_OK);
  expect_equal(read_word(word), 7);
  faults(LAUNCH_FAILED, "uninitiali", "tex.2d.v4.u32.s32 {%v,_,_,_},[%object,{0,1}];", texture);
  unsetenv("REIN_CPU_CHECK");
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, make_objects, reset_context)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(queued_work_keeps_what_is_destroyed_behind_it),
      TEST(a_bad_handle_is_named),
      TEST(a_texture_reads_only_memory_that_is_there),
      TEST(a_surface_checks_its_coordinates),
      TEST(what_is_lacking_is_named),
      TEST(each_thread_may_have_its_own_texture),
      TEST(reductions_from_many_blocks_all_count),
      TEST(an_unwritten_texel_is_found_by_the_check),
  };
  return RUN_TESTS_WITHOUT_CONTEXT(tests);
}
