#include "support/check.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

void check_contains(const char *text, const char *words, const char *file, int line) {
  if (text && strstr(text, words)) return;
  print_error("\"%s\" is not in: %s\n", words, text ? text : "(null)");
  _fail(file, line);
}

void check_status(rein_status got, rein_status want, const char *words, const char *file,
                  int line) {
  const rein_error *error = rein_last_error();
  if (got != want) {
    print_error("expected %s, got %s\n", rein_status_name(want), rein_status_name(got));
    if (got != REIN_OK) print_error("%s\n%s\n", error->message, error->log);
    _fail(file, line);
  }
  if (want == REIN_OK) return;
  _assert_int_equal((uintmax_t)error->status, (uintmax_t)want, file, line);
  check_contains(error->message, words, file, line);
}

char *test_read_file(const char *path, size_t *size) {
  rn_bytes file;
  assert_ok(rn_file_read(path, SIZE_MAX - 1, &file));
  char *copy = malloc(file.size + 1);
  assert_non_null(copy);
  memcpy(copy, file.data, file.size + 1);
  if (size) *size = file.size;
  rn_bytes_free(&file);
  return copy;
}

uint64_t test_random(uint64_t *state) {
  uint64_t mixed = *state += 0x9e3779b97f4a7c15U;
  mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
  mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
  return mixed ^ mixed >> 31;
}
