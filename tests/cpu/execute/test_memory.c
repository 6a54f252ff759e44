/* State spaces, patterns of addresses, atomics, and the heap. */
#include <string.h>

#include "base/text.h"
#include "snippet.h"

#define THREADS 200

static const struct {
  const char *ptx; /* gives the element in %r1; each thread's differs, but in the first two */
  uint32_t flip, factor, divisor;
} patterns[] = {
    {"mov.u32 %r1, 0;", 0, 0, 1},     {"shr.u32 %r1, %t, 4;", 0, 1, 16},
    {"mov.u32 %r1, %t;", 0, 1, 1},    {"xor.b32 %r1, %t, 255;", 255, 1, 1},
    {"xor.b32 %r1, %t, 5;", 5, 1, 1}, {"mul.lo.u32 %r1, %t, 2;", 0, 2, 1},
};

static const struct {
  const char *name, *reg, *low_word;
  uint32_t bytes;
} types[] = {{"u8", "%r2", "", 1},  {"s8", "%r2", "", 1},
             {"u16", "%r2", "", 2}, {"s16", "%r2", "", 2},
             {"u32", "%r2", "", 4}, {"u64", "%d2", "cvt.u32.u64 %r2, %d2;", 8}};

static uint32_t narrowed(size_t type, uint32_t value) {
  const uint32_t values[] = {(uint8_t)value,  (uint32_t)(int8_t)value,
                             (uint16_t)value, (uint32_t)(int16_t)value,
                             value,           value};
  return values[type];
}

static void check_pattern(void **state, const char *space, size_t pattern, size_t type, bool all) {
  char body[1024];
  const char *base = !*space           ? "cvta.shared.u64 %d0, s;"
                     : space[1] == 'g' ? "mov.u64 %d0, %mem;"
                     : space[1] == 's' ? "mov.u64 %d0, s;"
                                       : ".local .align 8 .b8 own[4096]; mov.u64 %d0, own;";
  const char *guard = all ? "" : "@%p0";
  rn_format(
      body, sizeof body,
      "%s %s mad.wide.u32 %%d1, %%r1, %u, %%d0; mad.lo.u32 %%r2, %%r1, 0x1234567, 0x89; "
      "cvt.u64.u32 %%d2, %%r2;"
      "rem.u32 %%r3, %%t, 37; setp.lt.u32 %%p0, %%r3, 29; %s st%s.%s [%%d1+8], %s; bar.sync 0;"
      "mov.u32 %%r2, 77; mov.u64 %%d2, 77; %s ld%s.%s %s, [%%d1+8]; %s mov.u32 %%r0, %%r2;",
      base, patterns[pattern].ptx, types[type].bytes, guard, space, types[type].name,
      types[type].reg, guard, space, types[type].name, types[type].reg, types[type].low_word);
  RUN(body, .threads = THREADS);
  unsigned char image[4096] = {0};
  for (uint32_t g = 0; g < THREADS; g++) {
    uint32_t element =
        (g ^ patterns[pattern].flip) * patterns[pattern].factor / patterns[pattern].divisor;
    uint64_t value = element * 0x1234567 + 0x89;
    bool active = all || g % 37 < 29;
    check_result(g, active ? narrowed(type, (uint32_t)value) : 77, __FILE__, __LINE__);
    if (active && strcmp(space, ".global") == 0)
      memcpy(image + 8 + element * types[type].bytes, &value, types[type].bytes);
  }
  assert_memory_equal(ran.memory, image, sizeof image);
}

static void every_pattern_of_addresses_moves_the_right_bytes(void **state) {
  static const char *const spaces[] = {".global", ".shared", ".local", ""};
  for (size_t pattern = 0; pattern < RN_COUNT(patterns); pattern++)
    for (size_t type = 0; type < RN_COUNT(types); type++)
      for (size_t i = ON_GPU ? 3 : 0; i < 4;
           i++) /* global memory twice, and two of the others' cases in turn */
        check_pattern(state, spaces[i < 2 ? 0 : 1 + (pattern + type + i) % 3], pattern, type,
                      i % 2);
}

static void one_generic_load_reaches_every_space(void **state) {
  RUN(".local .b32 own; st.local.u32 [own], 1; st.shared.u32 [s], 2; st.global.u32 [%mem], 3; "
      "bar.sync 0;"
      "and.b32 %r1, %t, 3; cvta.local.u64 %d0, own; setp.eq.u32 %p0, %r1, 1; @%p0 cvta.shared.u64 "
      "%d0, s;"
      "setp.eq.u32 %p0, %r1, 2; @%p0 cvta.global.u64 %d0, %mem; setp.eq.u32 %p0, %r1, 3; @%p0 "
      "cvta.const.u64 %d0, four;"
      "ld.u32 %r0, [%d0]; isspacep.local %p0, %d0; @%p0 add.u32 %r0, %r0, 10;"
      "isspacep.shared %p0, %d0; @%p0 add.u32 %r0, %r0, 20; setp.eq.u32 %p1, %r1, 3; @%p1 bra DONE;"
      "isspacep.global %p0, %d0; @%p0 add.u32 %r0, %r0, 30;",
      ".const .u32 four = 4;", .threads = 64);
  assert_results(64, g % 4 == 3 ? 4 : 11 * (g % 4 + 1));
}

