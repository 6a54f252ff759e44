#include "cpu/sanitize/journal.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/host.h"
#include "cpu/sanitize/suppressions.h"

#define SUPPRESSIONS "REIN_CPU_SUPPRESSIONS"
#define REPORT "REIN_CPU_REPORT"
#define ID_FORMAT "{\"id\":\"%016" PRIx64 "\",\"count\":%" PRIu64

typedef struct entry {
  rn_key key;
  uint64_t count, told; /* how many of those the file has been told of */
  bool is_suppressed, was_printed;
} entry;

static struct {
  rn_mutex lock;
  rn_map entries;
  rn_strings rules;
  rn_key rules_path;
  bool has_announced;
} journal = {.lock = RN_MUTEX_INIT};

bool rn_keeps_going(void) {
  return rn_env_flag("REIN_CPU_KEEP_GOING", false);
}

bool rn_has_report_file(void) {
  return rn_env(REPORT);
}

/* A line goes out in one write, so that those of several processes do not mix. */
static bool append(const rn_text *line) {
  const char *path = rn_env(REPORT);
  FILE *file = path && !line->failed ? fopen(path, "ab") : NULL;
  if (!file) return false;
  setvbuf(file, NULL, _IONBF, 0);
  bool written = fwrite(line->data, 1, line->size, file) == line->size;
  return fclose(file) == 0 && written;
}

static void close_entries(void) {
  uint64_t printed = 0, times = 0;
  for (const rn_map_entry *slot = NULL; (slot = rn_map_next(&journal.entries, slot));) {
    const entry *e = slot->value;
    RN_AT_EXIT(rn_text_free) rn_text line = {0};
    rn_text_printf(&line, ID_FORMAT "}\n", e->key.low, e->count - e->told);
    if (e->told && e->count > e->told) append(&line);
    printed += e->was_printed;
    times += e->was_printed ? e->count : 0;
    rn_free(slot->value);
  }
  rn_map_free(&journal.entries);
  if (times > printed)
    fprintf(stderr, "rein: %" PRIu64 " finding%s, %" PRIu64 " times in all\n", printed,
            printed == 1 ? "" : "s", times);
}

/* Under other rules, the findings so far may be judged otherwise, so they are forgotten. */
static bool read_rules(char *problem, size_t capacity) {
  const char *path = rn_env(SUPPRESSIONS);
  rn_key key = {0};
  if (path) rn_key_add_string(&key, path);
  if (rn_key_equal(key, journal.rules_path)) return true;
  close_entries();
  rn_strings_free(&journal.rules);
  journal.rules_path = (rn_key){0};
  if (!path) return true;
  RN_DIVERTED(attempt);
  RN_AT_EXIT(rn_bytes_free) rn_bytes text = {0};
  char cause[400];
  if (rn_file_read(path, 16 * RN_MIB, &text) != REIN_OK) {
    rn_format(cause, sizeof cause, "%s", attempt.record.message);
  } else if (rn_suppressions_parse(text.data, text.size, &journal.rules, cause, sizeof cause)) {
    journal.rules_path = key;
    return true;
  }
  rn_strings_free(&journal.rules);
  rn_format(problem, capacity, SUPPRESSIONS " is \"%.200s\": %s", path, cause);
  return false;
}

bool rn_journal_open(char *problem, size_t capacity) {
  RN_LOCKED(&journal.lock);
  if (!journal.has_announced && rn_has_report_file()) {
    RN_AT_EXIT(rn_text_free) rn_text line = {0};
    rn_text_printf(&line, "{\"process\":%u}\n", rn_process_id());
    if (!(journal.has_announced = append(&line))) {
      rn_format(problem, capacity, REPORT " is \"%.200s\", which cannot be written",
                rn_env(REPORT));
      return false;
    }
  }
  return read_rules(problem, capacity);
}

static rn_verdict count_again(rn_key key, uint64_t count) {
  entry *e = rn_map_get(&journal.entries, (const char *)&key, sizeof key);
  if (!e) return RN_UNSEEN;
  e->count += count;
  return e->is_suppressed ? RN_SUPPRESSED : RN_COUNTED;
}

rn_verdict rn_journal_repeat(rn_key key) {
  RN_LOCKED(&journal.lock);
  return count_again(key, 1);
}

static void tell(entry *e, const rn_account *account, bool printed) {
  RN_AT_EXIT(rn_text_free) rn_text text = {0};
  if (rn_has_report_file()) {
    rn_text_printf(&text, ID_FORMAT ",\"suppressed\":%s,", e->key.low, e->count,
                   e->is_suppressed ? "true" : "false");
    rn_account_write_json(account, &text);
    rn_text_printf(&text, "}\n");
    if (append(&text)) e->told = e->count;
    rn_text_free(&text);
  }
  if (e->told || e->is_suppressed || !printed) return;
  rn_account_write(account, &text);
  fprintf(stderr, "rein: %s", rn_text_string(&text));
  e->was_printed = true;
}

rn_verdict rn_journal_enter(rn_key key, const rn_account *account, uint64_t count, bool printed) {
  RN_LOCKED(&journal.lock);
  char problem[8]; /* a launch tells of it */
  read_rules(problem, sizeof problem);
  rn_verdict verdict = count_again(key, count);
  if (verdict != RN_UNSEEN) return verdict;
  entry fresh = {key, count, .is_suppressed = rn_suppressions_match(&journal.rules, account)};
  tell(&fresh, account, printed);
  /* With no memory to keep it, it is only told again. */
  entry *kept = rn_map_reserve(&journal.entries, journal.entries.count + 1)
                    ? rn_memdup(&fresh, sizeof fresh)
                    : NULL;
  if (kept) *rn_map_place(&journal.entries, (const char *)&kept->key, sizeof key) = kept;
  return fresh.is_suppressed ? RN_SUPPRESSED : RN_COUNTED;
}

void rn_journal_close(void) {
  RN_LOCKED(&journal.lock);
  close_entries();
}
