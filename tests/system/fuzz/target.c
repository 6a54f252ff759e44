#include "target.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

#define PTX_SEEDS "{system/reference,support,system/fuzz/seeds}/*.ptx"

const fuzz_target fuzz_targets[] = {
    {"ptx", fuzz_ptx, PTX_SEEDS, true},
    {"kernel", fuzz_kernel, PTX_SEEDS, true},
    {"elf", fuzz_image, "image/fixtures/*.{cubin,o}", false},
    {"fatbin", fuzz_image, "image/fixtures/*.fatbin", false},
    {"archive", fuzz_image, "image/fixtures/*.a", false},
    {"cache", fuzz_cache_entry, "compile/toolchain/*.entry", false},
    {"source", fuzz_source, "{compile,image/fixtures,system/fuzz/seeds}/*.cu", true},
    {"name", fuzz_name, "system/fuzz/seeds/*.names", true},
    {"message", fuzz_message, "system/fuzz/seeds/*.pairs", false},
    {"expression", fuzz_expression, "system/fuzz/seeds/*.expressions", true},
    {"bundle_types", fuzz_bundle_types, "system/fuzz/seeds/*.debug", false},
    {"bundle_choices", fuzz_bundle_choices, "measure/tuning/*.tuning", false},
    {"tuning", fuzz_tuning_file, "measure/tuning/*.tuning", false},
    {"command", fuzz_command_line, "system/fuzz/seeds/*.words", true},
    {"options", fuzz_tool_options, "system/fuzz/seeds/*.options", true},
    {"suppressions", fuzz_suppressions, "system/fuzz/seeds/*.suppressions", true},
    {"bus_id", fuzz_bus_id, "system/fuzz/seeds/*.ids", true},
    {0},
};

void fuzz_fail(const char *promise, const char *file, int line) {
  dprintf(STDERR_FILENO, "%s:%d: `%s` is false; the last error is: %s\n", file, line, promise,
          rein_last_error()->message);
  abort();
}

bool fuzz_succeeded(rein_status status) {
  if (status == REIN_OK) return true;
  FUZZ_REQUIRE(rein_last_error()->status == status && *rein_last_error()->message);
  return false;
}

/* The descriptors stay as they are, for the sanitizers' reports. */
void fuzz_run(const fuzz_target *target, rn_span input) {
  static FILE *nowhere;
  if (!nowhere) nowhere = fopen("/dev/null", "we");
  FUZZ_REQUIRE(nowhere);
  FILE *out = stdout, *err = stderr;
  stdout = stderr = nowhere;
  target->run(input);
  stdout = out;
  stderr = err;
}

void fuzz_each_seed(const fuzz_target *target, void (*visit)(void *context, rn_span seed),
                    void *context) {
  char pattern[4096];
  glob_t found;
  rn_format(pattern, sizeof pattern, TEST_SOURCE_DIR "/{%s,system/fuzz/findings/%s-*}",
            target->seeds, target->name);
  FUZZ_REQUIRE(glob(pattern, GLOB_BRACE, NULL, &found) == 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    RN_AT_EXIT(rn_bytes_free) rn_bytes seed = {0};
    FUZZ_REQUIRE(rn_file_read(found.gl_pathv[i], SIZE_MAX, &seed) == REIN_OK);
    visit(context, rn_span_of(seed));
  }
  globfree(&found);
}
