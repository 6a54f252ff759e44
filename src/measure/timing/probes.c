#include "measure/timing/probes.h"

#include "base/alloc.h"
#include "base/key.h"
#include "runtime/stream.h"

#define THREADS 256
#define LANES 32
#define BLOCKS_PER_MULTIPROCESSOR 4
#define HOST_PIECE (4 * RN_MIB)

/* Each kernel's threads share out a range: `at` starts at the thread's number, `step` is how many
 * there are. */
#define SHARE_OUT                                                                                  \
  ".reg .b32 a, b; .reg .b64 base, size, at, step, address; .reg .pred done;\n"                    \
  "ld.param.u64 base, [base_]; ld.param.u64 size, [size_];\n"                                      \
  "mov.u32 a, %ctaid.x; mov.u32 b, %ntid.x; mul.wide.u32 at, a, b;\n"                              \
  "mov.u32 a, %tid.x; cvt.u64.u32 address, a; add.u64 at, at, address;\n"                          \
  "mov.u32 a, %nctaid.x; mul.wide.u32 step, a, b;\n"

/* Adds to `sum` a mix of `word` and its address, so the order of the additions does not matter. */
#define ADD_WORD                                                                                   \
  "mad.lo.u64 word, address, 0x9e3779b97f4a7c15, word;\n"                                          \
  "shr.u64 high, word, 32; xor.b64 word, word, high; mul.lo.u64 word, word, 0xbf58476d1ce4e5b9;\n" \
  "shr.u64 high, word, 29; xor.b64 word, word, high; mul.lo.u64 word, word, 0x94d049bb133111eb;\n" \
  "shr.u64 high, word, 32; xor.b64 word, word, high; add.u64 sum, sum, word;\n"

