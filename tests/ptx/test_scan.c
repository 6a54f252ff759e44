/* Reading a module's declarations without its bodies. */
#include <string.h>

#include "base/macros.h"
#include "ptx/interface.h"
#include "support/check.h"

#define SCAN(text)                                                                                 \
  (void)state;                                                                                     \
  RN_AT_EXIT(rn_interface_free) rn_interface found = {0};                                          \
  assert_ok(rn_ptx_scan(text, sizeof(text) - 1, "in.ptx", &found))

#define HEADER ".version 8.0\n.target sm_80\n.address_size 64\n"

/* The offsets are those that ptxas 13.0 gives. */
static void parameters_lie_where_ptxas_puts_them(void **state) {
  SCAN(HEADER
       ".visible .entry k(.param .u8 a, .param .align 2 .u64 b, .param .u64 .ptr.global.align 64 p,"
       ".param .f32 f, .param .align 16 .b8 c[17], .param .u16 e[3]) .maxntid 3, 4 .minnctapersm 2 "
       "{ ret; }");
  const rn_param expected[] = {
      {0, 1, .type = RN_PARAM_INTEGER},   {8, 8, .type = RN_PARAM_INTEGER},
      {16, 8, .type = RN_PARAM_INTEGER},  {24, 4, .type = RN_PARAM_FLOAT},
      {32, 17, .type = RN_PARAM_UNTYPED}, {50, 6, .type = RN_PARAM_UNTYPED}};
  const rn_symbol *kernel = rn_interface_find(&found, "k");
  assert_int_equal(kernel->param_count, RN_COUNT(expected));
  for (size_t i = 0; i < RN_COUNT(expected); i++)
    assert_memory_equal(&kernel->params[i], &expected[i], offsetof(rn_param, pointing));
}

static void each_symbol_appears_once_with_its_linkage(void **state) {
  SCAN(HEADER
       ".func f(); .extern .func g(); .weak .func h() { } .func f() { } .visible .func a(); .alias "
       "a, f;\n"
       ".visible .global .u32 x[][2] = {{1, 2}, {3}}, y; .common .global .v2 .f64 c[3]; .extern "
       ".const .b8 e[];"
       ".shared .u32 s; .global .texref t; .global .samplerref m = {filter_mode = nearest};");
  static const struct {
    const char *name;
    rn_linkage linkage;
    uint64_t size;
  } expected[] = {{"f", RN_LINKAGE_PRIVATE, 0},  {"g", RN_LINKAGE_UNDEFINED, 0},
                  {"h", RN_LINKAGE_WEAK, 0},     {"a", RN_LINKAGE_VISIBLE, 0},
                  {"x", RN_LINKAGE_VISIBLE, 16}, {"y", RN_LINKAGE_VISIBLE, 4},
                  {"c", RN_LINKAGE_WEAK, 48},    {"e", RN_LINKAGE_UNDEFINED, 0}};
  assert_int_equal(found.count, RN_COUNT(expected));
  for (size_t i = 0; i < RN_COUNT(expected); i++) {
    const rn_symbol *symbol = rn_interface_find(&found, expected[i].name);
    assert_int_equal(symbol->linkage, expected[i].linkage);
    assert_int_equal(symbol->size, expected[i].size);
  }
}

static void what_it_does_not_know_does_not_stop_it(void **state) {
  SCAN("// \xc3\xa9\r\n.version 10.1\r\n.target sm_120a, debug\r\n.address_size 64\r\n.novelty 1, "
       "2\r\n"
       ".pragma \"x;\"; .file 1 \"C:\\\\a \\\"}.cu\", 5, 6\r\n"
       ".entry k() .newhint 4 { quux.new {a, b}; /* } */ .pragma \"}\"; // }\r\n }\r\n"
       ".section .debug_info { .b32 .debug_abbrev\n$L: .b8 1, 2 }");
  assert_int_equal(found.ptx_version, 101);
  assert_int_equal(found.target, 120);
  assert_int_equal(rn_interface_find(&found, "k")->line, 7);
}

static void a_truncated_module_is_refused(void **state) {
  (void)state;
  RN_AT_EXIT(rn_interface_free) rn_interface found = {0};
  const char *text = HEADER ".entry k() {\n ret;\n";
  assert_fails(rn_ptx_scan(text, strlen(text), "in.ptx", &found), REIN_ERROR_INVALID_PTX,
               "in.ptx, line 5: expected `}`, but the text ends");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(parameters_lie_where_ptxas_puts_them),
      cmocka_unit_test(each_symbol_appears_once_with_its_linkage),
      cmocka_unit_test(what_it_does_not_know_does_not_stop_it),
      cmocka_unit_test(a_truncated_module_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
