/* Kernels that write down how they were run. */
#ifndef TEST_LAUNCH_PROBE_H
#define TEST_LAUNCH_PROBE_H

#include "support/device.h"

#define PROBE_FOLDER TEST_SOURCE_DIR "/launch/"
enum { PROBE_WORDS = 1024 };

/* A kernel of portable.ptx, or of hopper.ptx if its name starts with "hopper_". */
rein_function probe_kernel(rein_context context, const char *name);

/* PROBE_WORDS zeros. */
rein_buffer probe_output(rein_stream stream);

/* Runs a kernel whose one parameter is a probe_output(), and reads that back. */
rein_status probe_run(rein_stream stream, rein_function kernel, const rein_launch_desc *desc,
                      uint32_t words[PROBE_WORDS]);

#endif
