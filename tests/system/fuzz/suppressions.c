/* A file of suppressions, whose rules are then held against a finding. */
#include "cpu/sanitize/suppressions.h"

#include "target.h"

void fuzz_suppressions(rn_span input) {
  static const rn_account account = {
      .check = "races",
      .witnesses = {{"read", .kernel = "lib::blur<float, 3>",
                     .lines = {{"/home/me/src/blur.cu", "", 41}, {"a.out", "main", 0}},
                     .line_count = 2}},
      .place.name = "tile"};
  RN_AT_EXIT(rn_strings_free) rn_strings rules = {0};
  char problem[200] = "";
  bool parses = rn_suppressions_parse(input.size ? input.data : "", input.size, &rules, problem,
                                      sizeof problem);
  FUZZ_REQUIRE(parses == !*problem);
  if (!parses) return;
  FUZZ_REQUIRE(rules.count % 2 == 0);
  for (size_t i = 0; i < rules.count; i++)
    FUZZ_REQUIRE(*rules.items[i] && !strpbrk(rules.items[i], "\r\n"));
  rn_suppressions_match(&rules, &account);
}
