#include "compile/apply.h"

#include <errno.h>
#include <stdio.h>

#define SCALE_SIGNATURE ".func (.param .b32 result) _Z5scalef(.param .b32 x)"

#define KERNEL                                                                                     \
  ".visible .entry apply(.param .f32 a, .param .u64 x, .param .u32 n) {\n"                         \
  "  .reg .pred %p; .reg .b32 %r<4>; .reg .b64 %rd<4>; .reg .f32 %f<3>;\n"                         \
  "  mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x;\n"                          \
  "  mad.lo.s32 %r0, %r0, %r1, %r2;\n"                                                             \
  "  ld.param.u32 %r1, [n]; setp.ge.s32 %p, %r0, %r1; @%p bra done;\n"                             \
  "  ld.param.u64 %rd0, [x]; mad.wide.s32 %rd0, %r0, 4, %rd0; ld.f32 %f0, [%rd0];\n"               \
  "  { .param .b32 in; .param .b32 out; st.param.f32 [in], %f0;\n"                                 \
  "    call (out), _Z5scalef, (in); ld.param.f32 %f0, [out]; }\n"                                  \
  "  and.b32 %r2, %r0, 3; mov.u64 %rd1, table; mad.wide.u32 %rd1, %r2, 4, %rd1;\n"                 \
  "  ld.global.s32 %r3, [%rd1]; cvt.rn.f32.s32 %f1, %r3;\n"                                        \
  "  ld.param.f32 %f2, [a]; fma.rn.f32 %f0, %f2, %f0, %f1; st.f32 [%rd0], %f0;\n"                  \
  "done: ret;\n}\n"

#define SCALE                                                                                      \
  ".visible .global .align 4 .s32 table[4] = {10, 20, 30, 40};\n"                                  \
  ".visible " SCALE_SIGNATURE " {\n"                                                               \
  "  .reg .f32 %f; ld.param.f32 %f, [x];\n"                                                        \
  "  add.f32 %f, %f, %f;\n"                                                                        \
  "  st.param.f32 [result], %f; ret;\n}\n"

const char caller_ptx[] = TEST_PTX_HEADER ".extern " SCALE_SIGNATURE ";\n"
                                          ".extern .global .align 4 .s32 table[4];\n" KERNEL;
const char scale_ptx[] = TEST_PTX_HEADER SCALE;
const char whole_ptx[] = TEST_PTX_HEADER SCALE KERNEL;

bool runs_machine_code(const test_device *on) {
  return on->driver->capabilities.runs_machine_code;
}

rein_target target_of(const test_device *on) {
  int32_t major, minor;
  assert_ok(rein_device_attribute(on->device, REIN_DEVICE_COMPUTE_CAPABILITY_MAJOR, &major));
  assert_ok(rein_device_attribute(on->device, REIN_DEVICE_COMPUTE_CAPABILITY_MINOR, &minor));
  return 10 * major + minor;
}

void use_empty_cache(void) {
  char folder[PATH_MAX];
  const char *device = getenv("REIN_DEVICE");
  snprintf(folder, sizeof folder, TEST_BUILD_DIR "/cache/%s.%s", program_invocation_short_name,
           device ? device : "none");
  setenv("REIN_CACHE_DIR", folder, 1);
  assert_ok(rein_cache_clear());
}

bool has_tool(rn_tool_kind kind) {
  rn_tool tool;
  return rn_tool_find(kind, 0, NULL, &tool) == REIN_OK;
}

void assert_module_applies(const test_device *on, rein_module module, bool typed) {
  enum { COUNT = 100 };
  float x[COUNT];
  for (int i = 0; i < COUNT; i++)
    x[i] = (float)i;
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, buffer);
  const rein_launch_desc *shape = REIN_LAUNCH(.grid = REIN_DIM(2), .block = REIN_DIM(64));
  assert_ok(rein_module_function(module, "apply", &kernel));
  assert_ok(rein_buffer_create(on->stream, sizeof x, NULL, &buffer));
  assert_ok(rein_upload(on->stream, buffer, 0, x, sizeof x));
  assert_ok(rein_launch(on->stream, kernel, shape, REIN_ARGS(1.5F, buffer, COUNT)));
  assert_ok(rein_download(on->stream, x, buffer, 0, sizeof x));
  for (int i = 0; i < COUNT; i++)
    assert_float_equal(x[i], (float)(3 * i + 10 * (i % 4 + 1)), 0);
  if (typed)
    assert_fails(rein_launch(on->stream, kernel, shape, REIN_ARGS(1, buffer, COUNT)),
                 REIN_ERROR_ARGUMENT_MISMATCH, "");
}

void assert_image_applies(const test_device *on, rein_image *image, bool typed) {
  REIN_SCOPED(rein_module, module);
  assert_ok(rein_module_load_image(on->context, *image, &module));
  assert_ok(rein_image_release(image));
  assert_module_applies(on, module, typed);
}

rein_status link_texts(rein_context context, const rein_jit_desc *jit, const char *const *texts,
                       rein_image *image) {
  REIN_SCOPED(rein_linker, linker);
  REIN_TRY(rein_linker_create(context, jit, &linker));
  for (char name[] = "a.ptx"; *texts; texts++, name[0]++)
    REIN_TRY(rein_linker_add_ptx(linker, *texts, strlen(*texts), name));
  return rein_linker_complete(&linker, image);
}

rein_status link_files(rein_context context, const rein_jit_desc *jit, const char *const *paths,
                       rein_image *image) {
  REIN_SCOPED(rein_linker, linker);
  REIN_TRY(rein_linker_create(context, jit, &linker));
  for (; *paths; paths++)
    REIN_TRY(rein_linker_add_file(linker, *paths, NULL));
  return rein_linker_complete(&linker, image);
}

const char *replaced(const char *text, const char *old, const char *replacement) {
  static char result[4096];
  const char *at = strstr(text, old);
  assert_non_null(at);
  snprintf(result, sizeof result, "%.*s%s%s", (int)(at - text), text, replacement,
           at + strlen(old));
  return result;
}

/* nvJitLink leaks when a link fails. LeakSanitizer looks for this name. */
// NOLINTBEGIN(bugprone-reserved-identifier)
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
  return "leak:libnvJitLink.so\n";
}
// NOLINTEND(bugprone-reserved-identifier)
