#include "ptx/cxx_name.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"
#include "ptx/cxx_spelling.h"

/* The C++ ABI's own demangler. cmake/Dependencies.cmake says where it comes from. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);
#define DEMANGLER_OUT_OF_MEMORY (-1)

#define UNNAMED_NAMESPACE "(anonymous namespace)"

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* In relocatable code, a static name follows "__nv_static_", a length and that many characters. */
static const char *without_file_prefix(const char *symbol) {
  static const char lead[] = "__nv_static_";
  if (!starts_with(symbol, lead) || !isdigit((unsigned char)symbol[strlen(lead)])) return symbol;
  char *end;
  size_t size = strtoul(symbol + strlen(lead), &end, 10);
  return size < strlen(end) && size + 2 < strlen(end) ? end + size + 2 : symbol;
}

/* The size of the namespace, with its colons, that `text` starts with if nobody writes it. */
static size_t hidden_namespace_size(const char *text) {
  static const char *const numbered[] = {"__", "THRUST_", "CUB_", "_V_"};
  bool unnamed = starts_with(text, UNNAMED_NAMESPACE);
  size_t size = unnamed ? strlen(UNNAMED_NAMESPACE) : rn_cxx_word_size(text);
  bool hidden = unnamed || starts_with(text, "_INTERNAL_");
  for (size_t i = 0; i < RN_COUNT(numbered); i++)
    hidden |= starts_with(text, numbered[i]) && isdigit((unsigned char)text[strlen(numbered[i])]);
  return hidden && starts_with(text + size, "::") ? size + 2 : 0;
}

/* Where the bracket opens that closes just before `end`, or `end`. It reads backwards because a
 * return type may hold a lone "<", and a name never does. */
static size_t opening_of(const char *text, size_t end, const char brackets[2]) {
  size_t depth = 0;
  for (size_t at = end; at > 0 && text[end - 1] == brackets[1];) {
    depth += text[--at] == brackets[1];
    if (text[at] == brackets[0] && --depth == 0) return at;
  }
  return end;
}

/* A lambda's name has the word too, but only inside the brackets of a template that it is given to.
 */
static bool names_an_operator(const char *text, size_t arguments) {
  for (size_t at = 0, size; at < arguments; at += RN_MAX(size, 1))
    if ((size = rn_cxx_word_size(text + at)) == strlen("operator") &&
        starts_with(text + at, "operator"))
      return true;
  return false;
}

/* Only a template's symbol holds its return type. */
static size_t return_type_size(const char *text, size_t name_end) {
  size_t at = opening_of(text, name_end, "<>");
  if (at == name_end || names_an_operator(text, at)) return 0;
  while (at > 0 && text[at - 1] != ' ')
    at = opening_of(text, at, "<>") < at ? opening_of(text, at, "<>") : at - 1;
  return at;
}

rein_status rn_cxx_name_read(const char *symbol, rn_cxx_name *name) {
  int status = 0;
  symbol = without_file_prefix(symbol);
  char *demangled = starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
  rn_text *text = &name->text;
  rn_text_append(text, "", 0);
  for (const char *at = demangled ? demangled : symbol; *at;) {
    size_t hidden = hidden_namespace_size(at), size = RN_MAX(rn_cxx_word_size(at), 1);
    if (!hidden) rn_text_append(text, at, size);
    at += hidden ? hidden : size;
  }
  free(demangled);
  if (text->failed || status == DEMANGLER_OUT_OF_MEMORY) return rn_fail_memory();

  size_t name_end = opening_of(text->data, text->size, "()");
  size_t start = name_end < text->size ? return_type_size(text->data, name_end) : 0;
  memmove(text->data, text->data + start, (text->size -= start) + 1);
  name->name_size = name_end - start;
  return REIN_OK;
}

void rn_cxx_name_free(rn_cxx_name *name) {
  rn_text_free(&name->text);
}

