/* The manual's table of instructions is generated from the engine's own tables. */
#include <stdio.h>
#include <stdlib.h>

#include "base/environment.h"
#include "base/text.h"
#include "cpu/instructions/families.h"
#include "cpu/instructions/special.h"
#include "ptx/lexer.h"
#include "ptx/vocabulary.h"
#include "support/check.h"

#define PAGE TEST_SOURCE_DIR "/../docs/cpu-device.md"
#define MARKER "<!-- The rest of this page is generated"

static void write_family(rn_text *text, const rn_family *family) {
  rn_text_printf(text, "| %s |", family->title);
  for (size_t i = 0; i < family->count; i++) {
    const rn_instruction *row = &family->instructions[i];
    bool last = i + 1 == family->count, ends_run = last || strcmp(row->forms, row[1].forms) != 0;
    rn_text_printf(text, " `%s`", row->opcode);
    if (ends_run && *row->forms) rn_text_printf(text, " (%s)", row->forms);
    rn_text_printf(text, "%s", last ? " |\n" : ends_run ? ";" : ",");
  }
}

static bool is_implemented(rn_token opcode) {
  for (const rn_family *const *family = rn_ptx_instruction_set.families; *family; family++)
    for (size_t i = 0; i < (*family)->count; i++)
      if (rn_token_is(&opcode, (*family)->instructions[i].opcode)) return true;
  return false;
}

static void write_missing(rn_text *text, const char *list) {
  for (rn_token word; *(list += strspn(list, " ")); list += word.size) {
    word = (rn_token){.text = list, .size = strcspn(list, " ")};
    if (!is_implemented(word)) rn_text_printf(text, " `%.*s`", RN_TOKEN_TEXT(word));
  }
}

static void write_table(rn_text *text) {
  rn_text_printf(text, "\n| Family | Instructions |\n|---|---|\n");
  for (const rn_family *const *family = rn_ptx_instruction_set.families; *family; family++)
    write_family(text, *family);
  rn_text_printf(text, "| Special registers |");
  for (size_t i = 0; rn_special_register_name(i); i++)
    rn_text_printf(text, " `%s`", rn_special_register_name(i));
  rn_text_printf(text, " |\n| System calls |");
  for (const rn_system_call *call = rn_ptx_instruction_set.system_calls; call->name; call++)
    rn_text_printf(text, " `%s`", call->name);
  rn_text_printf(text, " |\n| Device runtime |");
  for (const rn_system_call *call = rn_ptx_instruction_set.device_runtime; call->name; call++)
    rn_text_printf(text, " `cuda%s`", call->name);
  rn_text_printf(text, " |\n| **Refused** |");
  write_missing(text, rn_plain_opcodes);
  write_missing(text, rn_other_opcodes);
  rn_text_printf(text, " |\n");
}

static void the_manual_lists_what_the_engine_has(void **state) {
  (void)state;
  char *page = test_read_file(PAGE, NULL), *marker = strstr(page, MARKER);
  assert_non_null(marker);
  RN_AT_EXIT(rn_text_free) rn_text wanted = {0};
  rn_text_append(&wanted, page, (size_t)(marker - page) + strcspn(marker, "\n") + 1);
  write_table(&wanted);
  bool current = strcmp(page, rn_text_string(&wanted)) == 0;
  free(page);
  if (current) return;
  if (!rn_env_flag("REIN_UPDATE_DOCS", false))
    fail_msg("docs/cpu-device.md is out of date; run this test with REIN_UPDATE_DOCS=1");
  FILE *file = fopen(PAGE, "w");
  assert_true(file && fputs(rn_text_string(&wanted), file) >= 0 && fclose(file) == 0);
}

static void every_opcode_of_the_engine_is_one_that_the_parser_accepts(void **state) {
  (void)state;
  for (const rn_family *const *family = rn_ptx_instruction_set.families; *family; family++)
    for (size_t i = 0; i < (*family)->count; i++) {
      const char *opcode = (*family)->instructions[i].opcode;
      assert_true(rn_is_opcode((rn_token){.text = opcode, .size = strlen(opcode)}));
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_manual_lists_what_the_engine_has),
      cmocka_unit_test(every_opcode_of_the_engine_is_one_that_the_parser_accepts),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
