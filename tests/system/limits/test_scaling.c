/* Ten times the input costs about ten times as much. The bounds are wide, and still well under the
 * hundred times that a quadratic step would take. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "child.h"
#include "pattern.h"

#define MOST_TIMES 30
#define SPARE_SECONDS 0.25

enum { SMALL = 4000, LARGE = 10 * SMALL, PATH_BYTES = 16 };

/* Unlike a literal, no pass can work it out ahead. */
#define BEGIN KERNEL "mov.u32 x, %clock; setp.eq.u32 p, x, 7;\n"
#define END "@p trap; ret; }\n"

static const struct {
  const char *name, *pattern;
} shapes[] = {
    {"instructions", BEGIN "`mad.lo.u32 x, x, x, #;\n`" END},
    {"one line", BEGIN "`add.u32 x, x, #;`" END},
    {"live registers", BEGIN "`.reg .b32 r#; add.u32 r#, x, #;\n``xor.b32 x, x, r#;\n`" END},
    {"register ranges", BEGIN "`.reg .b32 r#_<9>; add.u32 r#_8, x, 1;\n`" END},
    {"branches", BEGIN "`@p bra L#; add.u32 x, x, 1; L#:\n`" END},
    {"branches to one label", BEGIN "`@p bra out; add.u32 x, x, 1;\n`out:" END},
    {"loops", BEGIN "`.reg .b32 r#; L#: add.u32 r#, x, 1; @p bra L#; xor.b32 x, x, r#;\n`" END},
    {"nested loops", BEGIN "`L#: add.u32 x, x, 1;\n``@p bra L#;\n`" END},
    {"backward jumps", BEGIN "bra L#; L0: ret;\n`.reg .b32 r#; L#: add.u32 r#, x, 1; bra L^;\n`}"},
    {"registers across branches",
     BEGIN "`.reg .b32 r#; add.u32 r#, x, #;\n``@p bra L#; xor.b32 x, x, r#; L#:\n`" END},
    {"a branch table", BEGIN "t: .branchtargets L0`, L#`; brx.idx 0, t; L0: ret;\n`L#: ret;\n`}"},
    {"scopes", BEGIN "`{ .reg .b32 t; add.u32 t, x, 1; mov.b32 x, t; }\n`" END},
    {"kernels", "`.entry k#(.param .u32 n) { ret; }\n`" BEGIN END},
    {"a chain of calls",
     ".func f0() { ret; }\n`.func f#() { call f^; ret; }\n`" BEGIN "@p call f#;" END},
    {"variables", "`.global .u32 g# = #;\n`" BEGIN "`ld.global.u32 y, [g#];\n`" END},
    {"an initialiser", ".global .u32 g[] = {0`, #, 1, 2, 3`};" BEGIN END},
    {"source files", "`.file # \"#.cu\"\n`" BEGIN "`.loc # 1 1\nadd.u32 x, x, 1;\n`" END},
};

static bool is_linear(const char *name, child_result small, child_result large) {
  print_message("%-28s %5.2f s %4.0f MB, then %5.2f s %4.0f MB\n", name, small.seconds,
                small.megabytes, large.seconds, large.megabytes);
  return large.seconds < MOST_TIMES * small.seconds + SPARE_SECONDS &&
         large.megabytes < 15 * small.megabytes;
}

static child_result succeed(const child_result *child) {
  assert_exits(&child->result, 0, "");
  return *child;
}

/* The second file makes it a link too. */
static child_result run_pattern(const char *pattern, size_t count) {
  write_pattern("k.ptx", pattern, count);
  write_pattern("other.ptx", "", 1);
  return succeed(RUN_CHILD(NULL, "run", "k.ptx", "other.ptx", RUN_ONE_THREAD));
}

static void each_shape_of_ptx(void **state) {
  (void)state;
  bool all_linear = true;
  for (size_t i = 0; i < RN_COUNT(shapes); i++) {
    child_result small = run_pattern(shapes[i].pattern, SMALL);
    all_linear &= is_linear(shapes[i].name, small, run_pattern(shapes[i].pattern, LARGE));
  }
  assert_true(all_linear);
}

/* Each input calls the one before, and all have a private function of one name. */
static child_result link_inputs(size_t count) {
  static const char *const start[] = {TEST_REIN, "run", RUN_ONE_THREAD};
  static char paths[LARGE / 4][PATH_BYTES];
  static const char *words[RN_COUNT(start) + RN_COUNT(paths) + 1];
  memcpy(words, start, sizeof start);
  for (size_t i = 0; i < count; i++) {
    rn_format(paths[i], PATH_BYTES, "%zu.ptx", i);
    write_pattern(
        paths[i],
        i ? ".extern .func f^(); .func own() { ret; } .visible .func f#() { call own; call f^; }"
          : ".visible .func f0() { ret; }" BEGIN END,
        i);
    words[RN_COUNT(start) + i] = paths[i];
  }
  words[RN_COUNT(start) + count] = NULL;
  return succeed(run_child(NULL, words));
}

static void inputs_of_a_link(void **state) {
  (void)state;
  child_result small = link_inputs(SMALL / 4);
  assert_true(is_linear("inputs", small, link_inputs(LARGE / 4)));
}

int main(void) {
  if (is_sanitized) return TEST_SKIPPED;
  setenv("REIN_CACHE", "off", 1);
  const struct CMUnitTest tests[] = {SCRATCH_TEST(each_shape_of_ptx),
                                     SCRATCH_TEST(inputs_of_a_link)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