rn_short_name rn_short_name_of(const char *symbol, bool with_params) {
  static const char ellipsis[] = "...";
  RN_AT_EXIT(rn_cxx_name_free) rn_cxx_name name = {0};
  RN_DIVERTED(attempt);
  if (rn_cxx_name_read(symbol, &name) == REIN_OK) {
    if (!with_params) name.text.data[name.name_size] = '\0';
    symbol = name.text.data;
  }
  rn_short_name shown;
  rn_format(shown.text, sizeof shown.text - strlen(ellipsis), "%s", symbol);
  size_t size = strlen(shown.text);
  if (symbol[size]) memcpy(shown.text + size, ellipsis, sizeof ellipsis);
  return shown;
}

/* A spelling's parts end at these offsets: "lib::put" "<int,7>" "(int*)". */
typedef struct parts {
  size_t identifier_start, identifier_end, arguments_end;
} parts;

static parts parts_of(const rn_text *spelling) {
  const char *text = rn_text_string(spelling);
  parts found = {.arguments_end = opening_of(text, spelling->size, "()")};
  found.identifier_start = found.identifier_end = opening_of(text, found.arguments_end, "<>");
  while (found.identifier_start > 0 && rn_cxx_is_word_character(text[found.identifier_start - 1]))
    found.identifier_start--;
  return found;
}

rein_status rn_cxx_query_read(const char *text, rn_cxx_query *query) {
  rn_text *spelling = &query->spellings[0];
  rn_cxx_respell(text, "long", spelling);
  rn_cxx_respell(text, "long long", &query->spellings[1]);
  parts own = parts_of(spelling);
  rn_text_append(&query->identifier, rn_text_string(spelling) + own.identifier_start,
                 own.identifier_end - own.identifier_start);
  bool failed = spelling->failed || query->spellings[1].failed || query->identifier.failed;
  return failed ? rn_fail_memory() : REIN_OK;
}

void rn_cxx_query_free(rn_cxx_query *query) {
  rn_text_free(&query->identifier);
  for (size_t i = 0; i < RN_COUNT(query->spellings); i++)
    rn_text_free(&query->spellings[i]);
}

static bool same_part(const char *a, size_t a_size, const char *b, size_t b_size) {
  return a_size == b_size && memcmp(a, b, a_size) == 0;
}

static bool agrees(const rn_text *wanted, const rn_text *found) {
  const char *a = rn_text_string(wanted), *b = rn_text_string(found);
  parts of_a = parts_of(wanted), of_b = parts_of(found);
  bool has_arguments = of_a.identifier_end < of_a.arguments_end;
  bool has_params = of_a.arguments_end < wanted->size;
  return same_part(a, of_a.arguments_end, b,
                   has_arguments ? of_b.arguments_end : of_b.identifier_end) &&
         (!has_params || strcmp(a + of_a.arguments_end, b + of_b.arguments_end) == 0);
}

rein_status rn_cxx_compare(const rn_cxx_query *query, const char *symbol, rn_cxx_match *match) {
  const rn_text *identifier = &query->identifier;
  *match = RN_CXX_UNRELATED;
  if (!identifier->size || !strstr(symbol, identifier->data)) return REIN_OK;

  RN_AT_EXIT(rn_cxx_name_free) rn_cxx_name name = {0};
  RN_AT_EXIT(rn_text_free) rn_text spelling = {0};
  REIN_TRY(rn_cxx_name_read(symbol, &name));
  rn_cxx_respell(name.text.data, "long", &spelling);
  if (spelling.failed) return rn_fail_memory();
  parts own = parts_of(&spelling);
  if (same_part(identifier->data, identifier->size,
                rn_text_string(&spelling) + own.identifier_start,
                own.identifier_end - own.identifier_start))
    *match = agrees(&query->spellings[0], &spelling) || agrees(&query->spellings[1], &spelling)
                 ? RN_CXX_MEANT
                 : RN_CXX_SAME_IDENTIFIER;
  return REIN_OK;
}
