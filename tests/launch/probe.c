#include "launch/probe.h"

#include <string.h>

enum { BYTES = PROBE_WORDS * sizeof(uint32_t) };

rein_function probe_kernel(rein_context context, const char *name) {
  REIN_SCOPED(rein_module, module);
  rein_function kernel;
  const char *path =
      strstr(name, "hopper_") == name ? PROBE_FOLDER "hopper.ptx" : PROBE_FOLDER "portable.ptx";
  assert_ok(rein_module_load_file(context, path, NULL, &module));
  assert_ok(rein_module_function(module, name, &kernel));
  return kernel;
}

rein_buffer probe_output(rein_stream stream) {
  rein_buffer out;
  assert_ok(rein_buffer_create(stream, BYTES, NULL, &out));
  assert_ok(rein_fill(stream, out, 0, "", 1, BYTES));
  return out;
}

rein_status probe_run(rein_stream stream, rein_function kernel, const rein_launch_desc *desc,
                      uint32_t words[PROBE_WORDS]) {
  REIN_SCOPED(rein_buffer, out);
  out = probe_output(stream);
  REIN_TRY(rein_launch(stream, kernel, desc, REIN_ARGS(out)));
  return rein_download(stream, words, out, 0, BYTES);
}
