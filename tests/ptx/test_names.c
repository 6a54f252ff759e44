/* Finding symbols by their C++ names, which needs no compiler. */
#include <string.h>

#include "ptx/c_params.h"
#include "ptx/cxx_name.h"
#include "ptx/lookup.h"
#include "support/check.h"

#define PUT_INT_7 "_ZN3lib3putIiLi7EEEvPT_"
#define PUT_INT_70 "_ZN3lib3putIiLi70EEEvPT_"

static void fill(rn_interface *interface, rn_symbol_kind kind, const char *const *symbols) {
  for (; *symbols; symbols++)
    assert_ok(rn_interface_add(
        interface, &(rn_symbol){.name = *symbols, .kind = kind, .linkage = RN_LINKAGE_VISIBLE}));
}
#define FILL(interface, kind, ...) fill(interface, kind, (const char *const[]){__VA_ARGS__, NULL})

static rein_status look_up(const rn_interface *interface, const char *name) {
  const rn_symbol *found;
  return rn_interface_look_up(interface, RN_SYMBOL_KERNEL, name, "it", &found);
}

static void symbols_read_as_their_sources_do(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"saxpy", "saxpy"},
      {"_Zbroken", "_Zbroken"},
      {"i", "i"}, /* which the demangler takes for the type int */
      {PUT_INT_7, "lib::put<int, 7>(int*)"},
      {"_ZN1n1gE", "n::g"},
      {"_Z2apI12add_operatorEvPi", "ap<add_operator>(int*)"},
      {"_Z11my_operatorIiEvPi", "my_operator<int>(int*)"},
      {"_ZN29_GLOBAL__N__bfd66fa1_4_h_cu_k4anonEPi", "anon(int*)"},
      {"_ZN27_INTERNAL_bfd66fa1_4_h_cu_k1n1cE", "n::c"},
      {"__nv_static_18__bfd66fa1_4_h_cu_k__Z4statPi", "stat(int*)"},
      {"__nv_static_18__bfd66fa1_4_h_cu_k_sv", "sv"},
      {"__nv_static_99_short", "__nv_static_99_short"},
      {"_Z1kILi3EENSt9enable_ifIXltT_Li4EEvE4typeEPi", "k<3>(int*)"},
      {"_Z1kPN6thrust23THRUST_300001_SM_800_NS7complexIfEE", "k(thrust::complex<float>*)"}};
  for (size_t i = 0; i < RN_COUNT(rows); i++)
    assert_string_equal(RN_READABLE_WITH_PARAMS(rows[i][0]), rows[i][1]);
}

static void each_spelling_finds_its_own_instance(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"lib::put<int, 7>", PUT_INT_7},
      {" & ::lib :: put < signed,0x7u > ", PUT_INT_7},
      {"lib::put<int32_t,7>(int *)", PUT_INT_7},
      {"lib::put<int,70>", PUT_INT_70},
      {"plain", "_Z5plainPi"},
      {"none(void)", "_Z4nonev"},
      {"half", "_Z4halfP6__half"},
      {"half(half *)", "_Z4halfP6__half"},
      {"only", "_Z4onlyIfEvv"},
      {"t<unsigned>", "_Z1tIjEvv"},
      {"t<size_t>", "_Z1tImEvv"},
      {"t<long unsigned int>", "_Z1tImEvv"},
      {"t<std::int64_t>", "_Z1tIxEvv"},
      {"t<char>", "_Z1tIcEvv"},
      {"t<int8_t>", "_Z1tIaEvv"},
      {"t<const float *>", "_Z1tIPKfEvv"},
      {"t<float *const>", "_Z1tIKPfEvv"},
      {"t<const struct V<V<int>> *>", "_Z1tIPK1VIS0_IiEEEvv"},
      {"t<cuda::std::plus<int>>", "_Z1tIN4cuda3std3__44plusIiEEEvv"},
      {"v<true, -2, 'a'>", "_Z1vILb1ELin2ELc97EEvv"},
      {"v<false, -2, 97>", "_Z1vILb0ELin2ELc97EEvv"},
      {"two(const float *__restrict__, int)", "_Z3twoPKfi"},
      {"two(float *, int)", "_Z3twoPfi"}};
  RN_AT_EXIT(rn_interface_free) rn_interface interface = {0};
  for (size_t i = 0; i < RN_COUNT(rows); i++)
    FILL(&interface, RN_SYMBOL_KERNEL, rows[i][1]);
  for (size_t i = 0; i < 3 * RN_COUNT(rows); i++) {
    const char *const *row = rows[i / 3];
    rn_short_name readable = rn_short_name_of(row[1], true);
    const rn_symbol *found;
    assert_ok(rn_interface_look_up(&interface, RN_SYMBOL_KERNEL,
                                   i % 3 == 2 ? readable.text : row[i % 3], "it", &found));
    assert_string_equal(found->name, row[1]);
  }
  static const char *const misses[] = {"t<long>",
                                       "t<float *>",
                                       "t<unsigned char>",
                                       "lib::put<int>",
                                       "put<int, 7>",
                                       "lib::put<int, 71>",
                                       "plain<int>",
                                       "plai",
                                       "plain(float *)",
                                       "",
                                       "<",
                                       "lib::",
                                       "v<true, 2, 97>"};
  for (size_t i = 0; i < RN_COUNT(misses); i++)
    assert_fails(look_up(&interface, misses[i]), REIN_ERROR_NOT_FOUND, "has no kernel");
}

