/* rein env */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "exec.h"

static const char *const variables[] = {CLI_CPU_VARIABLES, NULL};

static const char *value_of(const char *variable) {
  const char *value = getenv(variable);
  return value ? value : "";
}

static void print_for_shell(const char *variable) {
  printf("export %s='", variable);
  for (const char *next = value_of(variable); *next; next++) {
    if (*next == '\'') fputs("'\\'", stdout);
    putchar(*next);
  }
  puts("'");
}

static cli_status run(const cli_arguments *arguments) {
  bool plain = cli_count(arguments, "plain");
  CLI_TRY(cli_enter_cpu_environment());
  for (const char *const *name = variables; plain && *name; name++)
    if (strpbrk(value_of(*name), "\r\n"))
      return cli_fail("%s has a line break, which --plain cannot write", *name);
  for (const char *const *name = variables; *name; name++) {
    if (plain)
      printf("%s=%s\n", *name, value_of(*name));
    else
      print_for_shell(*name);
  }
  return CLI_DONE;
}

static const cli_option options[] = {
    {"plain", .help = "print NAME=VALUE with no quotes, as $GITHUB_ENV takes it"}, {0}};

const cli_command cli_env_command = {
    .name = "env",
    .summary = "print the settings of `rein exec`, for a shell or a CI file",
    .details = "A shell takes them with: eval \"$(rein env)\"\n",
    .example = "rein env --plain >> \"$GITHUB_ENV\"",
    .options = options,
    .run = run,
};
