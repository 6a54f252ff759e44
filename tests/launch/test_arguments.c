#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "support/suite.h"

/* The parameters of the kernel `numbers`, after its output. */
enum { BYTE, SHORT, INT, LONG, FLOAT, DOUBLE, HALF, NUMBERS };

typedef struct probe {
  rein_stream stream;
  rein_function kernel;
  rein_buffer out;
} probe;

static void end_probe(probe *p) {
  rein_function_release(&p->kernel);
  rein_buffer_release(&p->out);
}

#define PROBE(name, state)                                                                         \
  const test_device *on = *state;                                                                  \
  RN_AT_EXIT(end_probe)                                                                            \
  probe name = {on->stream, new_kernel(on->context, "numbers"), new_zeroed(on->stream, 8 * NUMBERS)}

/* Launches `numbers` with `arg` for one parameter and zeros for the rest. */
static rein_status pass(const probe *p, size_t parameter, rein_arg arg) {
  rein_arg args[] = {REIN_ARG(p->out), REIN_ARG(0),    REIN_ARG(0),   REIN_ARG(0),
                     REIN_ARG(0),      REIN_ARG(0.0F), REIN_ARG(0.0), rein_arg_f16(0)};
  args[1 + parameter] = arg;
  return rein_launch(p->stream, p->kernel, ONE_THREAD, args, RN_COUNT(args));
}

/* The bits that the kernel received. */
static uint64_t received(const probe *p, size_t parameter, rein_arg arg) {
  uint64_t bits;
  assert_ok(pass(p, parameter, arg));
  assert_ok(rein_download(p->stream, &bits, p->out, 8 * parameter, sizeof bits));
  return bits;
}

#define assert_mismatch(call, words) assert_fails(call, REIN_ERROR_ARGUMENT_MISMATCH, words)

static void every_c_number_arrives_exactly(void **state) {
  PROBE(p, state);
  assert_int_equal(received(&p, BYTE, REIN_ARG((bool)true)), 1);
  assert_int_equal(received(&p, BYTE, REIN_ARG((char)'a')), 'a');
  assert_int_equal(received(&p, BYTE, REIN_ARG((int8_t)INT8_MIN)), 0x80);
  assert_int_equal(received(&p, BYTE, REIN_ARG((uint8_t)UINT8_MAX)), 0xff);
  assert_int_equal(received(&p, SHORT, REIN_ARG((int16_t)INT16_MIN)), 0x8000);
  assert_int_equal(received(&p, SHORT, REIN_ARG((uint16_t)UINT16_MAX)), 0xffff);
  assert_int_equal(received(&p, INT, REIN_ARG(INT32_MIN)), 0x80000000);
  assert_int_equal(received(&p, INT, REIN_ARG(UINT32_MAX)), 0xffffffff);
  assert_int_equal(received(&p, LONG, REIN_ARG(INT64_MIN)), 0x8000000000000000);
  assert_int_equal(received(&p, LONG, REIN_ARG(~0ULL)), UINT64_MAX);
  assert_int_equal(received(&p, FLOAT, REIN_ARG(-2.5F)), 0xc0200000);
  assert_int_equal(received(&p, DOUBLE, REIN_ARG(0.1)), 0x3fb999999999999a);
}

static void an_integer_is_accepted_if_and_only_if_it_fits(void **state) {
  PROBE(p, state);
  assert_int_equal(received(&p, INT, REIN_ARG((size_t)4096)), 4096);
  assert_int_equal(received(&p, LONG, REIN_ARG(-1)), UINT64_MAX);
  assert_int_equal(received(&p, LONG, REIN_ARG(UINT32_MAX)), UINT32_MAX);
  assert_int_equal(received(&p, BYTE, REIN_ARG(255)), 0xff);
  assert_int_equal(received(&p, BYTE, REIN_ARG(-128LL)), 0x80);
  assert_mismatch(pass(&p, BYTE, REIN_ARG(256)), "256");
  assert_mismatch(pass(&p, BYTE, REIN_ARG(-129)), "-129");
  assert_mismatch(pass(&p, SHORT, REIN_ARG(65536)), "65536");
  assert_mismatch(pass(&p, INT, REIN_ARG((size_t)1 << 32)), "4294967296");
  assert_mismatch(pass(&p, INT, REIN_ARG(INT32_MIN - 1LL)), "-2147483649");
  assert_mismatch(pass(&p, INT, REIN_ARG(UINT64_MAX)), "18446744073709551615");
}

