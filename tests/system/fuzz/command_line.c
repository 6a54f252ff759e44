/* A command line, with a word on each line. Every command parses it, but only `run` and `inspect`
 * act on it: the others start programs, or NVIDIA's compilers. */
#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "../../../cli/tune_job.h"
#include "base/file.h"
#include "target.h"

enum { MOST_WORDS = 128 };

static const cli_command *const commands[] = {
#define COMMAND(name) &cli_##name##_command,
#include "../../../cli/commands.def"
#undef COMMAND
};

static const char kernel[] =
    ".version 7.0\n.target sm_52\n.address_size 64\n"
    ".visible .entry fill(.param .u64 to, .param .f32 value, .param .u32 index) {\n"
    ".reg .b64 at; .reg .b32 v, i; ld.param.u64 at, [to]; ld.param.b32 v, [value];\n"
    "ld.param.u32 i, [index]; mad.wide.u32 at, i, 4, at; st.global.b32 [at], v; ret; }\n"
    ".visible .entry take(.param .u8 a, .param .b16 b, .param .f64 c, .param .s64 d) { ret; }\n";

static bool is_given(const char *name) {
  return *name != '.' ? !strcmp(name, "k.ptx") || !strcmp(name, "data")
                      : !strcmp(name, ".") || !strcmp(name, "..");
}

/* Whether the working folder had files but those two, which are now gone. */
static bool remove_outputs(void) {
  bool found = false;
  DIR *folder = opendir(".");
  FUZZ_REQUIRE(folder);
  for (const struct dirent *file; (file = readdir(folder));)
    found |= !is_given(file->d_name) && unlink(file->d_name) == 0;
  closedir(folder);
  return found;
}

static void write_inputs(void) {
  FUZZ_REQUIRE(rn_file_write("k.ptx", kernel, strlen(kernel)) == REIN_OK);
  FUZZ_REQUIRE(rn_file_write("data", (char[64]){1}, 64) == REIN_OK);
}

static void act(const cli_command *command, const cli_arguments *arguments) {
  write_inputs();
  remove_outputs();
  cli_status status = command->run(arguments);
  FUZZ_REQUIRE(!remove_outputs() || status == CLI_DONE);
}

static void read_tune_job(const cli_arguments *arguments) {
  RN_AT_EXIT(cli_tune_job_free) cli_tune_job tune = {0};
  write_inputs();
  cli_tune_job_read(arguments, &tune);
}

static void try_command(const cli_command *command, size_t count, char **words) {
  CLI_SCOPED_BUILD(build);
  cli_arguments arguments;
  if (cli_parse(command, count, words, &arguments) == CLI_DONE) {
    if (arguments.wants_help)
      cli_print_help(command);
    else if (command == &cli_run_command || command == &cli_inspect_command)
      act(command, &arguments);
    else if (command == &cli_link_command || command == &cli_compile_command)
      cli_read_build_options(&arguments, &build);
    else if (command == &cli_tune_command)
      read_tune_job(&arguments);
  }
  cli_arguments_free(&arguments);
}

void fuzz_command_line(rn_span input) {
  if (rn_span_contains(input, "/")) return; /* no path may lead out of the scratch folder */
  setenv("REIN_DEVICE", "cpu", 1);
  setenv("REIN_CACHE", "off", 1);
  setenv("REIN_CPU_MEMORY", "64M", 1);
  setenv("REIN_CPU_TIME_LIMIT", "0.01", 1);
  RN_AT_EXIT(rn_bytes_free) rn_bytes line = {0};
  FUZZ_REQUIRE(rn_span_copy(input, &line) == REIN_OK);
  char *words[MOST_WORDS + 1] = {0};
  size_t count = 0;
  for (char *rest = line.data; rest && *rest && count < MOST_WORDS;)
    words[count++] = strsep(&rest, "\n");
  for (size_t i = 0; i < RN_COUNT(commands); i++)
    try_command(commands[i], count, words);
}
