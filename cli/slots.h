/* From a job's arguments and settings to the device. */
#ifndef CLI_SLOTS_H
#define CLI_SLOTS_H

#include "job.h"

/* Reads each one's file, of at most `limit` bytes. It makes no call to rein. */
cli_status cli_read_inputs(cli_job *job, size_t limit);

/* Give each argument that is a buffer, and each setting, its `buffer`. */
cli_status cli_create_buffers(cli_job *job, rein_stream stream);
cli_status cli_find_globals(cli_job *job, rein_module module);

/* Gives those buffers their first contents. */
cli_status cli_fill_slots(const cli_slot *slots, size_t count, rein_stream stream);

void cli_gather_args(const cli_job *job, rein_arg args[REIN_MAX_ARGS]);

#endif
