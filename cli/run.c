/* rein run */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "caveats.h"
#include "device.h"
#include "json.h"
#include "load.h"
#include "npy.h"
#include "output.h"
#include "slots.h"

#define EACH_PRINTOUT(printout, job)                                                               \
  CLI_EACH(cli_printout, printout, (job)->printouts, (job)->printout_count)

typedef struct target {
  rein_context context;
  rein_stream stream;
  rein_module module;
  rein_function kernel;
} target;

static cli_status with_outputs(const cli_job *job, cli_status (*use)(const cli_output *, size_t)) {
  cli_output outputs[REIN_MAX_ARGS] = {{0}};
  size_t count = 0;
  CLI_EACH_ARGUMENT(slot, job) {
    if (slot->arg.output)
      outputs[count++] = (cli_output){slot->arg.output, slot->bytes, slot->arg.size};
  }
  return use(outputs, count);
}

static cli_status launch(const cli_job *job, const target *on) {
  rein_arg args[REIN_MAX_ARGS];
  cli_gather_args(job, args);
  CLI_TRY_REIN(rein_launch(on->stream, on->kernel, &job->shape, args, job->argument_count));
  return CLI_DONE;
}

static cli_status download(rein_stream stream, rein_buffer buffer, char **bytes, size_t *size) {
  CLI_TRY_REIN(rein_buffer_size(buffer, size));
  if (!(*bytes = malloc(*size + 1))) return cli_fail_memory();
  CLI_TRY_REIN(rein_download(stream, *bytes, buffer, 0, *size));
  return CLI_DONE;
}

static cli_status take_printout(cli_printout *printout, const target *on) {
  REIN_SCOPED(rein_buffer, global);
  const cli_slot *argument = printout->argument;
  if (!argument) CLI_TRY_REIN(rein_module_global(on->module, printout->global, &global));
  CLI_TRY(download(on->stream, argument ? argument->buffer : global, &printout->bytes,
                   &printout->size));
  cli_element asked = printout->layout.element;
  if (asked.kind && printout->size % asked.size)
    return cli_fail("--print %s: %zu bytes are not a whole number of those", printout->text,
                    printout->size);
  if (asked.kind || argument)
    printout->layout = asked.kind ? cli_layout_flat(asked, printout->size) : argument->arg.layout;
  if (cli_can_print(printout->layout.element)) return CLI_DONE;
  return cli_usage("--print %s: say what it holds, as in %s:f32", printout->text, printout->text);
}

/* Repeats need the inputs again, so the results wait in `results` until those are over. */
static cli_status take_results(cli_job *job, const target *on, char *results[REIN_MAX_ARGS]) {
  CLI_TRY_REIN(rein_stream_synchronize(on->stream));
  EACH_PRINTOUT(printout, job) {
    CLI_TRY(take_printout(printout, on));
  }
  CLI_EACH_ARGUMENT(slot, job) {
    if (slot->arg.output)
      CLI_TRY(download(on->stream, slot->buffer, &results[slot - job->arguments], &(size_t){0}));
  }
  return CLI_DONE;
}

/* The timer restores the globals too, so each launch starts as the first did. */
static cli_status time_repeats(cli_job *job, const target *on) {
  rein_arg args[REIN_MAX_ARGS];
  size_t count = 0;
  CLI_TRY(cli_fill_slots(job->arguments, job->argument_count + job->setting_count, on->stream));
  rein_buffer *buffers = calloc(job->argument_count + job->setting_count + 1, sizeof *buffers);
  if (!buffers) return cli_fail_memory();
  CLI_EACH_SLOT(slot, job) {
    if (slot->buffer.id) buffers[count++] = slot->buffer;
  }
  cli_gather_args(job, args);
  job->timing.struct_size = sizeof job->timing;
  rein_status status = rein_time(
      on->stream,
      REIN_WORK(.function = on->kernel, .launch = &job->shape, .args = args,
                .arg_count = job->argument_count, .buffers = buffers, .buffer_count = count,
                .bytes = job->bytes, .operations = job->operations),
      REIN_TIMING(.samples = (uint32_t)job->repeats, .cold_l2 = job->cold_l2), &job->timing);
  free(buffers);
  return status == REIN_OK ? CLI_DONE : cli_fail_rein();
}

