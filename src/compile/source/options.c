#include "compile/source/options.h"

static const struct {
  const char *name;
  rn_option_kind kind;
} spellings[] = {{"--include-path", RN_OPTION_FOLDER},     {"-I", RN_OPTION_FOLDER},
                 {"--system-include", RN_OPTION_FOLDER},   {"-isystem", RN_OPTION_FOLDER},
                 {"--pre-include", RN_OPTION_PRE_INCLUDE}, {"-include", RN_OPTION_PRE_INCLUDE},
                 {"--define-macro", RN_OPTION_DEFINE},     {"-D", RN_OPTION_DEFINE},
                 {"--undefine-macro", RN_OPTION_UNDEFINE}, {"-U", RN_OPTION_UNDEFINE}};

/* NVRTC ignores the spaces around an option. */
static rn_span trimmed(const char *text) {
  rn_span span = rn_span_of_string(text + strspn(text, " \t"));
  while (span.size && strchr(" \t", span.data[span.size - 1]))
    span.size--;
  return span;
}

/* In "-Xcompiler", "-DX", the second belongs to the first. */
static bool is_passed_on(const rn_strings *options, size_t index) {
  const char *before = index ? options->items[index - 1] : "";
  return strncmp(before, "-X", 2) == 0 && !strpbrk(before, "= ");
}

bool rn_option_next(const rn_strings *options, size_t *index, rn_option *option) {
  if (*index >= options->count) return false;
  bool is_opaque = is_passed_on(options, *index);
  rn_span text = trimmed(options->items[(*index)++]);
  *option = (rn_option){RN_OPTION_OTHER, text};
  for (size_t i = 0; !is_opaque && i < RN_COUNT(spellings); i++) {
    if (!rn_span_starts(text, spellings[i].name)) continue;
    const char *rest = text.data + strlen(spellings[i].name);
    if (rest < text.data + text.size)
      *option = (rn_option){spellings[i].kind, trimmed(rest + (*rest == '='))};
    else if (*index < options->count)
      *option = (rn_option){spellings[i].kind, trimmed(options->items[(*index)++])};
    break;
  }
  return true;
}

bool rn_option_is(rn_option option, const char *name) {
  size_t dashes = strspn(option.value.data, "-");
  const char *rest = option.value.data + dashes;
  return option.kind == RN_OPTION_OTHER && dashes && strcspn(rest, "= ") == strlen(name) &&
         strncmp(rest, name, strlen(name)) == 0;
}

bool rn_options_have(const rn_strings *options, const char *name) {
  rn_option option;
  for (size_t index = 0; rn_option_next(options, &index, &option);)
    if (rn_option_is(option, name)) return true;
  return false;
}
