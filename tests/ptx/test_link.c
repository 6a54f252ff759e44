/* Linking PTX into PTX, judged by running the result. */
#include <string.h>

#include "cpu/engine.h"
#include "cpu/memory/address_space.h"
#include "ptx/link.h"
#include "support/check.h"

#define HEADER ".version 7.0\n.target sm_52\n.address_size 64\n"
#define RETURNS(linkage, name, value)                                                              \
  linkage " .func (.reg .b32 r) " name "() { mov.u32 r, " value "; ret; }\n"
#define NEEDS(name) ".extern .func (.reg .b32 r) " name "();\n"
#define MAIN(body)                                                                                 \
  ".visible .global .u32 answer; .visible .entry k() { .reg .b32 r, s; .reg .b64 a;\n" body        \
  " st.global.u32 [answer], r; }\n"

static rn_text linked;
static rn_cpu_fault fault;

static rein_status link_two(const char *a, const char *b) {
  rn_text_free(&linked);
  return rn_ptx_link((rn_ptx_input[]){{"a.ptx", a, strlen(a)}, {"b.ptx", b, strlen(b)}}, 2,
                     &linked);
}

/* UINT32_MAX after a fault. */
static uint32_t answer_in_order(const char *a, const char *b) {
  rn_cpu_program *program;
  uint64_t address, size;
  assert_ok(link_two(a, b));
  assert_ok(rn_cpu_program_load(&linked, linked.data, linked.size, &program));
  rn_cpu_launch launch = {rn_cpu_program_kernel(program, "k"), {1, 1, 1}, .block = {1, 1, 1}};
  assert_true(rn_cpu_program_variable(program, "answer", &address, &size));
  uint32_t answer = rn_cpu_run(&launch, &fault) == REIN_OK ? *(uint32_t *)address : UINT32_MAX;
  rn_cpu_program_free(program);
  return answer;
}

#define assert_answer(a, b, expected)                                                              \
  do {                                                                                             \
    (void)state;                                                                                   \
    assert_int_equal(answer_in_order(HEADER b, HEADER a), expected);                               \
    assert_int_equal(answer_in_order(HEADER a, HEADER b), expected);                               \
  } while (0)

static void functions_and_variables_resolve_both_ways(void **state) {
  assert_answer(NEEDS("f") ".visible .global .u32 x = 40;" MAIN("call (r), f;"),
                ".extern .global .u32 x; .global .u64 p = generic(x), unused;"
                ".visible .func (.reg .b32 r) f() { .reg .b64 a; ld.global.u64 a, [p]; ld.u32 r, "
                "[a]; add.u32 r, r, 2; }",
                42);
}

static void private_names_stay_apart(void **state) {
  assert_answer(NEEDS("f") RETURNS("", "add", "1")
                    MAIN("call (r), add; call (s), f; add.u32 r, r, s;"),
                RETURNS("", "add", "20") ".global .u32 answer = 300;"
                                         ".visible .func (.reg .b32 r) f() { .reg .b32 k; call "
                                         "(r), add; ld.global.u32 k, [answer]; add.u32 r, r, k; }",
                321);
}

static void a_strong_definition_beats_a_weak_one_and_the_largest_common_wins(void **state) {
  assert_answer(RETURNS(".weak", "f", "1") MAIN("call (r), f;"), RETURNS(".visible", "f", "2"), 2);
  assert_answer(RETURNS(".weak", "f", "3") MAIN("call (r), f;"), RETURNS(".weak", "f", "3"), 3);
  assert_answer(".common .global .u32 c[1];" MAIN("ld.global.u32 r, [c+12];"),
                ".common .global .u32 c[4];", 0);
}

static void each_input_keeps_its_source_files(void **state) {
  assert_answer(".extern .func f();" MAIN(".loc 1 5 0\ncall f;") ".file 1 \"main.cu\"",
                ".visible .func f() {\n.loc 1 9 2, function_name $s, inlined_at 1 3 1\ntrap; }\n"
                ".file 1 \"library.cu\"\n.section .debug_str { $s: .b8 0 }",
                UINT32_MAX);
  assert_contains(fault.text, "(library.cu:9)");
}

static void only_what_is_used_and_not_the_drivers_must_be_defined(void **state) {
  assert_answer(NEEDS("unused") ".extern .shared .b8 d[]; .extern .func free(.param .b64 p);" MAIN(
                    "mov.u64 a, d; call free, (0); mov.u32 r, 6;"),
                ".extern .shared .align 16 .b8 d[]; .extern .func free(.param .b64 p);", 6);
  assert_contains(linked.data, ".extern .shared .align 16 .b8 d[];");
}

static void failures_name_the_symbol_and_the_inputs(void **state) {
  (void)state;
  assert_fails(link_two(HEADER RETURNS("", "f", "1"), HEADER NEEDS("f") MAIN("call (r), f;")),
               REIN_ERROR_UNDEFINED_SYMBOL, "b.ptx, line 6: no input defines `f`");
  assert_fails(link_two(HEADER MAIN(""), HEADER "\n.visible .entry k() { }"),
               REIN_ERROR_DUPLICATE_SYMBOL, "b.ptx, line 5: `k` is also defined in a.ptx, line 4");
  assert_fails(
      link_two(HEADER NEEDS("f"), HEADER ".visible .func (.reg .b32 r) f(.reg .b32 x) { }"),
      REIN_ERROR_LINK_FAILED, "`f` has other parameters in b.ptx");
  assert_fails(link_two(HEADER ".extern .const .u32 x;", HEADER ".visible .global .u32 x;"),
               REIN_ERROR_LINK_FAILED, "another state space");
  assert_fails(link_two(HEADER, HEADER MAIN("mvo.u32 r, 1;")), REIN_ERROR_INVALID_PTX,
               "b.ptx, line 5");
}

static void the_output_has_the_highest_version_and_target(void **state) {
  (void)state;
  assert_ok(link_two(".version 8.1\n.target sm_60\n.address_size 64\n",
                     ".version 7.8\n.target sm_86, debug\n.address_size 64\n"));
  assert_contains(linked.data, ".version 8.1\n.target sm_86\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(functions_and_variables_resolve_both_ways),
      cmocka_unit_test(private_names_stay_apart),
      cmocka_unit_test(a_strong_definition_beats_a_weak_one_and_the_largest_common_wins),
      cmocka_unit_test(each_input_keeps_its_source_files),
      cmocka_unit_test(only_what_is_used_and_not_the_drivers_must_be_defined),
      cmocka_unit_test(failures_name_the_symbol_and_the_inputs),
      cmocka_unit_test(the_output_has_the_highest_version_and_target),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