static void nothing_else_is_converted(void **state) {
  PROBE(p, state);
  assert_mismatch(pass(&p, FLOAT, REIN_ARG(2.5)), "numbers");
  assert_mismatch(pass(&p, DOUBLE, REIN_ARG(2.5F)), "numbers");
  assert_mismatch(pass(&p, FLOAT, REIN_ARG(2)), "numbers");
  assert_mismatch(pass(&p, DOUBLE, REIN_ARG(2LL)), "numbers");
  assert_mismatch(pass(&p, INT, REIN_ARG(2.0F)), "numbers");
  assert_mismatch(pass(&p, LONG, REIN_ARG(2.0)), "numbers");
  assert_mismatch(pass(&p, INT, REIN_ARG(p.out)), "numbers");
  assert_mismatch(pass(&p, DOUBLE, REIN_ARG(p.out)), "numbers");
  assert_mismatch(pass(&p, DOUBLE, rein_arg_address(0)), "numbers");
  assert_mismatch(pass(&p, HALF, REIN_ARG(2.0F)), "numbers");
  assert_mismatch(pass(&p, FLOAT, rein_arg_f16(2)), "numbers");
}

static void halves_round_to_nearest_even(void **state) {
  PROBE(p, state);
  const struct {
    double value;
    uint16_t f16, bf16;
  } cases[] = {{1.5, 0x3e00, 0x3fc0},
               {-0.0, 0x8000, 0x8000},
               {1 + 0x1p-11, 0x3c00, 0x3f80},
               {1 + 0x3p-11, 0x3c02, 0x3f80},
               {1 + 0x1p-11 + 0x1p-40, 0x3c01, 0x3f80},
               {1 + 0x1p-8, 0x3c04, 0x3f80},
               {1 + 0x1p-8 + 0x1p-40, 0x3c04, 0x3f81},
               {65519, 0x7bff, 0x4780},
               {65520, 0x7c00, 0x4780},
               {0x1p-24, 0x0001, 0x3380},
               {0x1p-25, 0x0000, 0x3300},
               {0x1p-133, 0x0000, 0x0001},
               {1e300, 0x7c00, 0x7f80},
               {-INFINITY, 0xfc00, 0xff80}};
  for (size_t i = 0; i < RN_COUNT(cases); i++) {
    assert_int_equal(received(&p, HALF, rein_arg_f16(cases[i].value)), cases[i].f16);
    assert_int_equal(received(&p, HALF, rein_arg_bf16(cases[i].value)), cases[i].bf16);
  }
  assert_true((received(&p, HALF, rein_arg_f16(NAN)) & 0x7fff) > 0x7c00);
  assert_true((received(&p, HALF, rein_arg_bf16(NAN)) & 0x7fff) > 0x7f80);
}

static void pointers_are_buffers_offsets_or_addresses(void **state) {
  PROBE(p, state);
  REIN_SCOPED(rein_buffer, view);
  uint64_t base = address_of(p.out);
  assert_ok(rein_buffer_view(p.out, 8, 16, &view));
  assert_int_equal(received(&p, LONG, REIN_ARG(p.out)), base);
  assert_int_equal(received(&p, LONG, rein_arg_at(view, 4)), base + 12);
  assert_int_equal(received(&p, LONG, rein_arg_at(view, 16)), base + 24);
  assert_int_equal(received(&p, LONG, rein_arg_address(0)), 0);
  assert_int_equal(received(&p, LONG, rein_arg_address(base + 1)), base + 1);
  assert_fails(pass(&p, LONG, rein_arg_at(view, 17)), REIN_ERROR_OUT_OF_BOUNDS, "17");
  assert_fails(pass(&p, LONG, rein_arg_at(view, SIZE_MAX)), REIN_ERROR_OUT_OF_BOUNDS, "");
  assert_fails(pass(&p, LONG, REIN_ARG((rein_buffer){0})), REIN_ERROR_INVALID_HANDLE, "buffer");
  rein_buffer stale = view;
  assert_ok(rein_buffer_release(&view));
  assert_fails(pass(&p, LONG, REIN_ARG(stale)), REIN_ERROR_STALE_HANDLE, "buffer");
}

static void malformed_records_are_refused(void **state) {
  PROBE(p, state);
  assert_int_not_equal(pass(&p, INT, (rein_arg){0}), REIN_OK);
  assert_int_not_equal(pass(&p, INT, (rein_arg){.kind = 99}), REIN_OK);
  assert_int_not_equal(pass(&p, INT, (rein_arg){.kind = -1}), REIN_OK);
  assert_int_not_equal(pass(&p, INT, (rein_arg){.kind = REIN_ARG_SIGNED, .reserved = 1}), REIN_OK);
  assert_int_not_equal(pass(&p, HALF, rein_arg_bytes(NULL, 2)), REIN_OK);
  assert_int_not_equal(rein_launch(p.stream, p.kernel, ONE_THREAD, NULL, 1 + NUMBERS), REIN_OK);
  assert_ok(rein_stream_synchronize(p.stream));
}

