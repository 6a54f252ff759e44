/* What must stay bounded, or fast, as a program asks for more. */
#include "base/process.h"
#include "base/text.h"
#include "base/thread.h"
#include "cpu/driver/raw.h"

#define CALLS 20000

static atomic_int queued, ran;

static void produce(void *unused) {
  (void)unused;
  for (; queued < CALLS; queued++)
    succeeds(cuLaunchHostFunc(stream, count_call, &ran));
}

static void a_full_queue_holds_up_its_producer(void **state) {
  (void)state;
  rn_thread producer;
  shut_gate(stream);
  assert_true(rn_thread_start(&producer, produce, NULL));
  for (int seen = -1; seen != queued || seen < 2000; rn_sleep_ns(50 * RN_NS_PER_MS))
    seen = queued;
  expect_equal(queued < CALLS, true);
  open_gate();
  rn_thread_join(producer);
  succeeds(cuStreamSynchronize(stream));
  expect_equal(ran, CALLS);
}

static void a_large_allocation_starts_on_a_page(void **state) {
  (void)state;
  for (size_t size = RN_MIB; size < 8 * RN_MIB; size += RN_MIB + 512) {
    rn_cu_address address;
    succeeds(cuMemAlloc(&address, size));
    expect_equal(address % 4096, 0);
    succeeds(cuMemFree(address));
  }
}

/* The least of several tries, so that a busy machine does not count. */
static uint64_t ns_to_find(rn_cu_module module, rn_cu_library library, const char *name) {
  uint64_t least = UINT64_MAX;
  for (int i = 0; i < 200; i++) {
    rn_cu_function function;
    rn_cu_kernel kernel;
    uint64_t start = rn_now_ns();
    for (int repeat = 0; repeat < 10; repeat++) {
      succeeds(cuModuleGetFunction(&function, module, name));
      succeeds(cuLibraryGetKernel(&kernel, library, name));
    }
    uint64_t taken = rn_now_ns() - start;
    least = RN_MIN(least, taken);
  }
  return least;
}

static void the_last_kernel_is_found_as_fast_as_the_first(void **state) {
  (void)state;
  RN_AT_EXIT(rn_text_free) rn_text ptx = {0};
  rn_cu_module module;
  rn_cu_library library;
  rn_text_printf(&ptx, PTX_HEADER);
  for (int i = 1000; i < 5000; i++)
    rn_text_printf(&ptx, ".entry k%d() { ret; }\n", i);
  succeeds(cuModuleLoadData(&module, ptx.data));
  succeeds(cuLibraryLoadData(&library, ptx.data, NULL, NULL, 0, NULL, NULL, 0));
  expect_equal(ns_to_find(module, library, "k4999") <= 10 * ns_to_find(module, library, "k1000"),
               true);
  succeeds(cuLibraryUnload(library));
  succeeds(cuModuleUnload(module));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(a_full_queue_holds_up_its_producer),
      RAW_TEST(a_large_allocation_starts_on_a_page),
      RAW_TEST(the_last_kernel_is_found_as_fast_as_the_first),
  };
  return RUN_RAW_TESTS(tests);
}
