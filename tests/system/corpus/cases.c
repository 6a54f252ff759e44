#include "cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"

static char *next_field(char **row) {
  char *field = strsep(row, "\t");
  assert_true(field && strlen(field) < CORPUS_FIELD);
  return field;
}

static void read_text(char **row, char *text) {
  snprintf(text, CORPUS_FIELD, "%s", next_field(row));
}

static uint32_t read_number(char **row) {
  return (uint32_t)strtoul(next_field(row), NULL, 10);
}

/* "exact", or a type and a tolerance, as "f32:1e-5". */
static void read_comparison(char **row, corpus_kernel *kernel) {
  char *field = next_field(row);
  if (strcmp(field, "exact") == 0) return;
  kernel->float_bits = (unsigned)strtoul(field + 1, &field, 10);
  assert_true((kernel->float_bits == 32 || kernel->float_bits == 64) && *field == ':');
  kernel->tolerance = strtod(field + 1, NULL);
}

static void read_row(char *row, corpus_kernel *kernel) {
  read_text(&row, kernel->file);
  read_text(&row, kernel->name);
  kernel->grid = read_number(&row);
  kernel->block = read_number(&row);
  kernel->shared_bytes = read_number(&row);
  kernel->cooperative = read_number(&row);
  read_comparison(&row, kernel);
  read_text(&row, kernel->builds);
}

size_t corpus_read_kernels(corpus_kernel *kernels, size_t capacity) {
  char *table = test_read_file(CORPUS_FOLDER "/cases.tsv", NULL), *rest = NULL;
  size_t count = 0;
  strtok_r(table, "\r\n", &rest); /* the heading */
  for (char *row; (row = strtok_r(NULL, "\r\n", &rest)); count++) {
    assert_true(count < capacity);
    read_row(row, &kernels[count]);
  }
  free(table);
  return count;
}

int corpus_build_position(const corpus_kernel *kernel, const char *build) {
  const char *item = kernel->builds;
  for (int position = 0; *item; position++) {
    size_t length = strcspn(item, ",");
    if (length == strlen(build) && strncmp(item, build, length) == 0) return position;
    item += length + (item[length] == ',');
  }
  return -1;
}