static void the_count_is_checked(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  HOLD(rein_function, nothing, new_kernel(on->context, "nothing"));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 4));
  assert_mismatch(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(out)), "store");
  assert_message("2");
  assert_mismatch(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(out, 1, 2)), "3");
  assert_mismatch(rein_launch(on->stream, nothing, ONE_THREAD, REIN_ARGS(1)), "nothing");
  assert_ok(rein_launch(on->stream, nothing, ONE_THREAD, REIN_NO_ARGS));
  assert_int_equal(read_word(on->stream, out, 0), 0);
}

static void a_struct_is_copied_during_the_call(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, kernel, new_kernel(on->context, "by_value"));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 24));
  struct {
    uint64_t first, second;
  } pair = {5, 6};
  uint64_t found[3];
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_launch(on->stream, kernel, ONE_THREAD, REIN_ARGS(out, REIN_STRUCT(pair), 7)));
  pair.first = pair.second = 0;
  test_gate_open(gate);
  assert_ok(rein_download(on->stream, found, out, 0, sizeof found));
  assert_memory_equal(found, ((uint64_t[]){5, 6, 7}), sizeof found);
  assert_mismatch(
      rein_launch(on->stream, kernel, ONE_THREAD, REIN_ARGS(out, REIN_STRUCT(found), 7)), "24");
  assert_message("16");
  assert_mismatch(rein_launch(on->stream, kernel, ONE_THREAD, REIN_ARGS(out, 1, 7)), "16");
}

/* A kernel that stores its `count` words in the buffer before them. */
static rein_function new_wide_kernel(rein_context context, unsigned count) {
  rn_text ptx = {0};
  rn_text_printf(&ptx, TEST_PTX_HEADER ".visible .entry wide(.param .u64 out");
  for (unsigned i = 0; i < count; i++)
    rn_text_printf(&ptx, ", .param .u32 p%u", i);
  rn_text_printf(&ptx, ") {\n.reg .u64 out_;\n.reg .u32 word;\nld.param.u64 out_, [out];\n");
  for (unsigned i = 0; i < count; i++)
    rn_text_printf(&ptx, "ld.param.u32 word, [p%u];\nst.global.u32 [out_+%u], word;\n", i, 4 * i);
  rn_text_printf(&ptx, "ret;\n}\n");
  rein_function kernel = test_load_kernel(context, rn_text_string(&ptx), "wide");
  rn_text_free(&ptx);
  return kernel;
}

static void assert_counts_from_one(rein_stream stream, rein_buffer out, unsigned count) {
  uint32_t found[REIN_MAX_ARGS];
  assert_ok(rein_download(stream, found, out, 0, count * sizeof *found));
  for (unsigned i = 0; i < count; i++)
    assert_int_equal(found[i], i + 1);
}

static void the_macro_takes_32_and_evaluates_each_once(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, kernel, new_wide_kernel(on->context, 31));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 4 * 31));
  int calls = 0;
  assert_ok(rein_launch(on->stream, kernel, ONE_THREAD,
                        REIN_ARGS(out, ++calls, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
                                  17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31)));
  assert_int_equal(calls, 1);
  assert_counts_from_one(on->stream, out, 31);
}

static void an_array_takes_up_to_the_stated_limit(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, widest, new_wide_kernel(on->context, REIN_MAX_ARGS - 1));
  HOLD(rein_function, too_wide, new_wide_kernel(on->context, REIN_MAX_ARGS));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 4 * REIN_MAX_ARGS));
  rein_arg args[REIN_MAX_ARGS + 1] = {REIN_ARG(out)};
  for (unsigned i = 1; i <= REIN_MAX_ARGS; i++)
    args[i] = REIN_ARG(i);
  assert_ok(rein_launch(on->stream, widest, ONE_THREAD, args, REIN_MAX_ARGS));
  assert_counts_from_one(on->stream, out, REIN_MAX_ARGS - 1);
  assert_int_not_equal(rein_launch(on->stream, too_wide, ONE_THREAD, args, RN_COUNT(args)),
                       REIN_OK);
  assert_message_number(REIN_MAX_ARGS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(every_c_number_arrives_exactly),
      DEVICE_TEST(an_integer_is_accepted_if_and_only_if_it_fits),
      DEVICE_TEST(nothing_else_is_converted),
      DEVICE_TEST(halves_round_to_nearest_even),
      DEVICE_TEST(pointers_are_buffers_offsets_or_addresses),
      DEVICE_TEST(malformed_records_are_refused),
      DEVICE_TEST(the_count_is_checked),
      DEVICE_TEST(a_struct_is_copied_during_the_call),
      DEVICE_TEST(the_macro_takes_32_and_evaluates_each_once),
      DEVICE_TEST(an_array_takes_up_to_the_stated_limit),
  };
  return RUN_DEVICE_TESTS(tests);
}
