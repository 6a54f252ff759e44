/* The driver, and not only rein, reads the fatbins that rein writes. */
#include "compile/apply.h"
#include "image/fatbin_format.h"
#include "support/suite.h"

static const rein_source source = {
    "arch.cu", "extern \"C\" __global__ void k(int *out) { *out = __CUDA_ARCH__ / 10; }", 0};

/* Old PTX is packed with LZ4. */
static const char old_ptx[] = TEST_PTX_HEADER
    ".visible .entry k(.param .u64 out) {\n"
    ".reg .u64 %address;\nld.param.u64 %address, [out];\nst.u32 [%address], 1;\n"
    "st.u32 [%address], 1;\nst.u32 [%address], 1;\nst.u32 [%address], 52;\nret;\n}\n";

static rein_image build(bool from_source, const rein_target *targets, size_t count) {
  rein_linker linker;
  rein_image image;
  assert_ok(rein_linker_create((rein_context){0}, REIN_LINKER(.target = 75), &linker));
  assert_ok(from_source ? rein_linker_add_source(linker, &source, NULL)
                        : rein_linker_add_ptx(linker, old_ptx, strlen(old_ptx), "old.ptx"));
  assert_ok(rein_linker_complete_fatbin(&linker, targets, count, &image));
  return image;
}

/* What the kernel writes, when the driver is given the whole image, which this releases. */
static uint32_t run_by_driver(const test_device *on, rein_image image) {
  HOLD(rein_buffer, out, new_zeroed(on->stream, sizeof(int)));
  uint64_t address = address_of(out);
  const void *data;
  size_t size;
  rn_cu_module module;
  rn_cu_function kernel;
  rn_cu_context popped;
  assert_ok(rein_image_bytes(image, &data, &size));
  assert_ok(rein_stream_synchronize(on->stream));
  assert_int_equal(on->driver->cuCtxPushCurrent(raw_context(on->context)), 0);
  assert_int_equal(on->driver->cuModuleLoadDataEx(&module, data, 0, NULL, NULL), 0);
  assert_int_equal(on->driver->cuModuleGetFunction(&kernel, module, "k"), 0);
  const rn_cu_launch_config config = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
  assert_int_equal(on->driver->cuLaunchKernelEx(&config, kernel, (void *[]){&address}, NULL), 0);
  assert_ok(rein_context_synchronize(on->context));
  assert_int_equal(on->driver->cuModuleUnload(module), 0);
  assert_int_equal(on->driver->cuCtxPopCurrent(&popped), 0);
  assert_ok(rein_image_release(&image));
  return read_word(on->stream, out, 0);
}

static void the_driver_takes_machine_code_or_else_ptx(void **state) {
  const test_device *on = *state;
  SKIP_WITHOUT(RN_TOOL_NVRTC);
  if (target_of(on) < 90 && runs_machine_code(on)) skip();
  /* A target with a suffix gets no PTX, so only its cubin can give its number. */
  rein_target own = runs_machine_code(on) ? target_of(on) : 90;
  assert_int_equal(
      run_by_driver(on, build(true, (rein_target[]){own | REIN_TARGET_SPECIFIC, 75}, 2)),
      runs_machine_code(on) ? own : 75);
  assert_int_equal(run_by_driver(on, build(true, NULL, 0)), 75);
}

static void the_driver_reads_lz4(void **state) {
  SKIP_WITHOUT(RN_TOOL_NVJITLINK);
  rein_image image = build(false, (rein_target[]){75, 80}, 2);
  rein_image_code code;
  size_t count;
  assert_ok(rein_image_code_count(image, &count));
  assert_int_equal(count, 3);
  assert_ok(rein_image_get_code(image, 2, &code));
  assert_true(code.kind == REIN_IMAGE_PTX && code.compressed);
  assert_int_equal(run_by_driver(*state, image), 52);
}

/* The fixture, from nvcc, begins with PTX for sm_80 too. Only the sizes and the version may differ.
 */
static void an_entrys_header_is_as_nvcc_writes_it(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVRTC);
  enum { FIRST = 16, HEADER_SIZE = 80 };
  HOLD(rein_image, image, build(true, &(rein_target){80}, 1));
  const void *data;
  size_t size;
  entry_header ours, theirs;
  assert_ok(rein_image_bytes(image, &data, &size));
  memcpy(&ours, (const char *)data + FIRST, sizeof ours);
  const char *ptx = (const char *)data + FIRST + ours.header_size + ours.padded_size;
  char *fixture = test_read_file(FIXTURE("whole.zstd.fatbin"), NULL);
  memcpy(&ours, ptx, sizeof ours);
  memcpy(&theirs, fixture + FIRST, sizeof theirs);
  assert_memory_equal(ptx, fixture + FIRST, offsetof(entry_header, padded_size));
  assert_memory_equal(ptx + sizeof ours, fixture + FIRST + sizeof ours, HEADER_SIZE - sizeof ours);
  assert_int_equal(ours.options_offset, theirs.options_offset);
  assert_int_equal(ours.architecture, theirs.architecture);
  assert_int_equal(ours.flags & ~(uint64_t)(FLAG_LZ4 | FLAG_ZSTD),
                   theirs.flags & ~(uint64_t)FLAG_ZSTD);
  free(fixture);
}

static void cuobjdump_reads_it(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVRTC);
  if (RUN("sh", "-c", "command -v cuobjdump")->status != 0) skip();
  HOLD(rein_image, image, build(true, (rein_target[]){80, 90}, 2));
  assert_ok(rein_image_write(image, "k.fatbin"));
  const test_result *result = RUN("cuobjdump", "-ptx", "-res-usage", "k.fatbin");
  assert_exits(result, 0, "");
  assert_contains(result->out, ".target sm_90");
  assert_contains(result->out, "Function k");
}

static void bad_targets_are_refused(void **state) {
  const test_device *on = *state;
  const rein_target targets[REIN_FATBIN_TARGET_LIMIT + 1] = {80};
  for (size_t count = 2; count <= RN_COUNT(targets); count += RN_COUNT(targets) - 2) {
    rein_linker linker;
    rein_image image;
    assert_ok(rein_linker_create(on->context, NULL, &linker));
    assert_ok(rein_linker_add_source(linker, &source, NULL));
    assert_fails(rein_linker_complete_fatbin(&linker, targets, count, &image),
                 count == 2 ? REIN_ERROR_INVALID_VALUE : REIN_ERROR_LIMIT_EXCEEDED,
                 count == 2 ? "architecture" : "limit");
    assert_int_equal(linker.id, 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(the_driver_takes_machine_code_or_else_ptx), DEVICE_TEST(the_driver_reads_lz4),
      DEVICE_TEST(an_entrys_header_is_as_nvcc_writes_it), SCRATCH_TEST(cuobjdump_reads_it),
      DEVICE_TEST(bad_targets_are_refused)};
  return RUN_DEVICE_TESTS(tests);
}