static void a_miss_and_an_ambiguity_list_the_choices(void **state) {
  (void)state;
  RN_AT_EXIT(rn_interface_free) rn_interface interface = {0};
  FILL(&interface, RN_SYMBOL_KERNEL, "_ZN3cub11EmptyKernelIvEEvv", "_Z1tILi1EEvPi", "_Z1tILi2EEvPi",
       "_Z1oPi", "_Z1oPf", "__nv_static_1_a__Z1sv", "__nv_static_1_b__Z1sv");
  FILL(&interface, RN_SYMBOL_FUNCTION, "_Z6helperv");
  assert_fails(look_up(&interface, "t<3>"), REIN_ERROR_NOT_FOUND,
               "`names` (--name); other kernels of that name: t<1>(int*), t<2>(int*)");
  assert_fails(look_up(&interface, "t"), REIN_ERROR_NOT_FOUND, ": t<1>(int*), t<2>(int*)");
  assert_fails(
      look_up(&interface, "o"), REIN_ERROR_NOT_FOUND,
      "\"o\" is ambiguous in it; ask for one of these, as written here: o(int*), o(float*)");
  assert_fails(look_up(&interface, "s"), REIN_ERROR_NOT_FOUND,
               ": __nv_static_1_a__Z1sv, __nv_static_1_b__Z1sv");
  assert_fails(look_up(&interface, "helper"), REIN_ERROR_NOT_FOUND, "that is a device function");
  assert_fails(look_up(&interface, "absent"), REIN_ERROR_NOT_FOUND,
               "its kernels: t<1>, t<2>, o, o, s, s, cub::EmptyKernel<void>");
}

static void c_types_show_which_parameters_are_pointers(void **state) {
  (void)state;
  char list[] =
      "(const float *x, Pair<int *, 2> p, void (*)(int, int), size_t n, T<1>::type, int[])";
  const rn_pointing expected[] = {RN_A_POINTER,     RN_NOT_A_POINTER,   RN_A_POINTER,
                                  RN_NOT_A_POINTER, RN_MAYBE_A_POINTER, RN_A_POINTER};
  assert_int_equal(rn_c_params_count(list), RN_COUNT(expected));
  assert_int_equal(rn_c_params_count("()") + rn_c_params_count("(int, ") + rn_c_params_count(""),
                   0);
  char *rest = list;
  for (size_t i = 0; i < RN_COUNT(expected); i++) {
    rn_param param = {.size = 8, .type = RN_PARAM_INTEGER, .c_type = rn_c_params_take(&rest)};
    assert_int_equal(rn_c_param_pointing(&param, true), expected[i]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(symbols_read_as_their_sources_do),
                                     cmocka_unit_test(each_spelling_finds_its_own_instance),
                                     cmocka_unit_test(a_miss_and_an_ambiguity_list_the_choices),
                                     cmocka_unit_test(c_types_show_which_parameters_are_pointers)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
