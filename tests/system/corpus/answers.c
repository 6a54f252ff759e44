#include "answers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"

enum { SAMPLES = 256, LINE_BYTES = CORPUS_FIELD + SAMPLES * 17 + 2 };

static size_t element_size(const corpus_kernel *kernel) {
  return kernel->float_bits == 64 ? sizeof(double) : sizeof(uint32_t);
}

static size_t element_count(const corpus_kernel *kernel) {
  return sizeof(corpus_output) / element_size(kernel);
}

/* A thread's two halves of a double lie in consecutive rows, each of one word for every thread. */
static uint64_t element(const corpus_kernel *kernel, const corpus_output *output, size_t index) {
  if (kernel->float_bits != 64) return output->words[index];
  size_t threads = (size_t)kernel->grid * kernel->block;
  const uint32_t *low = &output->words[index / threads * 2 * threads + index % threads];
  return (uint64_t)low[threads] << 32 | *low;
}

static double real_value(const corpus_kernel *kernel, uint64_t bits) {
  float narrow;
  double wide;
  memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
  memcpy(&wide, &bits, sizeof wide);
  return kernel->float_bits == 64 ? wide : narrow;
}

/* The tolerance is relative, but absolute below 1, where sums cancel. */
static bool agree(const corpus_kernel *kernel, uint64_t found, uint64_t expected) {
  if (found == expected || !kernel->float_bits) return found == expected;
  double a = real_value(kernel, found), b = real_value(kernel, expected);
  return isfinite(b) && fabs(a - b) <= kernel->tolerance * fmax(1, fabs(b));
}

static void check_element(const corpus_kernel *kernel, const corpus_output *output, size_t index,
                          uint64_t expected, const char *origin) {
  uint64_t found = element(kernel, output, index);
  if (!agree(kernel, found, expected))
    fail_msg("element %zu is 0x%08" PRIx64 ", and %s gave 0x%08" PRIx64, index, found, origin,
             expected);
}

void corpus_check_outputs(const corpus_kernel *kernel, const corpus_output *found,
                          const corpus_output *expected, const char *origin) {
  for (size_t i = 0; i < element_count(kernel); i++)
    check_element(kernel, found, i, element(kernel, expected, i), origin);
}

/* One element from each equal part of the output, at a place that moves from part to part. */
static size_t sample_index(const corpus_kernel *kernel, size_t sample) {
  size_t part = element_count(kernel) / SAMPLES;
  return sample * part + (sample + sample / part) % part;
}

static uint64_t digest(const corpus_output *output) {
  uint64_t state = 0;
  for (size_t i = 0; i < CORPUS_WORDS; i++) {
    state ^= output->words[i];
    state = test_random(&state);
  }
  return state;
}

/* Copies what follows the kernel's name on its line. */
static bool find_answer(const corpus_kernel *kernel, char *line) {
  char *text = test_read_file(CORPUS_FOLDER "/answers.txt", NULL), *rest = text;
  bool found = false;
  for (char *row; !found && (row = strsep(&rest, "\n"));) {
    found = strcmp(strsep(&row, " "), kernel->name) == 0 && row;
    if (found) snprintf(line, LINE_BYTES, "%s", row);
  }
  free(text);
  return found;
}

bool corpus_check_answer(const corpus_kernel *kernel, const corpus_output *found) {
  char line[LINE_BYTES], *next = line;
  if (!find_answer(kernel, line)) return false;
  if (kernel->float_bits)
    for (size_t i = 0; i < SAMPLES; i++)
      check_element(kernel, found, sample_index(kernel, i), strtoull(next, &next, 16), "a GPU");
  else if (digest(found) != strtoull(line, NULL, 16))
    fail_msg("the output's hash is not the one that a GPU gave; REIN_RECORD keeps the output");
  return true;
}

void corpus_record_answer(const corpus_kernel *kernel, const corpus_output *output,
                          const char *folder) {
  char path[CORPUS_PATH], whole_line[LINE_BYTES];
  snprintf(path, sizeof path, "%s/answers.txt", folder);
  FILE *file = fopen(path, "a");
  assert_true(file && setvbuf(file, whole_line, _IOFBF, sizeof whole_line) == 0);
  fputs(kernel->name, file);
  if (kernel->float_bits)
    for (size_t i = 0; i < SAMPLES; i++)
      fprintf(file, " %" PRIx64, element(kernel, output, sample_index(kernel, i)));
  else
    fprintf(file, " %016" PRIx64, digest(output));
  fputc('\n', file);
  assert_int_equal(fclose(file), 0);
}
