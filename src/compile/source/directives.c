#include "compile/source/directives.h"

#include <ctype.h>

static bool ends_with(rn_c_token token, const char *ending) {
  size_t size = strlen(ending);
  return token.text.size >= size &&
         memcmp(token.text.data + token.text.size - size, ending, size) == 0;
}

/* A header's name is no ordinary token: it has no escapes, and may hold what opens a comment. */
static void read_header(rn_c_lexer *lexer, rn_c_token keyword, rn_directive *directive) {
  const char *open = rn_c_next_in_line(lexer).text.data;
  directive->is_quoted = *open == '"';
  size_t size = *open == '"' || *open == '<' ? strcspn(open + 1, *open == '"' ? "\"\n" : ">\n") : 0;
  if (size && open[1 + size] && open[1 + size] != '\n') {
    directive->header = (rn_span){open + 1, size};
    lexer->at = open + size + 2;
  }
  directive->is_next = ends_with(keyword, "_next");
  directive->text = (rn_span){keyword.text.data, (size_t)(lexer->at - keyword.text.data)};
}

static bool read_directive(rn_c_lexer *lexer, rn_directive *directive) {
  rn_c_token keyword = rn_c_next_in_line(lexer);
  if (rn_c_is(keyword, "include") || rn_c_is(keyword, "include_next")) {
    *directive = (rn_directive){.kind = RN_DIRECTIVE_INCLUDE};
    read_header(lexer, keyword, directive);
    return true;
  }
  if (rn_c_is(keyword, "import")) {
    *directive = (rn_directive){.kind = RN_DIRECTIVE_INCLUDE};
    return true;
  }
  /* A header may define __has_include for an old compiler, and that is no use of it. */
  if (rn_c_is(keyword, "define")) rn_c_next_in_line(lexer);
  if (!rn_c_is(keyword, "pragma") || !rn_c_is(rn_c_next_in_line(lexer), "once")) return false;
  *directive = (rn_directive){.kind = RN_DIRECTIVE_PRAGMA_ONCE,
                              .text = {keyword.text.data, (size_t)(lexer->at - keyword.text.data)}};
  return true;
}

/* libcu++ asks through a macro of its own. */
static bool read_has_include(rn_c_lexer *lexer, rn_c_token word, rn_directive *directive) {
  if (!rn_c_is(word, "__has_include") && !rn_c_is(word, "__has_include_next") &&
      !rn_c_is(word, "_CCCL_HAS_INCLUDE"))
    return false;
  rn_c_lexer ahead = *lexer;
  if (!rn_c_is(rn_c_next_in_line(&ahead), "(")) return false;
  *lexer = ahead;
  *directive = (rn_directive){.kind = RN_DIRECTIVE_HAS_INCLUDE};
  read_header(lexer, word, directive);
  return true;
}

bool rn_directive_next(rn_c_lexer *lexer, rn_directive *directive) {
  for (rn_c_token token; (token = rn_c_next(lexer)).text.size;) {
    if (token.starts_line && !rn_c_opens_directive(token))
      rn_c_skip_line(lexer);
    else if (token.starts_line ? read_directive(lexer, directive)
                               : read_has_include(lexer, token, directive))
      return true;
  }
  return false;
}

size_t rn_header_prefix(const char *text, rn_text *lines) {
  rn_c_lexer lexer = {text, false};
  size_t size = 0, kept = lines->size, depth = 0;
  bool has_new_include = false;
  while (rn_c_opens_directive(rn_c_next(&lexer))) {
    rn_c_token keyword = rn_c_next_in_line(&lexer);
    const char *next_line = rn_c_skip_line(&lexer);
    /* The lines after the prefix are numbered by counting. */
    if (rn_c_is(keyword, "line") ||
        (keyword.text.size && isdigit((unsigned char)*keyword.text.data)))
      break;
    rn_text_append(lines, keyword.text.data, (size_t)(next_line - keyword.text.data));
    has_new_include |= rn_c_is(keyword, "include");
    depth += rn_span_starts(keyword.text, "if");
    depth -= depth && rn_c_is(keyword, "endif");
    if (depth || !has_new_include || next_line[-1] != '\n') continue;
    has_new_include = false;
    size = (size_t)(next_line - text);
    kept = lines->size;
  }
  lines->size = kept;
  return size;
}
