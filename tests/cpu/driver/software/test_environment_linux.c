/* A program may call setenv() while its work runs, which can crash a getenv() on another thread. */
#include <stdlib.h>

#include "cpu/driver/entry.h"
#include "cpu/driver/raw.h"

static _Thread_local bool is_programs_thread;
static _Atomic(const char *) read_elsewhere;

// NOLINTBEGIN(bugprone-reserved-identifier)
char *__real_secure_getenv(const char *name), *__wrap_secure_getenv(const char *name);

char *__wrap_secure_getenv(const char *name) {
  if (!is_programs_thread) read_elsewhere = name;
  return __real_secure_getenv(name);
}
// NOLINTEND(bugprone-reserved-identifier)

static void a_launch_keeps_the_settings_that_it_was_queued_with(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  shut_gate(stream);
  expect_equal(launch_add(add, stream, word, 3), REIN_OK);
  setenv("REIN_CPU_TIME_LIMIT", "soon", 1);
  open_gate();
  succeeds(cuStreamSynchronize(stream));
  unsetenv("REIN_CPU_TIME_LIMIT");
  expect_equal(read_word(word), 3);
}

/* Each block reads a word that was never written, and so makes a finding on each of the threads. */
static void the_device_s_threads_do_not_read_the_environment(void **state) {
  (void)state;
  static const char ptx[] = PTX_HEADER ".visible .entry peek(.param .u64 word) {\n"
                                       "  .reg .u64 at; .reg .u32 value;\n"
                                       "  ld.param.u64 at, [word];\n"
                                       "  ld.volatile.global.u32 value, [at];\n"
                                       "  ret;\n"
                                       "}\n";
  static atomic_int calls;
  rn_cu_module module;
  rn_cu_function peek = NULL;
  rn_cu_graph graph;
  rn_cu_executable executable;
  rn_cu_user_object object;
  rn_cu_address word, scratch;
  setenv("REIN_CPU_CHECK", "all", 1);
  setenv("REIN_CPU_KEEP_GOING", "1", 1);
  setenv("REIN_CPU_THREADS", "4", 1);
  succeeds(cuMemAlloc(&word, 4));
  succeeds(cuModuleLoadData(&module, ptx));
  succeeds(cuModuleGetFunction(&peek, module, "peek"));
  succeeds(cuStreamBeginCapture(stream, RN_CU_STREAM_CAPTURE_MODE_GLOBAL));
  succeeds(cuMemAllocAsync(&scratch, 4, stream));
  succeeds(cuMemsetD32Async(scratch, 0, 1, stream));
  succeeds(cuLaunchKernelEx(CONFIG(4096, 1, 1, 1, 1, 1, 0, stream), peek, (void *[]){&word}, NULL));
  succeeds(cuMemFreeAsync(scratch, stream));
  succeeds(cuLaunchHostFunc(stream, count_call, &calls));
  succeeds(cuStreamEndCapture(stream, &graph));
  succeeds(cuGraphInstantiateWithFlags(&executable, graph, 0));
  succeeds(
      cuUserObjectCreate(&object, &calls, count_call, 1, RN_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  succeeds(cuUserObjectRelease(object, 1));
  succeeds(cuGraphLaunch(executable, stream));
  succeeds(cuLaunchKernelEx(CONFIG(4096, 1, 1, 1, 1, 1, 0, stream), peek, (void *[]){&word}, NULL));
  succeeds(cuStreamSynchronize(stream));
  expect_equal(becomes(&calls, 2), true);
  succeeds(cuGraphExecDestroy(executable));
  succeeds(cuGraphDestroy(graph));
  succeeds(cuMemFree(word));
  if (read_elsewhere) fail_msg("another thread read %s", read_elsewhere);
}

int main(void) {
  is_programs_thread = true;
  /* As in any program, this comes first, and reads what is read only once. */
  if (rn_sw_cuInit(0) != REIN_OK) return EXIT_FAILURE;
  const struct CMUnitTest tests[] = {
      RAW_TEST(a_launch_keeps_the_settings_that_it_was_queued_with),
      RAW_TEST(the_device_s_threads_do_not_read_the_environment),
  };
  return RUN_RAW_TESTS(tests);
}