static void vectors_and_packed_registers(void **state) {
  RUN(".reg .v4 .b32 v; .reg .b128 q; mad.wide.u32 %d0, %t, 16, %mem; add.u32 %r1, %t, 1;"
      "mov.v4.b32 v, {%t, %r1, 0x30002, 4}; mov.b32 v.w, v.y; st.global.v4.b32 [%d0], v;"
      "ld.relaxed.gpu.global.b128 q, [%d0]; mov.b128 {%d1, %d2}, q; mov.b64 {%h0, %h1, %h2, _}, "
      "%d2;"
      "mov.b32 %r2, {%h1, %h0}; ld.global.v2.u64 {%d0, _}, [%d0]; mov.b64 {%r3, %r4}, %d0;"
      "mov.b32 %r5, {%h2, %h2}; add.u32 %r0, %r2, %r3; add.u32 %r0, %r0, %r4; add.u32 %r0, %r0, "
      "%r5;",
      .threads = 40);
  assert_results(40, 0x20003 + g + g + 1 + 0x10001 * (g + 1));
}

static void vectors_in_rows_keep_their_order(void **state) {
  RUN("setp.lt.u32 %p0, %t, 32; mov.u32 %r5, 7; @%p0 bra REST; mad.wide.u32 %d0, %t, 16, %mem;"
      "mul.lo.u32 %r1, %t, 5; st.global.v4.u32 [%d0], {%t, %r1, 9, %lane};"
      "ld.global.v2.u64 {%d1, %d2}, [%d0]; mad.lo.u32 %r2, %t, 16, %s; st.shared.v2.u64 [%r2], "
      "{%d2, %d1};"
      "ld.shared.v4.u32 {%r3, %r4, %r5, %r6}, [%r2]; mad.wide.u32 %d0, %t, 8, %mem;"
      "st.global.v2.u32 [%d0+4096], {%r6, %r3}; ld.global.v2.u32 {%r7, %r8}, [%d0+4096];"
      "mad.lo.u32 %r0, %r7, 1000, %r8; mad.lo.u32 %r0, %r4, 1000000, %r0; REST: add.u32 %r0, %r0, "
      "%r5;",
      .threads = 128);
  assert_results(128, g < 32 ? 7 : g % 32 * 1000000 + 5000 * g + 9 + g);
  assert_memory_equal(&ran.memory[4 * 100], ((uint32_t[]){100, 500, 9, 4}), 16);
}

static void a_shared_address_wraps_at_32_bits(void **state) {
  RUN("mad.lo.u32 %r1, %t, 4, %s; st.shared.u32 [%r1], %t; mul.lo.u32 %r2, %t, 4; sub.u32 %r2, "
      "%r2, 1100;"
      "add.u32 %r2, %r2, %s; ld.volatile.shared.u32 %r0, [%r2+1100];",
      .threads = 512);
  assert_results(512, g);
}

static void functions_and_dynamic_arrays_have_their_own_shared_memory(void **state) {
  RUN("mov.u32 %r1, rest; mad.lo.u32 %r1, %t, 4, %r1; st.shared.u32 [%r1], %t; st.shared.u32 "
      "[s+4092], 100;"
      "call put; bar.sync 0; ld.shared.u32 %r0, [%r1]; ld.shared.u32 %r2, [s+4092]; add.u32 %r0, "
      "%r0, %r2;"
      "ld.shared.u32 %r2, [common]; add.u32 %r0, %r0, %r2;",
      ".extern .shared .align 16 .b8 rest[]; .shared .u32 common;"
      ".func put() { .shared .u32 own; st.volatile.shared.u32 [own], 9; st.shared.u32 [common], "
      "2000; ret; }",
      .threads = 64, .shared_bytes = 256);
  assert_results(64, 2100 + g);
}

static void initialisers_hold_numbers_and_addresses(void **state) {
  RUN("ld.global.u64 %d0, [pointers+8]; ld.u32 %r0, [%d0]; ld.global.u64 %d0, [packed]; ld.u32 "
      "%r1, [%d0];"
      "add.u32 %r0, %r0, %r1; ld.const.u32 %r1, [reals+4]; add.u32 %r0, %r0, %r1;"
      "ld.global.u32 %r1, [grid+12]; add.u32 %r0, %r0, %r1;",
      ".global .u32 grid[][2] = {{1, 20}, {300}}; .const .f32 reals[2] = {0f3f800000, -2.5e-1};"
      ".global .u64 pointers[2] = {0, generic(grid) + 8};"
      ".global .align 8 .u8 packed[8] = {0xFF(generic(grid)+4), 0xFF00(generic(grid)+4), "
      "0xFF0000(generic(grid)+4),"
      "0xFF000000(generic(grid)+4), 0xFF00000000(generic(grid)+4), 0xFF0000000000(generic(grid)+4),"
      "0xFF000000000000(generic(grid)+4), 0xFF00000000000000(generic(grid)+4)};");
  assert_results(1, 320 + 0xbe800000);
}

