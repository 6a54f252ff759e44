/* Rewriting PTX for overlapped starts. */
#include "ptx/overlap.h"
#include "support/check.h"

#define HEADER ".version 7.0\n.target sm_75\n.address_size 64\n"
#define PROLOGUE "{ griddepcontrol.launch_dependents; griddepcontrol.wait;"

typedef struct code {
  rn_bytes text;
  rn_interface interface;
} code;

static void code_free(code *self) {
  rn_bytes_free(&self->text);
  rn_interface_free(&self->interface);
}

static bool can_overlap(const char *text) {
  RN_AT_EXIT(rn_interface_free) rn_interface interface = {0};
  assert_ok(rn_ptx_scan(text, strlen(text), "k.ptx", &interface));
  return !rn_ptx_overlap_obstacle((rn_ptx_source){"k.ptx", text, strlen(text)}, &interface);
}

static void rewrite(const char *text, const rn_interface *rivals, code *made) {
  RN_AT_EXIT(rn_interface_free) rn_interface interface = {0};
  assert_ok(rn_ptx_scan(text, strlen(text), "k.ptx", &interface));
  assert_ok(rn_ptx_overlap_starts((rn_ptx_source){"k.ptx", text, strlen(text)}, &interface, rivals,
                                  &made->text));
  assert_ok(rn_ptx_scan(made->text.data, made->text.size, "k.ptx", &made->interface));
}

static void a_kernel_waits_first_and_keeps_its_lines(void **state) {
  (void)state;
  RN_AT_EXIT(code_free) code made = {0};
  rewrite(HEADER ".func f() { ret; }\n"
                 ".visible .entry k(.param .u64 p) .maxntid 32 .pragma \"nounroll\";\n"
                 "{ // .entry x { ld.global.nc\n"
                 "  ld.global.nc.v2.f32 {%a, %b}, [%p]; ldu.global.u32 %r, [ldu]; }",
          NULL, &made);
  assert_string_equal(
      made.text.data,
      ".version 7.8\n.target sm_90\n.address_size 64\n.func f() { ret; }\n"
      ".visible .entry k(.param .u64 p) .maxntid 32 .pragma \"nounroll\";\n" PROLOGUE
      " // .entry x { ld.global.nc\n"
      "  ld.global.v2.f32 {%a, %b}, [%p]; ld.global.u32 %r, [ldu]; }\n"
      ".weak .global .u8 __rein_overlaps_start_k;\n");
  assert_true(rn_kernel_overlaps_start(&made.interface, "k"));
  assert_false(rn_kernel_overlaps_start(&made.interface, "f"));
}

static void a_later_header_stays_and_nothing_is_done_twice(void **state) {
  (void)state;
  RN_AT_EXIT(code_free) code once = {0}, twice = {0};
  rewrite(".version 8.5\n.target sm_90a\n.address_size 64\n.visible .entry k() { ret; }", NULL,
          &once);
  assert_contains(once.text.data, ".version 8.5\n.target sm_90a\n");
  rewrite(once.text.data, NULL, &twice);
  assert_int_equal(twice.text.size, once.text.size + 1);
}

static void a_kernel_that_a_link_may_replace_or_that_has_no_body_is_left(void **state) {
  (void)state;
  static const char text[] = HEADER ".extern .entry declared(.param .u32 a);\n"
                                    ".global .u32 table[2] = {1, 2};\n"
                                    ".weak .entry shared() { ret; }\n";
  RN_AT_EXIT(code_free) code among_others = {0}, alone = {0};
  RN_AT_EXIT(rn_interface_free) rn_interface rivals = {0};
  assert_ok(rn_interface_add(&rivals, &(rn_symbol){.name = "shared"}));
  rewrite(text, &rivals, &among_others);
  assert_null(strstr(among_others.text.data, "griddepcontrol"));
  assert_false(rn_kernel_overlaps_start(&among_others.interface, "shared"));
  rewrite(text, NULL, &alone);
  assert_contains(alone.text.data, "= {1, 2};\n.weak .entry shared() " PROLOGUE);
  assert_true(rn_kernel_overlaps_start(&alone.interface, "shared"));
  assert_false(rn_kernel_overlaps_start(&alone.interface, "declared"));
}

static void old_targets_and_texture_fetches_rule_it_out(void **state) {
  (void)state;
  assert_true(can_overlap(HEADER ".visible .entry k(.param .u64 tex) { ld.param.u64 %a, [tex]; }"));
  assert_false(can_overlap(HEADER ".visible .entry k() { tex.1d.v4.f32.s32 {%a}, [%t, {%x}]; }"));
  assert_false(can_overlap(".version 6.3\n.target sm_70\n.address_size 64\n.entry k() { ret; }"));
  assert_false(can_overlap(".version 7.0\n.target sm_61\n.address_size 64\n.entry k() { ret; }"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_kernel_waits_first_and_keeps_its_lines),
      cmocka_unit_test(a_later_header_stays_and_nothing_is_done_twice),
      cmocka_unit_test(a_kernel_that_a_link_may_replace_or_that_has_no_body_is_left),
      cmocka_unit_test(old_targets_and_texture_fetches_rule_it_out),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
