/* A file of options, which is changed as for nvcc and as for a linker. */
#include <stdlib.h>

#include "shims/hooks/linker.h"
#include "shims/hooks/nvcc.h"
#include "target.h"

static void require_same_after_writing(const rn_words *words) {
  RN_AT_EXIT(rn_words_free) rn_words again = {0};
  char *text = rn_words_join(words);
  rn_words_split(text, &again);
  free(text);
  size_t count = 0;
  for (size_t i = 0; i < words->count; i++) {
    if (!words->at[i].text) continue;
    FUZZ_REQUIRE(count < again.count && strcmp(again.at[count].text, words->at[i].text) == 0);
    count++;
  }
  FUZZ_REQUIRE(count == again.count);
}

void fuzz_tool_options(rn_span input) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes text = {0};
  RN_AT_EXIT(rn_words_free) rn_words for_nvcc = {0};
  RN_AT_EXIT(rn_words_free) rn_words for_linker = {0};
  FUZZ_REQUIRE(rn_span_copy(input, &text) == REIN_OK);
  for (char *slash = text.data; (slash = strchr(slash, '/'));)
    *slash = '_'; /* so that it names no file outside the scratch folder */
  rn_nvcc_request request = {0};
  rn_words_split(text.data, &for_nvcc);
  rn_nvcc_strip(&for_nvcc, &request);
  require_same_after_writing(&for_nvcc);
  char *target = rn_nvcc_target(&request, false);
  FUZZ_REQUIRE(!target == !request.architecture);
  free(target);
  rn_words_split(text.data, &for_linker);
  rn_linker_redirect(&for_linker, "/a \"b\"");
  if (!strpbrk(text.data, "\"'\\")) require_same_after_writing(&for_linker);
}
