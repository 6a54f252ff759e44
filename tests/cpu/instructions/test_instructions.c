/* Every form of forms.txt gives a GPU's results. README.md has the settings. */
#include <fenv.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "answers.h"
#include "base/file.h"
#include "base/process.h"
#include "base/workers.h"
#include "support/device.h"

#define FOLDER TEST_SOURCE_DIR "/cpu/instructions/"

enum { FORMS_PER_KERNEL = 32, MAX_THREADS = 16, LIVE_ROUNDS = 2 };

static const char *setting(const char *name, const char *fallback) {
  const char *value = getenv(name);
  return value ? value : fallback;
}

/* The forms of one kernel, with their columns. */
typedef struct batch {
  const form *forms;
  size_t count, source_count, result_count, failures;
  column *sources, *results, *expected;
  rn_text ptx, report, record;
} batch;

typedef struct suite {
  rein_context context, reference; /* the second is the CPU's, when the first is a GPU's */
  uint64_t seed;
  const char *record_path;
  bool in_full;
  answer_book book;
  batch *batches;
  size_t batch_count;
  atomic_size_t next;
} suite;

static rein_status load(rein_context context, const batch *b, rein_function *kernel) {
  REIN_SCOPED(rein_module, module);
  REIN_TRY(rein_module_load_ptx(context, rn_text_string(&b->ptx), &module));
  return rein_module_function(module, "forms", kernel);
}

static rein_status run(rein_context context, rein_function kernel, const batch *b,
                       column *results) {
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_buffer, in);
  REIN_SCOPED(rein_buffer, out);
  size_t in_bytes = b->source_count * sizeof(column), out_bytes = b->result_count * sizeof(column);
  memset(results, 0, out_bytes);
  REIN_TRY(rein_stream_create(context, NULL, &stream));
  REIN_TRY(rein_buffer_create(stream, in_bytes, NULL, &in));
  REIN_TRY(rein_buffer_create(stream, out_bytes, NULL, &out));
  REIN_TRY(rein_upload(stream, in, 0, b->sources, in_bytes));
  REIN_TRY(rein_upload(stream, out, 0, results, out_bytes));
  REIN_TRY(rein_launch(
      stream, kernel,
      REIN_LAUNCH(.grid = REIN_DIM(SAMPLES / BLOCK_THREADS), .block = REIN_DIM(BLOCK_THREADS)),
      REIN_ARGS(in, out)));
  return rein_download(stream, results, out, 0, out_bytes);
}

/* A form's operands depend on its own text alone, so that the table can grow. */
static void draw(batch *b, uint64_t seed) {
  column *next = b->sources;
  for (const form *f = b->forms; f < b->forms + b->count; next += f++->sources.count)
    draw_operands(f->sources.kinds, f->sources.count, hash_bytes(f->text, strlen(f->text)) ^ seed,
                  next);
}

static void judge(const suite *s, batch *b, bool live) {
  trial t = {b->forms, b->sources, b->results};
  for (; t.form < b->forms + b->count; t.form++) {
    if (live)
      b->failures += !agrees_with(t, b->expected + (t.results - b->results), &b->report);
    else if (s->record_path)
      record_answer(t.form, t.results, s->in_full, &b->record);
    else
      b->failures += !agrees_with_book(t, &s->book, &b->report);
    t.sources += t.form->sources.count;
    t.results += t.form->results.count;
  }
}

static rein_status run_batch(const suite *s, batch *b) {
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_function, on_cpu);
  REIN_TRY(load(s->context, b, &kernel));
  draw(b, s->seed);
  REIN_TRY(run(s->context, kernel, b, b->results));
  judge(s, b, false);
  if (!s->reference.id) return REIN_OK;
  REIN_TRY(load(s->reference, b, &on_cpu));
  for (unsigned round = 1; round <= LIVE_ROUNDS && !b->failures; round++) {
    draw(b, s->seed + round);
    REIN_TRY(run(s->context, kernel, b, b->expected));
    REIN_TRY(run(s->reference, on_cpu, b, b->results));
    judge(s, b, true);
  }
  return REIN_OK;
}

