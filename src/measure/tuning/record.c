#include "measure/tuning/record.h"

#include "image/text.h"
#include "measure/tuning/expression.h"

#define HEADING_START "rein tuning "
enum { CODE, PROBLEM, VARIANT, KIND, SETUP, SEARCH, SPENT, NS, COUNT, REASON, CHECK, FIELD_COUNT };

#define NAME(constant, name) name,
static const char *const kind_names[] = {REIN_VARIANT_OUTCOMES(NAME) "best", "forget"};

const char *rein_variant_outcome_name(rein_variant_outcome outcome) {
  return outcome >= 0 && outcome < RN_RECORD_BEST ? kind_names[outcome] : "unknown";
}

/* Users' text is written as in a URL, so the file is ASCII and survives any editor's encoding. */
static void write_text(rn_text *text, const char *field) {
  for (const unsigned char *at = (const unsigned char *)field; *at; at++)
    if (*at < ' ' || *at > '~' || *at == '%')
      rn_text_printf(text, "%%%02x", *at);
    else
      rn_text_append(text, (const char *)at, 1);
  rn_text_append(text, "\t", 1);
}

static uint32_t check_of(const char *line, size_t size) {
  rn_key key = {0};
  rn_key_add(&key, line, size);
  return (uint32_t)key.low;
}

void rn_record_write(const rn_record *record, rn_text *text) {
  size_t start = text->size;
  rn_text_printf(text, "%016" PRIx64 "%016" PRIx64 "\t", record->code.high, record->code.low);
  write_text(text, record->problem);
  write_text(text, record->variant);
  rn_text_printf(text,
                 "%s\t%016" PRIx64 "\t%016" PRIx64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t",
                 kind_names[record->kind], record->setup, record->search, record->spent_ms,
                 record->ns, record->count);
  write_text(text, record->reason);
  if (!text->failed)
    rn_text_printf(text, "%08x\n", check_of(text->data + start, text->size - start));
}

rein_status rn_records_open(rn_span text, const char *name, rn_bytes *lines) {
  REIN_TRY(rn_text_clean(text, lines));
  size_t heading = strlen(RN_TUNING_HEADING), first_line = strcspn(lines->data, "\n");
  if (!lines->size) return REIN_OK;
  if (!rn_span_starts(rn_span_of(*lines), HEADING_START))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "\"%s\" does not hold tuning results; give another name", name);
  if (first_line != heading - 1 || memcmp(lines->data, RN_TUNING_HEADING, first_line) != 0)
    return RN_FAIL(REIN_ERROR_NOT_SUPPORTED, "\"%s\" is of the format \"%.*s\"; update rein", name,
                   (int)RN_MIN(first_line, 40), lines->data);
  /* A crash can leave zeros in place of a write, and they must not hide what follows. */
  for (size_t i = 0; i < lines->size; i++)
    if (i < first_line || !lines->data[i]) lines->data[i] = '\n';
  return REIN_OK;
}

/* Reads just `digits` of them. */
static bool read_hex(const char *text, size_t digits, uint64_t *value) {
  static const char all[] = "0123456789abcdef";
  *value = 0;
  for (size_t i = 0; i < digits; i++) {
    const char *digit = memchr(all, text[i], sizeof all - 1);
    if (!digit) return false;
    *value = *value << 4 | (uint64_t)(digit - all);
  }
  return true;
}

static bool read_count(const char *text, uint64_t *value) {
  int64_t read;
  bool is_count = rn_read_integer(rn_span_of_string(text), &read) && read >= 0;
  *value = (uint64_t)read;
  return is_count;
}

static const char *read_text(char *field) {
  char *to = field;
  for (const char *from = field; *from; to++) {
    uint64_t byte;
    bool is_escape = *from == '%' && read_hex(from + 1, 2, &byte);
    *to = (char)(is_escape ? (unsigned char)byte : (unsigned char)*from);
    from += is_escape ? 3 : 1;
  }
  *to = '\0';
  return field;
}

static bool split(char *line, char *fields[FIELD_COUNT]) {
  uint64_t check;
  fields[0] = line;
  for (size_t i = 1; i < FIELD_COUNT; i++) {
    char *tab = strchr(fields[i - 1], '\t');
    if (!tab) return false;
    fields[i] = tab + 1;
  }
  if (!read_hex(fields[CHECK], 8, &check) ||
      check != check_of(line, (size_t)(fields[CHECK] - line)))
    return false;
  for (size_t i = 1; i < FIELD_COUNT; i++)
    fields[i][-1] = '\0';
  return true;
}

static bool read_record(char *line, rn_record *record) {
  char *fields[FIELD_COUNT];
  if (!split(line, fields)) return false;
  *record = (rn_record){.problem = read_text(fields[PROBLEM]),
                        .variant = read_text(fields[VARIANT]),
                        .kind = REIN_VARIANT_TIMED,
                        .reason = read_text(fields[REASON])};
  while (strcmp(fields[KIND], kind_names[record->kind]) != 0)
    if (++record->kind == RN_COUNT(kind_names)) return false;
  return read_hex(fields[CODE], 16, &record->code.high) &&
         read_hex(fields[CODE] + 16, 16, &record->code.low) &&
         read_hex(fields[SETUP], 16, &record->setup) &&
         read_hex(fields[SEARCH], 16, &record->search) &&
         read_count(fields[SPENT], &record->spent_ms) && read_count(fields[NS], &record->ns) &&
         read_count(fields[COUNT], &record->count);
}

bool rn_record_next(char **at, rn_record *record) {
  while (**at) {
    char *line = *at, *end = line + strcspn(line, "\n");
    *at = end + (*end != '\0');
    *end = '\0';
    if (read_record(line, record)) return true;
  }
  return false;
}
