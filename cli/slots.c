#include "slots.h"

#include "input.h"
#include "npy.h"

cli_status cli_read_inputs(cli_job *job, size_t limit) {
  CLI_EACH_SLOT(slot, job) {
    cli_kernel_arg *arg = &slot->arg;
    if (!arg->input) continue;
    CLI_TRY(cli_read_input(arg->input, limit, &slot->bytes, &arg->size));
    if (cli_is_npy(arg->input))
      CLI_TRY(cli_npy_decode(arg->input, &slot->bytes, &arg->size, &arg->layout));
  }
  return CLI_DONE;
}

/* The label makes a fault's message name the buffer as the user wrote it. */
cli_status cli_create_buffers(cli_job *job, rein_stream stream) {
  CLI_EACH_ARGUMENT(slot, job) {
    if (slot->arg.is_buffer &&
        rein_buffer_create(stream, slot->arg.size, REIN_BUFFER(.label = slot->arg.text),
                           &slot->buffer) != REIN_OK)
      return cli_fail("--arg %s: %s", slot->arg.text, rein_last_error()->message);
  }
  return CLI_DONE;
}

cli_status cli_find_globals(cli_job *job, rein_module module) {
  CLI_EACH(cli_slot, slot, job->settings, job->setting_count) {
    size_t size, given = slot->arg.is_buffer ? slot->arg.size : slot->arg.layout.element.size;
    rein_scope_exit(&slot->buffer);
    CLI_TRY_REIN(rein_module_global(module, slot->global, &slot->buffer));
    CLI_TRY_REIN(rein_buffer_size(slot->buffer, &size));
    if (given > size || (given < size && !slot->arg.is_buffer))
      return cli_fail("--set %s=%s: the value has %zu bytes, but the global has %zu", slot->global,
                      slot->arg.text, given, size);
    slot->arg.size = given;
  }
  return CLI_DONE;
}

cli_status cli_fill_slots(const cli_slot *slots, size_t count, rein_stream stream) {
  CLI_EACH(const cli_slot, slot, slots, count) {
    if (!slot->buffer.id) continue;
    const void *value = slot->arg.input ? (const void *)slot->bytes
                        : slot->global  ? &slot->arg.number.value
                                        : NULL;
    if (value)
      CLI_TRY_REIN(rein_upload(stream, slot->buffer, 0, value, slot->arg.size));
    else
      CLI_TRY_REIN(rein_fill(stream, slot->buffer, 0, "", 1, slot->arg.size));
  }
  return CLI_DONE;
}

void cli_gather_args(const cli_job *job, rein_arg args[REIN_MAX_ARGS]) {
  CLI_EACH_ARGUMENT(slot, job) {
    args[slot - job->arguments] = slot->arg.is_buffer ? rein_arg_buffer(slot->buffer)
                                  : slot->arg.input   ? rein_arg_bytes(slot->bytes, slot->arg.size)
                                                      : slot->arg.number;
  }
}