static cli_status execute(cli_job *job, const target *on) {
  char *results[REIN_MAX_ARGS] = {0};
  CLI_TRY(cli_create_buffers(job, on->stream));
  CLI_TRY(cli_find_globals(job, on->module));
  CLI_TRY(cli_fill_slots(job->arguments, job->argument_count + job->setting_count, on->stream));
  CLI_TRY(launch(job, on));
  cli_status status = take_results(job, on, results);
  if (status == CLI_DONE && job->repeats) status = time_repeats(job, on);
  CLI_EACH_ARGUMENT(slot, job) {
    free(slot->bytes);
    slot->bytes = results[slot - job->arguments];
  }
  return status;
}

static cli_status encode_outputs(cli_job *job) {
  CLI_EACH_ARGUMENT(slot, job) {
    cli_kernel_arg *arg = &slot->arg;
    if (!arg->output || !cli_is_npy(arg->output)) continue;
    if (!arg->layout.element.kind) arg->layout = cli_layout_flat((cli_element){'u', 1}, arg->size);
    CLI_TRY(cli_npy_encode(&arg->layout, &slot->bytes, &arg->size));
  }
  return CLI_DONE;
}

static void print_text(const cli_job *job) {
  EACH_PRINTOUT(printout, job) {
    cli_print_array(&printout->layout, printout->bytes, printout->size, false);
  }
  if (!job->repeats) return;
  const rein_timing *time = &job->timing;
  printf("%" PRIu64 " launches: median %.4g ms, middle half %.4g to %.4g, all %.4g to %.4g\n",
         time->samples, time->median_us / 1000, time->lower_quartile_us / 1000,
         time->upper_quartile_us / 1000, time->least_us / 1000, time->most_us / 1000);
  if (job->bytes) printf("%.4g GB/s\n", time->bytes_per_second / 1e9);
  if (job->operations) printf("%.4g G operations/s\n", time->operations_per_second / 1e9);
}

static json_t *describe_times(const cli_job *job) {
  enum { DIGITS = 4 };
  const rein_timing *time = &job->timing;
  const struct {
    const char *key;
    double us;
  } figures[] = {{"median", time->median_us},
                 {"lower_quartile", time->lower_quartile_us},
                 {"upper_quartile", time->upper_quartile_us},
                 {"least", time->least_us},
                 {"most", time->most_us},
                 {"median_low", time->low_us},
                 {"median_high", time->high_us}};
  json_t *times = json_pack("{so}", "launches", cli_json_count(time->samples));
  for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
    cli_json_set(&times, figures[i].key, cli_json_figure(figures[i].us / 1000, DIGITS));
  if (job->bytes)
    cli_json_set(&times, "bytes_per_second", cli_json_figure(time->bytes_per_second, DIGITS));
  if (job->operations)
    cli_json_set(&times, "operations_per_second",
                 cli_json_figure(time->operations_per_second, DIGITS));
  cli_json_set(&times, "caveats", cli_json_caveats(time->flags));
  return times;
}

/* The arrays bypass Jansson. It has no unsigned 64-bit integers and no shortest form of a float,
 * and its tree would take many times the memory of a buffer. They hold nothing to escape. */
static cli_status print_json(const cli_job *job) {
  fputs("{\"printed\": [", stdout);
  EACH_PRINTOUT(printout, job) {
    if (printout > job->printouts) fputs(", ", stdout);
    cli_print_array(&printout->layout, printout->bytes, printout->size, true);
  }
  fputs(job->repeats ? "], \"time_ms\": " : "]", stdout);
  if (job->repeats && !cli_json_print(describe_times(job), "")) return cli_fail_memory();
  puts("}");
  return CLI_DONE;
}

static void release_target(target *on) {
  rein_scope_exit(&on->kernel);
  rein_scope_exit(&on->module);
  rein_scope_exit(&on->stream);
  rein_scope_exit(&on->context);
}

