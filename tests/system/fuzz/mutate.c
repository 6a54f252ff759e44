#include "mutate.h"

#include <ctype.h>

#include "support/check.h"

#define PICK(seed, items) ((items)[test_random(seed) % RN_COUNT(items)])

static const char *const numbers[] = {
    "0",
    "1",
    "-1",
    "3",
    "31",
    "32",
    "33",
    "64",
    "65",
    "255",
    "1024",
    "65536",
    "1000000",
    "0x7fffffff",
    "4294967295",
    "4294967296",
    "-8",
    "1e9",
    "1.5",
    "1<<63",
    "1/0",
    "0f7fc00000",
    "0x7fffffffffffffff",
};

static const char *const dotted[] = {
    ".shared", ".local", ".param", ".const", ".global", ".reg",    ".v2",
    ".v4",     ".v8",    ".u8",    ".s16",   ".b32",    ".f32",    ".b64",
    ".f64",    ".f16",   ".b128",  ".f16x2", ".pred",   ".extern", ".weak",
    ".func",   ".entry", ".sat",   ".wide",  ".cc",     ".rz",     "",
};

static const char *const others[] = {
    "%tid.x", "%laneid", "%clock64", "_",    "{", "}", "[",    "]",     "(",
    ")",      ",",       ";",        "",     "!", "|", "ret;", "exit;", "bar.sync 1, 64;",
    "@%p1",   "\"",      "/*",       "\xff",
};

static bool is_in_word(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%';
}

static bool is_in_line(char c) {
  return c != '\n';
}

/* The run of `belongs` characters at a random place, with the dot or line end before it. */
static rn_span pick_run(rn_span text, bool (*belongs)(char), uint64_t *seed) {
  size_t start = test_random(seed) % text.size, end = start + 1;
  while (start && belongs(text.data[start]) && belongs(text.data[start - 1]))
    start--;
  while (end < text.size && belongs(text.data[end]))
    end++;
  if (start && belongs(text.data[start]) && strchr(".\n", text.data[start - 1])) start--;
  return (rn_span){text.data + start, end - start};
}

static int class_of(rn_span word) {
  return isdigit((unsigned char)*word.data) ? '0' : *word.data;
}

static rn_span word_like(rn_span word, rn_span donor, uint64_t *seed) {
  if (test_random(seed) % (class_of(word) == '0' ? 2 : 4) == 0)
    return rn_span_of_string(class_of(word) == '0'   ? PICK(seed, numbers)
                             : class_of(word) == '.' ? PICK(seed, dotted)
                                                     : PICK(seed, others));
  rn_span other = pick_run(donor, is_in_word, seed);
  for (int tries = 0; tries < 50 && class_of(other) != class_of(word); tries++)
    other = pick_run(donor, is_in_word, seed);
  return other;
}

static void replace(rn_span whole, rn_span part, rn_span with, rn_text *mutant) {
  size_t start = (size_t)(part.data - whole.data), end = start + part.size;
  rn_text_append(mutant, whole.data, start);
  rn_text_append(mutant, with.data, with.size);
  rn_text_append(mutant, whole.data + end, whole.size - end);
}

static void mutate_text(rn_span input, rn_span donor, uint64_t *seed, rn_text *mutant) {
  enum { INSERT_LINE, DELETE_LINE, REPLACE_LINE, CHANGES = 8 };
  uint64_t change = test_random(seed) % CHANGES;
  rn_span part = pick_run(input, change > REPLACE_LINE ? is_in_word : is_in_line, seed);
  rn_span with =
      change > REPLACE_LINE ? word_like(part, donor, seed) : pick_run(donor, is_in_line, seed);
  if (change == INSERT_LINE) part.size = 0;
  if (change == DELETE_LINE) with.size = 0;
  replace(input, part, with, mutant);
}

/* Sizes and offsets are aligned fields, and lie mostly near either end. */
static void mutate_field(rn_span input, uint64_t *seed, rn_text *mutant) {
  const size_t width = (size_t)1 << test_random(seed) % 4;
  const size_t reach = test_random(seed) % 2 ? input.size : RN_MIN(input.size, 512);
  size_t at = test_random(seed) % reach;
  at = (test_random(seed) % 2 ? at : input.size - 1 - at) / width * width;
  const uint64_t noise = test_random(seed);
  const uint64_t values[] = {0, 1, noise, noise % 64, input.size - noise % 64, ~(noise % 64)};
  rn_span field = {input.data + at, RN_MIN(width, input.size - at)};
  replace(input, field, (rn_span){(const char *)&PICK(seed, values), field.size}, mutant);
}

void fuzz_mutate(rn_span input, rn_span donor, bool is_text, uint64_t *seed, rn_text *mutant) {
  if (!input.size || !donor.size) return;
  if (is_text)
    mutate_text(input, donor, seed, mutant);
  else
    mutate_field(input, seed, mutant);
}
