/* rein run */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "input.h"
#include "job.h"
#include "json.h"
#include "load.h"
#include "npy.h"
#include "output.h"

#define EACH(type, item, items, count) for (type *item = (items); item < (items) + (count); item++)
#define EACH_ARGUMENT(slot, job) EACH(cli_slot, slot, (job)->arguments, (job)->argument_count)
#define EACH_PRINTOUT(printout, job)                                                               \
  EACH(cli_printout, printout, (job)->printouts, (job)->printout_count)

typedef struct target {
  rein_context context;
  rein_stream stream;
  rein_module module;
  rein_function kernel;
} target;

static cli_status with_outputs(const cli_job *job, cli_status (*use)(const cli_output *, size_t)) {
  cli_output outputs[REIN_MAX_ARGS] = {{0}};
  size_t count = 0;
  EACH_ARGUMENT(slot, job) {
    if (slot->arg.output)
      outputs[count++] = (cli_output){slot->arg.output, slot->bytes, slot->arg.size};
  }
  return use(outputs, count);
}

static cli_status read_inputs(cli_job *job, rein_device device) {
  size_t device_bytes;
  CLI_TRY_REIN(rein_device_memory(device, NULL, &device_bytes));
  EACH(cli_slot, slot, job->arguments, job->argument_count + job->setting_count) {
    cli_kernel_arg *arg = &slot->arg;
    if (!arg->input) continue;
    CLI_TRY(cli_read_input(arg->input, device_bytes, &slot->bytes, &arg->size));
    if (cli_is_npy(arg->input))
      CLI_TRY(cli_npy_decode(arg->input, &slot->bytes, &arg->size, &arg->layout));
  }
  return CLI_DONE;
}

/* The label makes a fault's message name the buffer as the user wrote it. */
static cli_status create_buffers(cli_job *job, const target *on) {
  EACH_ARGUMENT(slot, job) {
    if (slot->arg.is_buffer &&
        rein_buffer_create(on->stream, slot->arg.size, REIN_BUFFER(.label = slot->arg.text),
                           &slot->buffer) != REIN_OK)
      return cli_fail("--arg %s: %s", slot->arg.text, rein_last_error()->message);
  }
  EACH(cli_slot, slot, job->settings, job->setting_count) {
    size_t size, given = slot->arg.is_buffer ? slot->arg.size : slot->arg.layout.element.size;
    CLI_TRY_REIN(rein_module_global(on->module, slot->global, &slot->buffer));
    CLI_TRY_REIN(rein_buffer_size(slot->buffer, &size));
    if (given > size || (given < size && !slot->arg.is_buffer))
      return cli_fail("--set %s=%s: the value has %zu bytes, but the global has %zu", slot->global,
                      slot->arg.text, given, size);
    slot->arg.size = given;
  }
  return CLI_DONE;
}

static cli_status fill_buffers(const cli_job *job, rein_stream stream) {
  EACH(cli_slot, slot, job->arguments, job->argument_count + job->setting_count) {
    if (!slot->buffer.id) continue;
    const void *value = slot->arg.input ? (void *)slot->bytes
                        : slot->global  ? &slot->arg.number.value
                                        : NULL;
    if (value)
      CLI_TRY_REIN(rein_upload(stream, slot->buffer, 0, value, slot->arg.size));
    else
      CLI_TRY_REIN(rein_fill(stream, slot->buffer, 0, "", 1, slot->arg.size));
  }
  return CLI_DONE;
}

static cli_status launch(const cli_job *job, const target *on) {
  rein_arg args[REIN_MAX_ARGS];
  EACH_ARGUMENT(slot, job) {
    args[slot - job->arguments] = slot->arg.is_buffer ? rein_arg_buffer(slot->buffer)
                                  : slot->arg.input   ? rein_arg_bytes(slot->bytes, slot->arg.size)
                                                      : slot->arg.number;
  }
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
  EACH_ARGUMENT(slot, job) {
    if (slot->arg.output)
      CLI_TRY(download(on->stream, slot->buffer, &results[slot - job->arguments], &(size_t){0}));
  }
  return CLI_DONE;
}