static void work(void *argument, unsigned thread) {
  (void)thread;
  suite *s = argument;
  for (size_t index; (index = s->next++) < s->batch_count;) {
    batch *b = &s->batches[index];
    b->sources = calloc(b->source_count + 2 * b->result_count, sizeof(column));
    if (!b->sources) abort();
    b->results = b->sources + b->source_count;
    b->expected = b->results + b->result_count;
    if (run_batch(s, b) != REIN_OK) {
      rn_text_printf(&b->report, "the forms from `%s` on did not run: %s\n", b->forms->text,
                     rein_last_error()->message);
      b->failures = b->count;
    }
    free(b->sources);
  }
}

static void divide(suite *s, const form_list *forms) {
  s->batch_count = (forms->count + FORMS_PER_KERNEL - 1) / FORMS_PER_KERNEL;
  s->batches = calloc(s->batch_count + 1, sizeof *s->batches);
  if (!s->batches) abort();
  for (size_t i = 0; i < forms->count; i++) {
    batch *b = &s->batches[i / FORMS_PER_KERNEL];
    if (!b->count++) b->forms = &forms->items[i];
    b->source_count += forms->items[i].sources.count;
    b->result_count += forms->items[i].results.count;
  }
  const char *folder = getenv("DIFFERENTIAL_PTX");
  for (size_t i = 0; i < s->batch_count; i++) {
    batch *b = &s->batches[i];
    write_kernel(b->forms, b->count, &b->ptx);
    if (!folder) continue;
    char path[4096];
    rn_format(path, sizeof path, "%s/%zu.ptx", folder, i);
    assert_ok(rn_file_write(path, b->ptx.data, b->ptx.size));
  }
}

/* Gives the number of forms that failed. */
static size_t conclude(suite *s) {
  rn_text record = {0};
  size_t failures = 0;
  for (batch *b = s->batches; b < s->batches + s->batch_count; b++) {
    fputs(rn_text_string(&b->report), stderr);
    rn_text_append(&record, rn_text_string(&b->record), b->record.size);
    failures += b->failures;
    rn_text_free(&b->ptx);
    rn_text_free(&b->report);
    rn_text_free(&b->record);
  }
  if (s->record_path) assert_ok(rn_file_write(s->record_path, record.data, record.size));
  rn_text_free(&record);
  free(s->batches);
  return failures;
}

static void every_form_gives_the_gpus_results(void **state) {
  const test_device *on = *state;
  suite s = {.context = on->context,
             .seed = strtoull(setting("DIFFERENTIAL_SEED", "0"), NULL, 0),
             .record_path = getenv("DIFFERENTIAL_RECORD"),
             .in_full = getenv("DIFFERENTIAL_IN_FULL") != NULL};
  rein_device cpu;
  assert_ok(rein_device_find("cpu", &cpu));
  if (on->driver != test_driver(cpu) && !s.in_full)
    assert_ok(rein_primary_retain(cpu, &s.reference));
  if (!s.record_path) s.book = read_answers(setting("DIFFERENTIAL_ANSWERS", FOLDER "answers.txt"));
  form_list forms = read_forms(FOLDER "forms.txt", setting("DIFFERENTIAL_FORMS", ""));
  assert_true(forms.count > 0);
  divide(&s, &forms);
  rn_parallel(RN_MIN(rn_cpu_allowance(), MAX_THREADS), work, &s);
  size_t failures = conclude(&s);
  print_message("%zu of %zu forms agree\n", forms.count - failures, forms.count);
  free_forms(&forms);
  free_answers(&s.book);
  assert_ok(rein_context_release(&s.reference));
  assert_int_equal(failures, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {DEVICE_TEST(every_form_gives_the_gpus_results)};
  return RUN_DEVICE_TESTS(tests);
}
