/* rein tune. A kernel that faults or hangs costs its process the device, so the search runs in a
 * child, and another child goes on from the results of one that ends that way. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "child.h"
#include "device.h"
#include "duration.h"
#include "slots.h"
#include "terminal.h"
#include "tune_job.h"
#include "tune_report.h"

#define HANDOVER_NAME "/results"

/* What lasts from child to child. */
typedef struct progress {
  rein_device device; /* once it has been found */
  uint64_t timed;
  double best_us;
  bool has_lost_device;
  char handover[PATH_MAX + sizeof HANDOVER_NAME]; /* a file with the results so far, or "" */
} progress;

typedef struct target {
  cli_tune_job *tune;
  rein_context context;
  rein_stream stream;
  rein_tuner tuner;
  bool has_reported; /* a failure to prepare a module */
} target;

static void release_target(target *on) {
  CLI_EACH_SLOT(slot, &on->tune->job) {
    rein_scope_exit(&slot->buffer);
  }
  rein_scope_exit(&on->tuner);
  rein_scope_exit(&on->stream);
  rein_scope_exit(&on->context);
}

static rein_status set_globals(rein_module module, void *user) {
  target *on = user;
  cli_job *job = &on->tune->job;
  on->has_reported = cli_find_globals(job, module) != CLI_DONE ||
                     cli_fill_slots(job->settings, job->setting_count, on->stream) != CLI_DONE;
  return on->has_reported ? REIN_ERROR_INVALID_VALUE : rein_stream_synchronize(on->stream);
}

static cli_status open_target(target *on, progress *so_far) {
  cli_tune_job *tune = on->tune;
  const cli_arguments *arguments = tune->arguments;
  if (!so_far->device.kind) CLI_TRY(cli_find_device(arguments, &so_far->device));
  CLI_TRY_REIN(rein_primary_retain(so_far->device, &on->context));
  CLI_TRY_REIN(rein_stream_create(on->context, NULL, &on->stream));
  CLI_TRY_REIN(rein_tuner_create(
      on->context,
      REIN_TUNER(.source = &tune->source, .kernel = cli_value(arguments, "kernel"),
                 .params = tune->params, .compile = &tune->build.source, .jit = &tune->build.jit,
                 .grid = cli_value(arguments, "grid"), .block = cli_value(arguments, "block"),
                 .shared_bytes = cli_value(arguments, "shared"), .constraints = tune->constraints,
                 .prepare = set_globals, .user = on, .file = cli_value(arguments, "store"),
                 .imported = tune->imported, .imported_size = tune->imported_size),
      &on->tuner));
  CLI_TRY(cli_create_buffers(&tune->job, on->stream));
  return cli_fill_slots(tune->job.arguments, tune->job.argument_count, on->stream);
}

static void note_variant(const rein_variant *variant, size_t done, size_t total, void *user) {
  progress *so_far = user;
  bool has_time =
      variant->outcome == REIN_VARIANT_TIMED || variant->outcome == REIN_VARIANT_DROPPED;
  so_far->timed += has_time;
  so_far->has_lost_device =
      variant->outcome == REIN_VARIANT_FAULTED || variant->outcome == REIN_VARIANT_HUNG;
  if (has_time && (so_far->timed == 1 || variant->median_us < so_far->best_us))
    so_far->best_us = variant->median_us;
  if (!cli_is_terminal(stderr)) return;
  fprintf(stderr, CLI_CLEAR_LINE "rein: tried %zu", done);
  if (total) fprintf(stderr, " of %zu", total);
  if (so_far->timed) fprintf(stderr, ", the fastest at %s", CLI_DURATION(so_far->best_us));
}

static rein_status search(const target *on, progress *so_far, rein_search_result *result) {
  const cli_job *job = &on->tune->job;
  rein_arg args[REIN_MAX_ARGS];
  rein_tuned_output outputs[REIN_MAX_ARGS];
  rein_search_desc desc = on->tune->search;
  cli_gather_args(job, args);
  for (size_t i = 0; i < job->argument_count; i++) {
    const cli_comparand *comparand = &on->tune->comparands[i];
    if (job->arguments[i].arg.is_buffer)
      outputs[desc.output_count++] = (rein_tuned_output){
          job->arguments[i].buffer, comparand->format, comparand->ignored, comparand->reference};
  }
  desc.outputs = outputs;
  desc.progress = note_variant;
  desc.progress_user = so_far;
  rein_status status = rein_tuner_search(on->tuner, on->stream, on->tune->problem, args,
                                         job->argument_count, &desc, result);
  if (cli_is_terminal(stderr)) fputs(CLI_CLEAR_LINE, stderr);
  return status;
}

/* The store would do for this, but there may be none. */
static cli_status hand_over(const target *on, progress *so_far) {
  char folder[PATH_MAX];
  if (cli_make_scratch_folder(folder) != CLI_DONE) return cli_fail_rein();
  snprintf(so_far->handover, sizeof so_far->handover, "%s" HANDOVER_NAME, folder);
  CLI_TRY_REIN(rein_tuner_export(on->tuner, so_far->handover));
  cli_abandon_child();
  return CLI_FAILED;
}

