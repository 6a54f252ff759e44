/* What the parser says about broken PTX, and its limits. */
#include "base/text.h"
#include "ptx/module.h"
#include "support/check.h"

static rein_status parse(const char *version, const char *declarations, const char *body) {
  RN_AT_EXIT(rn_text_free) rn_text text = {0};
  RN_AT_EXIT(rn_ptx_module_free) rn_ptx_module module = {0};
  rn_text_printf(
      &text, ".version %s\n.target sm_80\n%s\n.entry k() { .reg .b32 %%r<4>; .reg .pred p;\n%s\n}",
      version, declarations, body);
  return rn_ptx_parse((rn_ptx_source){"in.ptx", text.data, text.size}, RN_PTX_BODIES, &module);
}

static void an_error_has_a_name_a_line_and_a_caret(void **state) {
  (void)state;
  assert_fails(parse("8.0", "", "\tadd.s32\t%r1, %r4, 1;\r"), REIN_ERROR_INVALID_PTX,
               "in.ptx, line 5: `%r4` is not declared\n"
               "  add.s32 %r1, %r4, 1;\n"
               "               ^");
}

static void each_mistake_has_its_own_words(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {"", "ad.s32 %r1, 1, 1;", "`ad` is not a PTX instruction"},
      {"", "add.s33 %r1, 1, 1;", "`add` does not take `.s33`"},
      {"", "add.s32 %r1, 1, 1", "expected `;`, found `}`"},
      {"", "add.s32 %r1, , 1;", "expected an operand"},
      {"", "mov.u32 %r01, 1;", "`%r01` is not declared"},
      {"", "mov.u32 %r1, %tidd.x;", "`%tidd` is not declared"},
      {"", "bra L; { L: ret; }", "`L` is not declared"},
      {"", "L: L: ret;", "declared twice"},
      {"", "@%r1 ret;", "a declared predicate"},
      {"", "mov.u32 %r1, 1 / 0;", "has no value"},
      {"", "mov.u64 %r1, 18446744073709551616;", "up to 64 bits"},
      {"", "mov.f32 %r1, 0f3f80;", "found `0f3f80`"},
      {"", "/* ret;", "never ends"},
      {"", "ret; \xc3\xa9", "no meaning in PTX"},
      {"#include <a.h>", "", "no preprocessor"},
      {".global .u32 x; .global .u32 x;", "", "already defined on line 3"},
      {".global .u32 x[2] = {1, 2, 3};", "", "more values than the 2"},
      {".global .u32 x = 1.5;", "", "not a .u32 value"},
      {".global .u64 x = y;", "", "`y` is not declared"},
      {".shared .u32 x = 1;", "", "only .global and .const"},
      {".global .align 3 .u32 x;", "", "power of two"},
  };
  for (size_t i = 0; i < RN_COUNT(cases); i++)
    assert_fails(parse("8.0", cases[i][0], cases[i][1]), REIN_ERROR_INVALID_PTX, cases[i][2]);
}

static void a_later_version_may_have_new_words(void **state) {
  (void)state;
  assert_ok(parse("9.9", "", "quux.new %r1; add.s33 %r1, 1, 1;"));
}

static void limits_are_stated(void **state) {
  (void)state;
  char deep[10000] = "mov.u32 %r1, ";
  memset(deep + strlen(deep), '(', 9000);
  assert_fails(parse("8.0", "", deep), REIN_ERROR_LIMIT_EXCEEDED, "more than 256 deep");
  memset(deep, '{', 9000);
  assert_fails(parse("8.0", "", deep), REIN_ERROR_LIMIT_EXCEEDED, "more than 256 deep");
  assert_fails(parse("8.0", ".global .b64 x[1 << 31][1 << 31];", ""), REIN_ERROR_LIMIT_EXCEEDED,
               "the limit of");
  assert_ok(parse("8.0", "", ".reg .b32 many<2000000000>; mov.b32 many1999999999, 1;"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_error_has_a_name_a_line_and_a_caret),
      cmocka_unit_test(each_mistake_has_its_own_words),
      cmocka_unit_test(a_later_version_may_have_new_words),
      cmocka_unit_test(limits_are_stated),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
