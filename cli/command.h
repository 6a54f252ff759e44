/* What a command is, and its parsed arguments. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "report.h"

/* Written `--name VALUE`, `--name=VALUE`, `-l VALUE` or `-lVALUE`. */
typedef struct cli_option {
  const char *name;
  const char *value; /* its placeholder in the help, or NULL for a flag */
  const char *help;
  char letter; /* or 0 */
  bool required, repeats;
} cli_option;

#define CLI_JSON_OPTION                                                                            \
  { "json", .help = "print JSON" }
#define CLI_DEVICE_OPTION                                                                          \
  { "device", "D", .help = "gpu, gpu:N, cpu, cpu:N or auto (default: $REIN_DEVICE, else auto)" }

typedef struct cli_given {
  const cli_option *option;
  const char *value;
} cli_given;

typedef struct cli_arguments {
  const char **operands; /* ends with NULL */
  size_t operand_count;
  cli_given *given;
  size_t given_count;
  bool wants_help;
} cli_arguments;

typedef struct cli_command {
  const char *name;
  const char *summary;  /* a phrase for the list of commands */
  const char *details;  /* lines that end the command's help, or NULL */
  const char *example;  /* a command line */
  const char *operands; /* "FILE...", or NULL for none */
  size_t min_operands, max_operands;
  bool ends_at_operand;      /* after the first, options are operands too */
  const cli_option *options; /* ends with a row whose name is NULL; or NULL for none */
  cli_status (*run)(const cli_arguments *arguments);
} cli_command;

#define COMMAND(name) extern const cli_command cli_##name##_command;
#include "commands.def"
#undef COMMAND

/* `words` follow the command's name. After `--`, all are operands. Free the result either way. */
cli_status cli_parse(const cli_command *command, size_t count, char **words,
                     cli_arguments *arguments);
void cli_arguments_free(cli_arguments *arguments);

/* How many times the option was given. */
size_t cli_count(const cli_arguments *arguments, const char *name);

/* The option's first value, or its value number `index`; NULL if there is none. */
const char *cli_value(const cli_arguments *arguments, const char *name);
const char *cli_value_at(const cli_arguments *arguments, const char *name, size_t index);

/* Reads all `length` characters as a decimal or 0x number. False if they are not one, or it is
 * above `max`. */
bool cli_read_unsigned(const char *text, size_t length, uint64_t max, uint64_t *value);

/* Leaves `*value` alone if the option was not given. */
cli_status cli_unsigned_value(const cli_arguments *arguments, const char *name, uint64_t max,
                              uint64_t *value);

/* The same for a number that is 0 or more, such as 2.5 or 1e-3. */
cli_status cli_real_value(const cli_arguments *arguments, const char *name, double *value);

/* The option's values and then NULL, for free(); or NULL if memory runs out. */
const char **cli_values(const cli_arguments *arguments, const char *name);

void cli_print_help(const cli_command *command);

#endif
