/* rein run */
#include <stdlib.h>
#include <string.h>

#include <rein/rein.h>

#include "device.h"
#include "input.h"
#include "kernel_arg.h"
#include "link.h"
#include "output.h"

typedef struct parameter {
  cli_kernel_arg arg;
  char *bytes; /* the host's copy of a buffer */
  rein_buffer buffer;
} parameter;

typedef struct job {
  rein_launch_desc shape;
  parameter parameters[REIN_MAX_ARGS];
  size_t count;
} job;

static cli_status parse_dim(const cli_arguments *arguments, const char *option, rein_dim *dim) {
  const char *text = cli_value(arguments, option);
  int64_t *sizes[] = {&dim->x, &dim->y, &dim->z};
  *dim = (rein_dim){0, 1, 1, 1};
  for (const char *at = text; dim->rank < 3; at++) {
    uint64_t size;
    size_t length = strcspn(at, ",");
    if (!cli_read_unsigned(at, length, INT64_MAX, &size)) break;
    *sizes[dim->rank++] = (int64_t)size;
    at += length;
    if (!*at) return CLI_DONE;
  }
  return cli_usage("--%s %s: expected X, X,Y or X,Y,Z in whole numbers", option, text);
}

static cli_status parse_job(const cli_arguments *arguments, job *work) {
  work->shape.struct_size = sizeof work->shape;
  CLI_TRY(parse_dim(arguments, "grid", &work->shape.grid));
  CLI_TRY(parse_dim(arguments, "block", &work->shape.block));
  CLI_TRY(cli_unsigned_value(arguments, "shared", UINT64_MAX, &work->shape.shared_bytes));
  size_t count = cli_count(arguments, "arg");
  if (count > REIN_MAX_ARGS)
    return cli_usage("--arg is given %zu times, and the limit is %d", count, REIN_MAX_ARGS);
  work->count = count;
  for (size_t i = 0; i < count; i++)
    CLI_TRY(cli_parse_kernel_arg(cli_value_at(arguments, "arg", i), &work->parameters[i].arg));
  return CLI_DONE;
}

static cli_status with_outputs(const job *work, cli_status (*use)(const cli_output *, size_t)) {
  cli_output outputs[REIN_MAX_ARGS] = {{0}};
  size_t count = 0;
  for (const parameter *p = work->parameters; p < work->parameters + work->count; p++)
    if (p->arg.output) outputs[count++] = (cli_output){p->arg.output, p->bytes, p->arg.size};
  return use(outputs, count);
}

static cli_status read_inputs(job *work, rein_device device) {
  size_t device_bytes;
  CLI_TRY_REIN(rein_device_memory(device, NULL, &device_bytes));
  for (parameter *p = work->parameters; p < work->parameters + work->count; p++)
    if (p->arg.input) CLI_TRY(cli_read_input(p->arg.input, device_bytes, &p->bytes, &p->arg.size));
  return CLI_DONE;
}

/* The label makes a fault's message name the buffer as the user wrote it. */
static cli_status create_buffer(rein_stream stream, parameter *p) {
  size_t size = p->arg.size;
  if (rein_buffer_create(stream, size, REIN_BUFFER(.label = p->arg.text), &p->buffer) != REIN_OK)
    return cli_fail("--arg %s: %s", p->arg.text, rein_last_error()->message);
  if (p->arg.input) {
    CLI_TRY_REIN(rein_upload(stream, p->buffer, 0, p->bytes, size));
    return CLI_DONE;
  }
  CLI_TRY_REIN(rein_fill(stream, p->buffer, 0, &(char){0}, 1, size));
  p->bytes = malloc(size + 1);
  return p->bytes ? CLI_DONE : cli_fail_memory();
}

static cli_status launch(job *work, rein_context context, rein_function kernel) {
  REIN_SCOPED(rein_stream, stream);
  rein_arg args[REIN_MAX_ARGS] = {{0}};
  CLI_TRY_REIN(rein_stream_create(context, NULL, &stream));
  for (size_t i = 0; i < work->count; i++) {
    parameter *p = &work->parameters[i];
    bool is_buffer = p->arg.input || p->arg.output;
    if (is_buffer) CLI_TRY(create_buffer(stream, p));
    args[i] = is_buffer ? rein_arg_buffer(p->buffer) : p->arg.number;
  }
  CLI_TRY_REIN(rein_launch(stream, kernel, &work->shape, args, work->count));
  CLI_TRY_REIN(rein_stream_synchronize(stream));
  for (parameter *p = work->parameters; p < work->parameters + work->count; p++)
    if (p->arg.output) CLI_TRY_REIN(rein_download(stream, p->bytes, p->buffer, 0, p->arg.size));
  return CLI_DONE;
}

static cli_status run_job(const cli_arguments *arguments, job *work) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, kernel);
  rein_device device;
  CLI_TRY(parse_job(arguments, work));
  CLI_TRY(with_outputs(work, cli_check_outputs));
  CLI_TRY(cli_find_device(arguments, &device));
  CLI_TRY(read_inputs(work, device));
  CLI_TRY_REIN(rein_primary_retain(device, &context));
  CLI_TRY(cli_load_files(context, arguments->operands, arguments->operand_count, &module));
  CLI_TRY_REIN(rein_module_function(module, cli_value(arguments, "kernel"), &kernel));
  CLI_TRY(launch(work, context, kernel));
  return with_outputs(work, cli_write_outputs);
}

static cli_status run(const cli_arguments *arguments) {
  job work = {0};
  cli_status status = run_job(arguments, &work);
  for (parameter *p = work.parameters; p < work.parameters + work.count; p++) {
    rein_scope_exit(&p->buffer);
    free(p->bytes);
    free(p->arg.input);
  }
  return status;
}

static const cli_option options[] = {
    {"kernel", "NAME", "the kernel to launch", .required = true},
    {"grid", "X[,Y[,Z]]", "how many blocks", .required = true},
    {"block", "X[,Y[,Z]]", "how many threads in each", .required = true},
    {"shared", "BYTES", .help = "dynamic shared memory for each block (default: 0)"},
    CLI_DEVICE_OPTION,
    {"arg", "A", "the kernel's next argument", .repeats = true},
    {0},
};

const cli_command cli_run_command = {
    .name = "run",
    .summary = "launch a kernel on numbers and files",
    .details = "Several FILEs are linked. A is one of:\n"
               "  TYPE:NUMBER      TYPE is i8, i16, i32, i64, u8, u16, u32, u64,\n"
               "                   f16, bf16, f32 or f64\n"
               "  in:PATH          a buffer with the file's bytes\n"
               "  out:BYTES:PATH   a zeroed buffer, saved to PATH afterwards\n"
               "  inout:PATH:PATH  a buffer read from the first file and saved to the second\n"
               "If anything fails, no output file is touched.\n",
    .operands = "FILE...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = options,
    .run = run,
};
