#include "ptx/cxx_spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Brackets nested more deeply keep their `const` where it was written. */
#define DEEPEST 63

bool rn_cxx_is_word_character(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

size_t rn_cxx_word_size(const char *text) {
  size_t size = 0;
  while (rn_cxx_is_word_character(text[size]))
    size++;
  return size;
}

static const char *skip_spaces(const char *text) {
  return text + strspn(text, " \t\n");
}

/* Moves past `token` if it comes next, and is not the start of a longer word. */
static bool take(const char **at, const char *token) {
  const char *start = skip_spaces(*at);
  size_t size = strlen(token);
  if (strncmp(start, token, size) != 0 ||
      (rn_cxx_is_word_character(token[size - 1]) && rn_cxx_is_word_character(start[size])))
    return false;
  *at = start + size;
  return true;
}

static char last_of(const rn_text *spelling) {
  return rn_text_string(spelling)[spelling->size - (spelling->size > 0)];
}

static void put(rn_text *spelling, const char *token, size_t size) {
  if (rn_cxx_is_word_character(last_of(spelling)) && rn_cxx_is_word_character(*token))
    rn_text_append(spelling, " ", 1);
  rn_text_append(spelling, token, size);
}

static void put_string(rn_text *spelling, const char *token) {
  put(spelling, token, strlen(token));
}

static bool respell_typedef(const char **at, const char *wide, rn_text *spelling) {
  static const struct {
    const char *name, *meaning;
    bool is_wide; /* `wide` follows the meaning */
  } typedefs[] = {{"size_t", "unsigned long", false},
                  {"ptrdiff_t", "long", false},
                  {"int8_t", "signed char", false},
                  {"uint8_t", "unsigned char", false},
                  {"int16_t", "short", false},
                  {"uint16_t", "unsigned short", false},
                  {"int32_t", "int", false},
                  {"uint32_t", "unsigned int", false},
                  {"uint", "unsigned int", false},
                  {"int64_t", "", true},
                  {"uint64_t", "unsigned", true},
                  {"half", "__half", false},
                  {"half2", "__half2", false},
                  {"nv_bfloat16", "__nv_bfloat16", false},
                  {"nv_bfloat162", "__nv_bfloat162", false},
                  {"true", "1", false},
                  {"false", "0", false}};
  const char *after = *at;
  if (take(&after, "std") && !take(&after, "::")) return false;
  for (size_t i = 0; last_of(spelling) != ':' && i < RN_COUNT(typedefs); i++) {
    if (!take(&after, typedefs[i].name)) continue;
    put_string(spelling, typedefs[i].meaning);
    if (typedefs[i].is_wide) put_string(spelling, wide);
    *at = after;
    return true;
  }
  return false;
}

/* The words of an integer type come in any order, and some may be left out. */
static bool respell_integer_type(const char **at, rn_text *spelling) {
  enum { SIGNED, UNSIGNED, CHAR, SHORT, INT, LONG, WORD_COUNT };
  static const char *const words[] = {"signed", "unsigned", "char", "short", "int", "long"};
  unsigned counts[WORD_COUNT] = {0};
  const char *start = *at;
  for (size_t i = 0; i < WORD_COUNT;) {
    bool found = take(at, words[i]);
    counts[i] += found;
    i = found ? 0 : i + 1;
  }
  if (*at == start) return false;
  if (counts[UNSIGNED] || (counts[SIGNED] && counts[CHAR]))
    put_string(spelling, counts[UNSIGNED] ? "unsigned" : "signed");
  put_string(spelling, counts[CHAR]        ? "char"
                       : counts[SHORT]     ? "short"
                       : counts[LONG] == 1 ? "long"
                       : counts[LONG]      ? "long long"
                                           : "int");
  return true;
}

static bool respell_number(const char **at, rn_text *spelling) {
  const char *start = *at;
  char decimal[24], *end;
  bool is_character = start[0] == '\'' && start[1] && start[2] == '\'';
  if (!is_character && !isdigit((unsigned char)*start)) return false;
  unsigned long long value = strtoull(start, &end, 0);
  *at = is_character ? start + 3 : end + strspn(end, "uUlL");
  rn_format(decimal, sizeof decimal, "%llu", is_character ? (unsigned char)start[1] : value);
  put_string(spelling, decimal);
  return true;
}

/* The demangler writes some constants with their type, as "(unsigned char)7" or "(Mode)1". */
static bool skip_cast(const char **at) {
  const char *close = **at == '(' ? strpbrk(*at + 1, "()") : NULL;
  if (!close || *close != ')') return false;
  const char *value = skip_spaces(close + 1);
  if (*value != '-' && !isdigit((unsigned char)*value)) return false;
  *at = value;
  return true;
}

static bool skip_needless(const char **at, const rn_text *spelling) {
  static const char *const words[] = {"struct", "class", "enum", "__restrict__", "restrict"};
  char last = last_of(spelling);
  for (size_t i = 0; i < RN_COUNT(words); i++)
    if (take(at, words[i])) return true;
  const char *after = *at;
  if (last == '(' && take(&after, "void") && *skip_spaces(after) == ')') return take(at, "void");
  if (!last && take(at, "&")) return true;
  return (!rn_cxx_is_word_character(last) && last != '>' && take(at, "::")) || skip_cast(at);
}

void rn_cxx_respell(const char *name, const char *wide, rn_text *spelling) {
  uint64_t owed_const = 0; /* bit N: the type being read inside N brackets began with `const` */
  unsigned depth = 0;
  for (const char *at = skip_spaces(name); *at; at = skip_spaces(at)) {
    uint64_t here = depth <= DEEPEST ? (uint64_t)1 << depth : 0;
    if (here && strchr("<(,", last_of(spelling)) && take(&at, "const")) {
      owed_const |= here;
      continue;
    }
    /* Only a type can be a typedef: a kernel may well be called `half`. */
    if (skip_needless(&at, spelling) || (depth && respell_typedef(&at, wide, spelling)) ||
        respell_integer_type(&at, spelling) || respell_number(&at, spelling))
      continue;
    if (owed_const & here && strchr("*&,>)[(", *at)) {
      put_string(spelling, "const");
      owed_const &= ~here;
    }
    depth += *at == '<' || *at == '(';
    depth -= depth && (*at == '>' || *at == ')');
    size_t size = *at == ':' && at[1] == ':' ? 2 : RN_MAX(rn_cxx_word_size(at), 1);
    put(spelling, at, size);
    at += size;
  }
}
