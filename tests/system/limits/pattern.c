#include "pattern.h"

#include <stdio.h>
#include <string.h>

#include "support/check.h"

static void write_part(FILE *file, const char *part, size_t length, size_t number) {
  for (const char *at = part; at < part + length; at++) {
    if (*at == '#' || *at == '^')
      fprintf(file, "%zu", number - (*at == '^'));
    else
      putc_unlocked(*at, file);
  }
}

void write_pattern(const char *path, const char *pattern, size_t count) {
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(".version 7.3\n.target sm_80\n.address_size 64\n", file);
  for (int repeats = 0; *pattern; repeats = !repeats) {
    size_t length = strcspn(pattern, "`");
    for (size_t number = repeats ? 1 : count; number <= count; number++)
      write_part(file, pattern, length, number);
    pattern += length + (pattern[length] != '\0');
  }
  assert_int_equal(fclose(file), 0);
}