static cli_status run(const cli_arguments *arguments) {
  __attribute__((cleanup(release_target))) target on = {0};
  __attribute__((cleanup(cli_job_free))) cli_job job = {0};
  CLI_SCOPED_BUILD(build);
  const char *kernel = cli_value(arguments, "kernel");
  rein_device device;
  CLI_TRY(cli_job_parse(arguments, &job));
  CLI_TRY(cli_read_code_options(arguments, &build));
  CLI_TRY(with_outputs(&job, cli_check_outputs));
  CLI_TRY(cli_find_device(arguments, &device));
  size_t device_bytes;
  CLI_TRY_REIN(rein_device_memory(device, NULL, &device_bytes));
  CLI_TRY(cli_read_inputs(&job, device_bytes));
  CLI_TRY_REIN(rein_primary_retain(device, &on.context));
  CLI_TRY_REIN(rein_stream_create(on.context, NULL, &on.stream));
  CLI_TRY_REIN(rein_context_clone(on.context, &build.context));
  CLI_TRY(
      cli_load_files(&build, arguments->operands, arguments->operand_count, kernel, &on.module));
  CLI_TRY_REIN(rein_module_function(on.module, kernel, &on.kernel));
  if (cli_count(arguments, "strict")) CLI_TRY_REIN(rein_function_set_strict(on.kernel, true));
  CLI_TRY(execute(&job, &on));
  CLI_TRY(encode_outputs(&job));
  cli_note_caveats(job.timing.flags);
  if (job.json)
    CLI_TRY(print_json(&job));
  else
    print_text(&job);
  if (fflush(stdout) != 0) return cli_fail("cannot write to stdout: %s", strerror(errno));
  return with_outputs(&job, cli_write_outputs);
}

static const cli_option options[] = {
    {"kernel", "NAME", "the kernel to launch, such as k or 'lib::put<int, 7>'", .required = true},
    {"grid", "X[,Y[,Z]]", "how many blocks", .required = true},
    {"block", "X[,Y[,Z]]", "how many threads in each", .required = true},
    {"shared", "BYTES", .help = "dynamic shared memory for each block (default: 0)"},
    CLI_DEVICE_OPTION,
    {"arg", "A", "the kernel's next argument", .repeats = true},
    {"set", "NAME=A", "set a global first, to a number or from in:PATH", .repeats = true},
    {"print", "WHAT[:TYPE]", "print an argument, counted from 1, or a global", .repeats = true},
    {"repeat", "N", .help = "time N more launches, each on the same inputs"},
    {"cold-l2", .help = "clear the L2 cache before each of those"},
    {"bytes", "N", .help = "bytes that a launch reads and writes, for a bandwidth"},
    {"operations", "N", .help = "operations that a launch does, for a rate"},
    {"strict", .help = "refuse a buffer for a parameter that is no pointer"},
    CLI_JSON_OPTION,
    CLI_CODE_OPTIONS,
    CLI_LINK_OPTIONS,
    {0},
};

const cli_command cli_run_command = {
    .name = "run",
    .summary = "launch a kernel on numbers and files",
    .details =
        "Several FILEs are linked. A is one of:\n"
        "  TYPE:NUMBER      TYPE is i8, i16, i32, i64, u8, u16, u32, u64,\n"
        "                   f16, bf16, f32 or f64\n"
        "  bytes:PATH       the file's bytes by value, as for a struct\n"
        "  in:PATH          a buffer with the file's bytes\n"
        "  out:BYTES:PATH   a zeroed buffer, saved to PATH afterwards\n"
        "  out:SHAPE[:PATH] the same with a type, as in 4x256xf32\n"
        "  inout:PATH:PATH  a buffer read from the first file and saved to the second\n"
        "A PATH that ends in .npy is a NumPy file. If anything fails, no output file is touched.\n",
    .example = "rein run saxpy.cu --kernel saxpy --grid 4 --block 256 --repeat 100 \\\n"
               "    --arg f32:2 --arg in:x.npy --arg inout:y.npy:result.npy --arg i32:1024",
    .operands = "FILE...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = options,
    .run = run,
};