static void atomics_lose_nothing_across_blocks(void **state) {
  RUN("mov.u32 %r1, 0; cvt.u64.u32 %d1, %g; shl.b64 %d1, %d1, 24; sub.u32 %r2, %g, 9;"
      "L: red.global.add.u32 [%mem], 3; atom.inc.u32 %r3, [%mem+4], 999; red.global.add.u64 "
      "[%mem+8], %d1;"
      "red.global.dec.u32 [%mem+16], 999; red.global.add.f32 [%mem+20], 1.0; red.global.add.f64 "
      "[%mem+24], 0.5;"
      "red.global.min.s32 [%mem+32], %r2; red.global.max.u32 [%mem+36], %r2; red.global.or.b32 "
      "[%mem+40], %g;"
      "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 8; @%p0 bra L;",
      .threads = 128, .blocks = 64);
  const uint64_t sum = (uint64_t)8 * 8192 * 8191 / 2 << 24;
  const uint32_t expected[] = {
      3 * 65536, 536, (uint32_t)sum, (uint32_t)(sum >> 32), 464, 0x47800000, 0, 0x40e00000,
      -9U,       -1U, 8191};
  assert_memory_equal(ran.memory, expected, sizeof expected);
}

static void float_atomics_flush_subnormals_in_global_memory_alone(void **state) {
  RUN("mov.b32 %f0, 5; red.global.add.f32 [%mem], %f0; st.shared.u32 [s], 1; red.shared.add.f32 "
      "[s], %f0;"
      "ld.shared.u32 %r0, [s]; st.global.u32 [%mem+4], 0x7f800000; red.global.add.f32 [%mem+4], "
      "0fff800000;"
      "mov.b16 %h0, 0; mov.b16 %h1, 0x1234; atom.global.cas.b16 %h2, [%mem+10], %h0, %h1;");
  assert_results(1, 6);
  assert_memory_equal(ran.memory, ((uint32_t[]){0, 0x7fffffff, 0x12340000}), 12);
}

static void halves_add_atomically_beside_each_other(void **state) {
  RUN("mov.b16 %h0, 0x3c00; atom.global.add.noftz.f16 %h1, [%mem+2], %h0;"
      "mov.b32 %r1, 0x40003800; red.global.add.noftz.f16x2 [%mem+4], %r1;",
      .threads = 64, .blocks = 4);
  assert_memory_equal(ran.memory, ((uint32_t[]){0x5c000000, 0x60005800}), 8);
}

static void an_asynchronous_copy_fills_the_rest_with_zeros(void **state) {
  RUN("mad.wide.u32 %d0, %t, 16, %mem; st.global.v4.u32 [%d0], {1, 20, 300, 4000}; mad.lo.u32 %r1, "
      "%t, 16, %s;"
      "st.shared.v4.u32 [%r1], {9, 9, 9, 9}; membar.gl; rem.u32 %r2, %t, 5; shl.b32 %r2, %r2, 2;"
      "cp.async.cg.shared.global.L2::128B [%r1], [%d0], 16, %r2; cp.async.commit_group; "
      "cp.async.wait_group 0;"
      "ld.shared.v4.u32 {%r3, %r4, %r5, %r6}, [%r1]; add.u32 %r0, %r3, %r4; add.u32 %r0, %r0, %r5; "
      "add.u32 %r0, %r0, %r6;",
      .threads = 50);
  assert_results(50, ((const int[]){0, 1, 21, 321, 4321})[g % 5]);
}

static void the_heap_gives_blocks_until_it_is_full(void **state) {
  RUN("mov.u64 %d1, 64; call (%d0), malloc, (%d1); st.u32 [%d0+60], %g; bar.sync 0; "
      "ld.volatile.u32 %r0, [%d0+60];"
      "call free, (%d0); mov.u64 %d1, 1 << 30; call (%d0), malloc, (%d1); setp.ne.u64 %p0, %d0, 0; "
      "@%p0 mov.u32 %r0, -1;",
      ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);",
      .threads = 64, .blocks = 3);
  assert_results(192, g);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(every_pattern_of_addresses_moves_the_right_bytes),
      DEVICE_TEST(one_generic_load_reaches_every_space),
      DEVICE_TEST(vectors_and_packed_registers),
      DEVICE_TEST(vectors_in_rows_keep_their_order),
      DEVICE_TEST(a_shared_address_wraps_at_32_bits),
      DEVICE_TEST(functions_and_dynamic_arrays_have_their_own_shared_memory),
      DEVICE_TEST(initialisers_hold_numbers_and_addresses),
      DEVICE_TEST(atomics_lose_nothing_across_blocks),
      DEVICE_TEST(float_atomics_flush_subnormals_in_global_memory_alone),
      DEVICE_TEST(halves_add_atomically_beside_each_other),
      DEVICE_TEST(an_asynchronous_copy_fills_the_rest_with_zeros),
      DEVICE_TEST(the_heap_gives_blocks_until_it_is_full),
  };
  return RUN_DEVICE_TESTS(tests);
}