// clang-format off
static const char ptx[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry rein_timer_empty() { ret; }\n"

    /* Reads one byte of each 32, which is the unit that L2 fetches. */
    ".visible .entry rein_timer_touch(.param .u64 base_, .param .u64 size_) {\n"
    SHARE_OUT
    "shl.b64 at, at, 5; shl.b64 step, step, 5;\n"
    "next: setp.ge.u64 done, at, size; @done ret;\n"
    "add.u64 address, base, at; ld.volatile.global.u8 a, [address];\n"
    "add.u64 at, at, step; bra next; }\n"

    /* Takes words of 8 bytes if the range is aligned, and then the bytes that are left. */
    ".visible .entry rein_timer_checksum(.param .u64 base_, .param .u64 size_, .param .u64 out_) {\n"
    SHARE_OUT
    ".reg .b64 first, words, word, high, sum; mov.u64 first, at; mov.u64 sum, 0;\n"
    "shr.u64 words, size, 3; and.b64 high, base, 7; setp.ne.u64 done, high, 0;\n"
    "@done mov.u64 words, 0;\n"
    "next_word: setp.ge.u64 done, at, words; @done bra bytes;\n"
    "mad.lo.u64 address, at, 8, base; ld.global.u64 word, [address];\n"
    ADD_WORD
    "add.u64 at, at, step; bra next_word;\n"
    "bytes: mad.lo.u64 at, words, 8, first;\n"
    "next_byte: setp.ge.u64 done, at, size; @done bra end;\n"
    "add.u64 address, base, at; ld.global.u8 word, [address];\n"
    ADD_WORD
    "add.u64 at, at, step; bra next_byte;\n"
    "end: ld.param.u64 address, [out_]; mov.u32 a, %laneid; mad.wide.u32 address, a, 8, address;\n"
    "red.global.add.u64 [address], sum; ret; }\n"

    /* Keeps the greatest end, and the greatest complement of a start, of the bytes that differ. */
    ".visible .entry rein_timer_difference(.param .u64 base_, .param .u64 size_,\n"
    "                                      .param .u64 copy_, .param .u64 out_) {\n"
    SHARE_OUT
    ".reg .b64 copy, start, end; ld.param.u64 copy, [copy_]; mov.u64 start, 0; mov.u64 end, 0;\n"
    "next: setp.ge.u64 done, at, size; @done bra last;\n"
    "add.u64 address, base, at; ld.global.u8 a, [address];\n"
    "add.u64 address, copy, at; ld.global.u8 b, [address]; setp.eq.u32 done, a, b;\n"
    "not.b64 address, at; @!done max.u64 start, start, address; @!done add.u64 end, at, 1;\n"
    "add.u64 at, at, step; bra next;\n"
    "last: ld.param.u64 address, [out_]; setp.eq.u64 done, end, 0; @done ret;\n"
    "red.global.max.u64 [address], start; red.global.max.u64 [address + 8], end; ret; }\n";
// clang-format on

static rein_status load_kernels(rn_probes *probes) {
  REIN_SCOPED(rein_module, module);
  RN_AT_EXIT(rn_error_discard) rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = rein_module_load_ptx(probes->context, ptx, &module);
  rn_error_undivert(&attempt);
  if (status == REIN_ERROR_JIT_COMPILER_NOT_FOUND || status == REIN_ERROR_JIT_COMPILATION_DISABLED)
    return REIN_OK;
  if (status != REIN_OK) return rn_error_adopt(&attempt);
  REIN_TRY(rein_module_function(module, "rein_timer_empty", &probes->empty));
  REIN_TRY(rein_module_function(module, "rein_timer_touch", &probes->touch));
  REIN_TRY(rein_module_function(module, "rein_timer_difference", &probes->difference));
  return rein_module_function(module, "rein_timer_checksum", &probes->checksum);
}

rein_status rn_probes_open(rn_probes *probes, rein_stream stream) {
  RN_PIN(stream, queue, stream);
  const rn_device *device = queue->context->device;
  int32_t l2_bytes;
  *probes = (rn_probes){
      .stream = stream, .device = device->id, .multiprocessors = device->multiprocessors};
  REIN_TRY(rein_stream_synchronize(stream));
  REIN_TRY(rein_stream_context(stream, &probes->context));
  REIN_TRY(rein_device_attribute(device->id, REIN_DEVICE_L2_CACHE_SIZE, &l2_bytes));
  REIN_TRY(load_kernels(probes));
  probes->l2_bytes = (size_t)l2_bytes;
  probes->is_on_host = queue->context->driver->capabilities.shares_host_memory;
  probes->sums_on_host = probes->is_on_host || !probes->checksum.id;
  return REIN_OK;
}

void rn_probes_close(rn_probes *probes) {
  rein_scope_exit(&probes->filler);
  rein_scope_exit(&probes->empty);
  rein_scope_exit(&probes->touch);
  rein_scope_exit(&probes->checksum);
  rein_scope_exit(&probes->difference);
  rein_scope_exit(&probes->context);
}

/* `extra` are the kernel's arguments after the range, of which there are up to two. */
static rein_status launch_over(const rn_probes *probes, rein_function kernel, rein_buffer buffer,
                               const rein_arg *extra, size_t extra_count) {
  size_t size;
  REIN_TRY(rein_buffer_size(buffer, &size));
  size_t blocks = RN_MIN(size / ((size_t)8 * THREADS) + 1,
                         (size_t)probes->multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
  rein_arg args[4] = {REIN_ARG(buffer), REIN_ARG(size)};
  for (size_t i = 0; i < extra_count; i++)
    args[2 + i] = extra[i];
  return rein_launch(probes->stream, kernel,
                     REIN_LAUNCH(.grid = REIN_DIM(blocks), .block = REIN_DIM(THREADS)), args,
                     2 + extra_count);
}

rein_status rn_probes_bring_into_l2(const rn_probes *probes, rein_buffer buffer) {
  return probes->sums_on_host ? REIN_OK : launch_over(probes, probes->touch, buffer, REIN_NO_ARGS);
}

/* Reading is better than writing, which would leave lines for the timed work to write back. */
rein_status rn_probes_clear_l2(rn_probes *probes) {
  size_t size = 2 * probes->l2_bytes;
  bool is_new = !probes->filler.id;
  if (is_new)
    REIN_TRY(rein_buffer_create(probes->stream, size, REIN_BUFFER(.label = "the timer's L2 filler"),
                                &probes->filler));
  if (is_new || probes->sums_on_host)
    REIN_TRY(rein_fill(probes->stream, probes->filler, 0, "", 1, size));
  return rn_probes_bring_into_l2(probes, probes->filler);
}

static rein_status sum_on_host(const rn_probes *probes, rein_buffer buffer, uint64_t *sum) {
  size_t size;
  rn_key key = {0};
  REIN_TRY(rein_buffer_size(buffer, &size));
  RN_AT_EXIT(rn_bytes_free) rn_bytes piece = {rn_realloc(NULL, RN_MIN(size, HOST_PIECE) + 1), 0};
  if (!piece.data) return rn_fail_memory();
  for (size_t offset = 0; offset < size; offset += piece.size) {
    piece.size = RN_MIN(size - offset, HOST_PIECE);
    REIN_TRY(rein_download(probes->stream, piece.data, buffer, offset, piece.size));
    rn_key_add(&key, piece.data, piece.size);
  }
  *sum = key.low;
  return REIN_OK;
}

rein_status rn_probes_checksum(const rn_probes *probes, const rein_buffer *buffers, size_t count,
                               uint64_t *sums) {
  for (size_t i = 0; probes->sums_on_host && i < count; i++)
    REIN_TRY(sum_on_host(probes, buffers[i], &sums[i]));
  if (probes->sums_on_host || !count) return REIN_OK;
  /* Each lane of a warp has a total of its own, since additions to one word take turns. */
  size_t size = count * LANES * sizeof *sums;
  REIN_SCOPED(rein_buffer, results);
  RN_AT_EXIT(rn_bytes_free) rn_bytes totals = {rn_alloc(size), size};
  if (!totals.data) return rn_fail_memory();
  REIN_TRY(rein_buffer_create_from(probes->stream, totals.data, size, NULL, &results));
  for (size_t i = 0; i < count; i++)
    REIN_TRY(launch_over(probes, probes->checksum, buffers[i],
                         REIN_ARGS(rein_arg_at(results, i * LANES * sizeof *sums))));
  REIN_TRY(rein_download(probes->stream, totals.data, results, 0, size));
  for (size_t i = 0; i < count; i++) {
    rn_key key = {0};
    rn_key_add(&key, totals.data + i * LANES * sizeof *sums, LANES * sizeof *sums);
    sums[i] = key.low;
  }
  return REIN_OK;
}

rein_status rn_probes_find_difference(const rn_probes *probes, rein_buffer buffer, rein_buffer copy,
                                      size_t *start, size_t *end) {
  REIN_SCOPED(rein_buffer, results);
  uint64_t bounds[2] = {0};
  *start = 0;
  if (probes->sums_on_host) return rein_buffer_size(buffer, end);
  REIN_TRY(rein_buffer_create_from(probes->stream, bounds, sizeof bounds, NULL, &results));
  REIN_TRY(launch_over(probes, probes->difference, buffer, REIN_ARGS(copy, results)));
  REIN_TRY(rein_download(probes->stream, bounds, results, 0, sizeof bounds));
  *start = RN_MIN(~bounds[0], bounds[1]);
  *end = bounds[1];
  return REIN_OK;
}
