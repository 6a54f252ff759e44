/* What `rein bundle` reads: a compiler's debug information, and the tuner's choices. */
#include "bundle/choices.h"
#include "bundle/model.h"
#include "bundle/spelling.h"
#include "target.h"

static char *as_text(bundle_pool *pool, rn_span input) {
  bundle_list text = BUNDLE_LIST(pool);
  if (input.size) bundle_append(&text, input.data, input.size);
  return text.data;
}

void fuzz_bundle_types(rn_span input) {
  RN_AT_EXIT(bundle_pool_free) bundle_pool pool = {0};
  bundle_model model = bundle_model_begin(&pool, "k");
  if (!dwarf_read(as_text(&pool, input), &model.entries)) return;
  BUNDLE_EACH(dwarf_entry *, entry, model.entries) {
    if ((*entry)->tag != DWARF_PARAMETER) continue;
    model.types.refusal = NULL;
    const c_type *type = bundle_translate_parameter(&model.types, (*entry)->type);
    FUZZ_REQUIRE(type ? *type->name : model.types.refusal != NULL);
    bundle_spell(&pool, (*entry)->type, (*entry)->name);
  }
  bundle_translate_stored(&model.types);
}

void fuzz_bundle_choices(rn_span input) {
  RN_AT_EXIT(bundle_pool_free) bundle_pool pool = {0};
  bundle_list choices = BUNDLE_LIST(&pool), used = choices;
  if (bundle_read_choices(as_text(&pool, input), "it", NULL, &choices) != CLI_DONE) return;
  BUNDLE_EACH(const char *, choice, choices) {
    FUZZ_REQUIRE(strchr(*choice, '=') && **choice != '=');
  }
  bundle_apply_choices("k<BLOCK, 2>", &choices, &used);
}