static cli_status time_repeats(const cli_job *job, const target *on) {
  REIN_SCOPED(rein_event, start);
  REIN_SCOPED(rein_event, stop);
  CLI_TRY_REIN(rein_event_create(on->context, REIN_EVENT_DEFAULT, &start));
  CLI_TRY_REIN(rein_event_create(on->context, REIN_EVENT_DEFAULT, &stop));
  for (uint64_t i = 0; i < job->repeats; i++) {
    CLI_TRY(fill_buffers(job, on->stream));
    CLI_TRY_REIN(rein_event_record(start, on->stream));
    CLI_TRY(launch(job, on));
    CLI_TRY_REIN(rein_event_record(stop, on->stream));
    CLI_TRY_REIN(rein_event_synchronize(stop));
    CLI_TRY_REIN(rein_event_elapsed_ms(start, stop, &job->milliseconds[i]));
  }
  return CLI_DONE;
}

static cli_status execute(cli_job *job, const target *on) {
  char *results[REIN_MAX_ARGS] = {0};
  CLI_TRY(create_buffers(job, on));
  CLI_TRY(fill_buffers(job, on->stream));
  CLI_TRY(launch(job, on));
  cli_status status = take_results(job, on, results);
  if (status == CLI_DONE) status = time_repeats(job, on);
  EACH_ARGUMENT(slot, job) {
    free(slot->bytes);
    slot->bytes = results[slot - job->arguments];
  }
  return status;
}

static cli_status encode_outputs(cli_job *job) {
  EACH_ARGUMENT(slot, job) {
    cli_kernel_arg *arg = &slot->arg;
    if (!arg->output || !cli_is_npy(arg->output)) continue;
    if (!arg->layout.element.kind) arg->layout = cli_layout_flat((cli_element){'u', 1}, arg->size);
    CLI_TRY(cli_npy_encode(&arg->layout, &slot->bytes, &arg->size));
  }
  return CLI_DONE;
}

static int compare_floats(const void *a, const void *b) {
  return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

typedef struct timing {
  float median, lower_quartile, upper_quartile, least, most;
} timing;

static timing summarise(float *times, size_t count) {
  qsort(times, count, sizeof *times, compare_floats);
  return (timing){(times[(count - 1) / 2] + times[count / 2]) / 2, times[count / 4],
                  times[count - 1 - count / 4], times[0], times[count - 1]};
}

static void print_text(const cli_job *job) {
  EACH_PRINTOUT(printout, job) {
    cli_print_array(&printout->layout, printout->bytes, printout->size, false);
  }
  if (!job->repeats) return;
  size_t count = job->repeats;
  timing ms = summarise(job->milliseconds, count);
  printf("%zu launches: median %.4g ms, middle half %.4g to %.4g, all %.4g to %.4g\n", count,
         ms.median, ms.lower_quartile, ms.upper_quartile, ms.least, ms.most);
}

static json_t *describe_times(const cli_job *job) {
  enum { DIGITS = 4 };
  timing ms = summarise(job->milliseconds, job->repeats);
  return json_pack("{so so so so so so}", "launches", cli_json_count(job->repeats), "median",
                   cli_json_figure(ms.median, DIGITS), "lower_quartile",
                   cli_json_figure(ms.lower_quartile, DIGITS), "upper_quartile",
                   cli_json_figure(ms.upper_quartile, DIGITS), "least",
                   cli_json_figure(ms.least, DIGITS), "most", cli_json_figure(ms.most, DIGITS));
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
  CLI_TRY(read_inputs(&job, device));
  CLI_TRY_REIN(rein_primary_retain(device, &on.context));
  CLI_TRY_REIN(rein_stream_create(on.context, NULL, &on.stream));
  CLI_TRY_REIN(rein_context_clone(on.context, &build.context));
  CLI_TRY(
      cli_load_files(&build, arguments->operands, arguments->operand_count, kernel, &on.module));
  CLI_TRY_REIN(rein_module_function(on.module, kernel, &on.kernel));
  if (cli_count(arguments, "strict")) CLI_TRY_REIN(rein_function_set_strict(on.kernel, true));
  CLI_TRY(execute(&job, &on));
  CLI_TRY(encode_outputs(&job));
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