static cli_status search_and_report(const void *job, void *state) {
  __attribute__((cleanup(release_target))) target on = {.tune = (cli_tune_job *)(uintptr_t)job};
  const char *exported = cli_value(on.tune->arguments, "export");
  progress *so_far = state;
  rein_search_result result = REIN_SEARCH_RESULT_INIT;
  CLI_TRY(open_target(&on, so_far));
  so_far->has_lost_device = false;
  rein_status status = search(&on, so_far, &result);
  if (so_far->has_lost_device) return hand_over(&on, so_far);
  if (on.has_reported) return CLI_FAILED;
  if (status != REIN_OK) cli_print_last_error();
  if (status != REIN_OK && status != REIN_ERROR_NOT_FOUND) return CLI_FAILED;
  result.timed = so_far->timed;
  CLI_TRY(cli_report_tuning(on.tuner, on.tune->problem, &result, on.tune->job.json));
  if (fflush(stdout) != 0) return cli_fail("cannot write to stdout: %s", strerror(errno));
  if (status != REIN_OK) return CLI_FAILED;
  if (exported) CLI_TRY_REIN(rein_tuner_export(on.tuner, exported));
  return CLI_DONE;
}

static void remove_handover(progress *so_far) {
  unlink(so_far->handover);
  *strrchr(so_far->handover, '/') = '\0';
  rmdir(so_far->handover);
  *so_far->handover = '\0';
}

static cli_status run(const cli_arguments *arguments) {
  __attribute__((cleanup(cli_tune_job_free))) cli_tune_job tune = {0};
  progress so_far = {0};
  CLI_TRY(cli_tune_job_read(arguments, &tune));
  for (;; tune.search.retune = 0) {
    cli_status status = cli_in_child(search_and_report, &tune, &so_far, sizeof so_far);
    if (!*so_far.handover) return status;
    if (status == CLI_DONE) status = cli_tune_job_import(&tune, so_far.handover);
    remove_handover(&so_far);
    CLI_TRY(status);
  }
}

static const cli_option options[] = {
    {"kernel", "NAME", "the kernel, such as k or 'k<TILE, T>'", .required = true},
    {"param", "NAME=V,V...", "a macro or template argument, and its values", .required = true,
     .repeats = true},
    {"grid", "X[,Y[,Z]]", "how many blocks, as expressions", .required = true},
    {"block", "X[,Y[,Z]]", "how many threads in each, likewise", .required = true},
    {"shared", "BYTES", .help = "dynamic shared memory for each block, likewise"},
    {"constraint", "EXPRESSION", "leave out variants for which it is 0", .repeats = true},
    CLI_DEVICE_OPTION,
    {"arg", "A", "the kernel's next argument, as for 'rein run'", .repeats = true},
    {"set", "NAME=A", "set a global first, to a number or from in:PATH", .repeats = true},
    {"reference", "N=PATH", "what argument N must hold afterwards", .repeats = true},
    {"type", "N=TYPE", "what argument N is an array of, where rein cannot tell", .repeats = true},
    {"ignore", "N", "do not compare argument N, which is scratch memory", .repeats = true},
    {"rtol", "R", .help = "floats may differ by R times the expected magnitude"},
    {"atol", "A", .help = "and by A (default for both: by type; for one alone: 0)"},
    {"budget", "SECONDS", .help = "search a large space for this long"},
    {"most-variants", "N", .help = "or for this many variants"},
    {"timeout", "SECONDS", .help = "a launch that takes longer has hung (default: 10; 0: none)"},
    {"cold-l2", .help = "clear the L2 cache before each launch"},
    {"key", "TEXT", .help = "the problem (default: the arguments' sizes and numbers)"},
    {"store", "FILE", .help = "where results are kept (default: in the cache's folder)"},
    {"import", "FILE", .help = "start from exported results"},
    {"export", "FILE", .help = "add the results to a file that can ship with a program"},
    {"retune", .help = "forget the problem's stored results first"},
    CLI_JSON_OPTION,
    CLI_CODE_OPTIONS,
    {0},
};

const cli_command cli_tune_command = {
    .name = "tune",
    .summary = "find the fastest variant of a kernel that is right",
    .details =
        "An expression is C's, on integers, with min(), max() and cdiv(). It may name the "
        "parameters,\n"
        "a -D macro, or a NAME=INTEGER of the --key. Every buffer must end as the first variant\n"
        "leaves it, or as its --reference. No output file of an --arg is written.\n",
    .example = "rein tune k.cu --kernel k --param TILE=8,16,32 --param BLOCK=64,128 \\\n"
               "    --grid 4096/BLOCK --block BLOCK --arg in:x.npy --arg out:4096xf32",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .run = run,
};
