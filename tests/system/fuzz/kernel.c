/* PTX that is run on the CPU device, which must keep it inside its buffers. */
#include <stdlib.h>

#include "cpu/engine.h"
#include "cpu/memory/address_space.h"
#include "cpu/sanitize/stream_races.h"
#include "image/contents.h"
#include "target.h"

enum { BUFFER_BYTES = 16384, FENCE_BYTES = 4096, FENCE_BYTE = 0xa5, MOST_KERNELS = 4 };

/* Host memory, of which only the buffers are the device's. */
typedef struct host_memory {
  struct {
    _Alignas(256) unsigned char fence[FENCE_BYTES];
    uint64_t buffer[BUFFER_BYTES / 8];
  } parts[2];
  unsigned char last_fence[FENCE_BYTES];
} host_memory;

static host_memory memory;

/* Some of the numbers are addresses in a fence, for a kernel that follows pointers. */
static void lend_buffers(void) {
  memset(&memory, FENCE_BYTE, sizeof memory);
  for (size_t part = 0; part < RN_COUNT(memory.parts); part++) {
    uint64_t *buffer = memory.parts[part].buffer;
    for (size_t i = 0; i < BUFFER_BYTES / 8; i++)
      buffer[i] = i % 16 == 15 ? (uintptr_t)memory.last_fence : i * 0x100000003 & 0xff000000ff;
    const rn_cpu_region region = {.base = (uintptr_t)buffer,
                                  .size = BUFFER_BYTES,
                                  .kind = RN_CPU_MEMORY_REGISTERED,
                                  .owner = &memory};
    FUZZ_REQUIRE(rn_cpu_memory_adopt(&region) == REIN_OK);
  }
}

static bool is_intact(const unsigned char *fence) {
  return *fence == FENCE_BYTE && memcmp(fence, fence + 1, FENCE_BYTES - 1) == 0;
}

/* Parameters of 8 bytes take the buffers in turn, and the others a count. */
static void write_params(const rn_cpu_kernel *kernel, char *params) {
  for (size_t i = 0; i < kernel->param_count; i++) {
    const rn_param *param = &kernel->params[i];
    uint64_t value = param->size == 8 ? (uintptr_t)memory.parts[i % 2].buffer : 100;
    memcpy(params + param->offset, &value, RN_MIN(param->size, sizeof value));
  }
}

static void launch(const rn_cpu_kernel *kernel, bool odd_shape) {
  rn_cpu_launch launch = {.kernel = kernel,
                          .grid = {2, 1, 1},
                          .block = {odd_shape ? 35 : 32, 2, 1},
                          .dynamic_shared_bytes = 1024};
  char *params = rn_alloc(kernel->param_bytes);
  FUZZ_REQUIRE(params);
  write_params(kernel, params);
  launch.params = params;
  rn_cpu_fault fault;
  rn_cpu_hold hold;
  rn_cpu_hold_begin(&hold);
  if (rn_cpu_run(&launch, &fault) != REIN_OK) FUZZ_REQUIRE(strstr(fault.text, "kernel `"));
  rn_cpu_hold_end(&hold);
  rn_free(params);
}

static void launch_kernels(const rn_cpu_program *program, rn_span text) {
  RN_AT_EXIT(rn_interface_free) rn_interface interface = {0};
  FUZZ_REQUIRE(rn_ptx_scan(text.data, text.size, "input", &interface) == REIN_OK);
  for (size_t i = 0, launched = 0; i < interface.count && launched < MOST_KERNELS; i++) {
    const rn_cpu_kernel *kernel = rn_cpu_program_kernel(program, interface.symbols[i].name);
    if (kernel) launch(kernel, text.size & 1);
    launched += kernel != NULL;
  }
}

/* The text's length picks the switches, so that an input always does the same. */
void fuzz_kernel(rn_span input) {
  static const char *const vectors[] = {"baseline", "avx2", "avx512"};
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  if (rn_contents_copy(input, "input", REIN_IMAGE_PTX, &contents) != REIN_OK ||
      contents.kind != REIN_IMAGE_PTX)
    return;
  rn_span text = rn_span_of(contents.bytes);
  setenv("REIN_CPU_TIME_LIMIT", "0.01", 1);
  setenv("REIN_CPU_THREADS", "1", 1);
  setenv("REIN_CPU_VECTORS", vectors[text.size % RN_COUNT(vectors)], 1);
  setenv("REIN_CPU_CHECK", text.size % 7 ? "" : "races,uninitialized", 1);
  rn_cpu_program *program;
  if (!fuzz_succeeded(rn_cpu_program_load(&memory, text.data, text.size, &program))) return;
  lend_buffers();
  launch_kernels(program, text);
  rn_cpu_forget_program(program);
  rn_cpu_program_free(program);
  rn_cpu_memory_free_owned(&memory, NULL);
  FUZZ_REQUIRE(is_intact(memory.parts[0].fence) && is_intact(memory.parts[1].fence) &&
               is_intact(memory.last_fence));
}
