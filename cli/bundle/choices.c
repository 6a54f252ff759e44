/* docs/tuning.md has the format. */
#include "choices.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define HEADING "rein tuning 1"

enum { CODE, PROBLEM, VARIANT, KIND, FIELD_COUNT = 11 };

typedef struct record {
  char *fields[FIELD_COUNT];
} record;

static void unescape(char *text) {
  for (const char *from = text; (*text = *from); text++, from++) {
    if (*from != '%' || !isxdigit((unsigned char)from[1]) || !isxdigit((unsigned char)from[2]))
      continue;
    *text = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
    from += 2;
  }
}

/* Ends the part of `*text` before any of `stops`, and moves on to the next, or to NULL. */
static char *take_part(char **text, const char *stops) {
  char *part = *text, *end = part + strcspn(part, stops);
  *text = *end ? end + 1 : NULL;
  *end = '\0';
  return part;
}

/* False for a line that was cut short. */
static bool read_record(char *line, record *made) {
  for (size_t i = 0; i < FIELD_COUNT; i++) {
    if (!line) return false;
    unescape(made->fields[i] = take_part(&line, "\t"));
  }
  return true;
}

/* A later choice, or a "forget", voids those before it. */
static void read_best(char *text, const char *key, bundle_list *best) {
  while (text) {
    record latest;
    if (!read_record(take_part(&text, "\r\n"), &latest)) continue;
    if (!bundle_is_any(latest.fields[KIND], "best forget")) continue;
    if (key && strcmp(latest.fields[PROBLEM], key) != 0) continue;
    BUNDLE_EACH(record, earlier, *best) {
      if (strcmp(earlier->fields[CODE], latest.fields[CODE]) == 0 &&
          strcmp(earlier->fields[PROBLEM], latest.fields[PROBLEM]) == 0)
        *earlier->fields[KIND] = '\0';
    }
    if (strcmp(latest.fields[KIND], "best") == 0) bundle_append(best, &latest, sizeof latest);
  }
}

static size_t word_size(const char *text) {
  size_t size = 0;
  while (isalnum((unsigned char)text[size]) || text[size] == '_')
    size++;
  return size;
}

static const char *find_choice(const bundle_list *choices, const char *name, size_t size) {
  BUNDLE_EACH(const char *, choice, *choices) {
    if (strncmp(*choice, name, size) == 0 && (*choice)[size] == '=') return *choice;
  }
  return NULL;
}

static bool starts_choice(const char *text) {
  return word_size(text) && text[word_size(text)] == '=';
}

/* A value may have spaces, as "unsigned int" does. */
static cli_status add_variant(const record *best, const char *path, bundle_list *choices) {
  const char *at = best->fields[VARIANT];
  while (starts_choice(at)) {
    size_t size = 0;
    while (at[size] && !(at[size] == ' ' && starts_choice(at + size + 1)))
      size++;
    const char *choice = bundle_format(choices->pool, "%.*s", (int)size, at);
    const char *other = find_choice(choices, at, word_size(at));
    if (other && strcmp(other, choice) != 0)
      return cli_fail("\"%s\" chooses %s for the problem \"%s\", but %s was chosen too; pick a "
                      "problem with --key, and export each device's results to a file of its own",
                      path, choice, best->fields[PROBLEM], other);
    if (!other) bundle_append(choices, &choice, sizeof choice);
    at += size + (at[size] != '\0');
  }
  return CLI_DONE;
}

cli_status bundle_read_choices(char *text, const char *path, const char *key,
                               bundle_list *choices) {
  if (strcmp(take_part(&text, "\r\n"), HEADING) != 0)
    return cli_fail(
        "\"%s\" does not hold tuning results in format 1; write it with rein tune --export", path);
  bundle_list best = BUNDLE_LIST(choices->pool);
  read_best(text, key, &best);
  bool has_choice = false;
  BUNDLE_EACH(record, found, best) {
    if (!*found->fields[KIND]) continue;
    has_choice = true;
    CLI_TRY(add_variant(found, path, choices));
  }
  if (has_choice) return CLI_DONE;
  return cli_fail("\"%s\" has no choice%s%s", path, key ? " for the problem " : "", key ? key : "");
}

const char *bundle_apply_choices(const char *name, const bundle_list *choices, bundle_list *used) {
  bundle_list made = BUNDLE_LIST(choices->pool);
  const char *arguments = name + strcspn(name, "<");
  for (size_t size; *name; name += size) {
    size = word_size(name) ? word_size(name) : 1;
    const char *choice = name > arguments ? find_choice(choices, name, size) : NULL;
    if (choice) {
      bundle_print(&made, "%s", choice + size + 1);
      bundle_append(used, &choice, sizeof choice);
    } else {
      bundle_append(&made, name, size);
    }
  }
  return made.data;
}
