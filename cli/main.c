#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include <rein/version.h>

#include "command.h"
#include "suggest.h"

static const cli_command *const commands[] = {
#define COMMAND(name) &cli_##name##_command,
#include "commands.def"
#undef COMMAND
    NULL};

static void print_overview(FILE *to) {
  fputs("usage: rein COMMAND [ARGUMENT]...\n\n", to);
  for (const cli_command *const *command = commands; *command; command++)
    fprintf(to, "  %-9s %s\n", (*command)->name, (*command)->summary);
  fputs("\n'rein COMMAND --help' explains one, and 'rein --version' prints the version.\n"
        "Exit status: 0 done, 1 failed, 2 bad usage.\n",
        to);
}

static cli_status run_command(const cli_command *command, size_t count, char **words) {
  cli_arguments arguments;
  cli_status status = cli_parse(command, count, words, &arguments);
  if (status == CLI_DONE && arguments.wants_help)
    cli_print_help(command);
  else if (status == CLI_DONE)
    status = command->run(&arguments);
  if (status == CLI_BAD_USAGE) fprintf(stderr, "Try 'rein %s --help'.\n", command->name);
  cli_arguments_free(&arguments);
  return status;
}

static cli_status dispatch(size_t count, char **words) {
  const char *name = words[0];
  if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
    print_overview(stdout);
    return CLI_DONE;
  }
  if (strcmp(name, "--version") == 0) {
    printf("rein %s\n", rein_version());
    return CLI_DONE;
  }
  for (const cli_command *const *command = commands; *command; command++)
    if (strcmp(name, (*command)->name) == 0) return run_command(*command, count - 1, words + 1);
  cli_suggestion meant = {.typed = name, .length = strlen(name)};
  for (const cli_command *const *command = commands; *command; command++)
    cli_consider(&meant, (*command)->name);
  if (meant.best)
    return cli_usage("there is no command '%s'; did you mean '%s'?", name, meant.best);
  return cli_usage("there is no command '%s'\nTry 'rein --help'.", name);
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_overview(stderr);
    return CLI_BAD_USAGE;
  }
#ifdef SIGXFSZ
  signal(SIGXFSZ, SIG_IGN); /* so that passing `ulimit -f` is a write error like any other */
#endif
  cli_status status = dispatch((size_t)argc - 1, argv + 1);
  if ((fflush(stdout) != 0 || ferror(stdout)) && status == CLI_DONE)
    status = cli_fail("cannot write to stdout: %s", strerror(errno));
  return (int)status;
}
