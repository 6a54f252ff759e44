#include "cpu/sanitize/suppressions.h"

#include "cpu/sanitize/checks.h"

typedef struct piece {
  const char *start, *end;
} piece;

static bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

static piece trimmed(const char *start, const char *end) {
  while (start < end && is_blank(*start))
    start++;
  while (start < end && is_blank(end[-1]))
    end--;
  return (piece){start, end};
}

/* The next line, without its comment. Any of LF, CRLF and CR ends it. */
static piece take_line(piece *rest) {
  const char *start = rest->start, *end = start, *comment = NULL;
  for (; end < rest->end && *end != '\n' && *end != '\r'; end++)
    if (*end == '#' && !comment && (end == start || is_blank(end[-1]))) comment = end;
  bool is_pair = rest->end - end >= 2 && end[0] == '\r' && end[1] == '\n';
  rest->start = end + (end < rest->end) + is_pair;
  return trimmed(start, comment ? comment : end);
}

static bool names_findings(const char *word) {
  bool known = strcmp(word, "all") == 0 || strcmp(word, RN_FAULT_NAME) == 0;
  for (unsigned i = 0; i < RN_CHECK_COUNT; i++)
    known |= strcmp(word, rn_check_name((rn_check)i)) == 0;
  return known;
}

/* Returns what is wrong with the line, or NULL. */
static const char *add_rule(piece line, rn_strings *rules) {
  const char *colon = memchr(line.start, ':', (size_t)(line.end - line.start));
  if (!colon || colon + 1 == line.end) return "is not CHECK:PATTERN, such as races:my_kernel";
  const piece parts[] = {trimmed(line.start, colon), trimmed(colon + 1, line.end)};
  for (size_t i = 0; i < RN_COUNT(parts); i++)
    rn_strings_add(rules, "%.*s", (int)(parts[i].end - parts[i].start), parts[i].start);
  if (rules->failed) return "does not fit in the host's memory";
  return names_findings(rules->items[rules->count - 2])
             ? NULL
             : "does not start with `all` or the name of a check, as a report has it in brackets";
}

bool rn_suppressions_parse(const char *text, size_t size, rn_strings *rules, char *problem,
                           size_t capacity) {
  if (memchr(text, 0, size)) {
    rn_format(problem, capacity, "it is not plain text; save it as UTF-8");
    return false;
  }
  piece rest = {text + (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0), text + size};
  for (unsigned number = 1; rest.start < rest.end; number++) {
    piece line = take_line(&rest);
    const char *wrong = line.start < line.end ? add_rule(line, rules) : NULL;
    if (!wrong) continue;
    rn_format(problem, capacity, "line %u %s", number, wrong);
    return false;
  }
  return true;
}

/* A `*` stands for any text. Only the last one seen ever needs to take more. */
static bool matches(const char *pattern, const char *text) {
  const char *after_star = NULL, *resume = NULL;
  while (*text) {
    if (*pattern == '*') {
      after_star = ++pattern;
      resume = text;
    } else if (*pattern == *text) {
      pattern++, text++;
    } else if (after_star) {
      pattern = after_star;
      text = ++resume;
    } else {
      return false;
    }
  }
  return !pattern[strspn(pattern, "*")];
}

/* A function is also known by its name without template arguments and parameters. */
static bool matches_name(const char *pattern, const char *name) {
  char bare[160];
  rn_format(bare, sizeof bare, "%.*s", (int)strcspn(name, "<("), name);
  return *name && (matches(pattern, name) || matches(pattern, bare));
}

/* A file is known by any ending of its path, with its line or without. */
static bool matches_line(const char *pattern, const rn_source_line *at) {
  char numbered[sizeof at->file + 12];
  rn_format(numbered, sizeof numbered, "%s:%u", at->file, at->line);
  for (size_t i = 0; at->file[i]; i++)
    if ((i == 0 || at->file[i - 1] == '/' || at->file[i - 1] == '\\') &&
        (matches(pattern, at->file + i) || matches(pattern, numbered + i)))
      return true;
  return matches_name(pattern, at->function);
}

/* Where the memory was allocated does not count, or one line would hide all that happens to it. */
static bool matches_account(const char *pattern, const rn_account *account) {
  for (const rn_witness *w = account->witnesses; w < account->witnesses + 2; w++) {
    if (matches_name(pattern, w->kernel) || matches_name(pattern, w->work)) return true;
    for (size_t i = 0; i < w->line_count; i++)
      if (matches_line(pattern, &w->lines[i])) return true;
  }
  return matches(pattern, account->place.name);
}

bool rn_suppressions_match(const rn_strings *rules, const rn_account *account) {
  for (size_t i = 0; i + 1 < rules->count; i += 2)
    if ((strcmp(rules->items[i], "all") == 0 || strcmp(rules->items[i], account->check) == 0) &&
        matches_account(rules->items[i + 1], account))
      return true;
  return false;
}
