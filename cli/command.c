#include "command.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "suggest.h"

#define EACH_OPTION(option, command)                                                               \
  for (const cli_option *option = (command)->options; option && option->name; option++)

/* The option that `word` names, and the value attached to it, if any. */
static const cli_option *find_option(const cli_command *command, const char *word,
                                     const char **attached) {
  size_t length = strcspn(word, "=");
  EACH_OPTION(option, command) {
    if (word[1] == option->letter) {
      *attached = word[2] ? word + 2 : NULL;
      return option;
    }
    if (word[1] == '-' && length - 2 == strlen(option->name) &&
        strncmp(word + 2, option->name, length - 2) == 0) {
      *attached = word[length] ? word + length + 1 : NULL;
      return option;
    }
  }
  return NULL;
}

static cli_status fail_unknown(const cli_command *command, const char *word) {
  const char *name = word + strspn(word, "-");
  cli_suggestion meant = {.typed = name, .length = strcspn(name, "=")};
  EACH_OPTION(option, command) {
    cli_consider(&meant, option->name);
  }
  if (!meant.best) return cli_usage("there is no option '%s'", word);
  return cli_usage("there is no option '%s'; did you mean '--%s'?", word, meant.best);
}

/* Takes the option at `*at`, and moves `*at` to its value if that is the next word. */
static cli_status take_option(const cli_command *command, size_t count, char **words, size_t *at,
                              cli_arguments *arguments) {
  const char *value = NULL;
  const cli_option *option = find_option(command, words[*at], &value);
  if (!option) return fail_unknown(command, words[*at]);
  if (!option->value && value) return cli_usage("--%s takes no value", option->name);
  if (option->value && !value && *at + 1 < count) value = words[++*at];
  if (option->value && (!value || !*value))
    return cli_usage("--%s needs a value: %s", option->name, option->value);
  if (!option->repeats && cli_count(arguments, option->name))
    return cli_usage("--%s is given twice", option->name);
  arguments->given[arguments->given_count++] = (cli_given){option, value};
  return CLI_DONE;
}

static cli_status check_complete(const cli_command *command, const cli_arguments *arguments) {
  if (arguments->operand_count < command->min_operands)
    return cli_usage("%s needs %s", command->name, command->operands);
  if (arguments->operand_count > command->max_operands)
    return cli_usage("unexpected argument '%s'", arguments->operands[command->max_operands]);
  EACH_OPTION(option, command) {
    if (option->required && !cli_count(arguments, option->name))
      return cli_usage("%s needs --%s %s", command->name, option->name, option->value);
  }
  return CLI_DONE;
}

cli_status cli_parse(const cli_command *command, size_t count, char **words,
                     cli_arguments *arguments) {
  *arguments = (cli_arguments){.operands = calloc(count + 1, sizeof *arguments->operands),
                               .given = calloc(count + 1, sizeof *arguments->given)};
  if (!arguments->operands || !arguments->given) return cli_fail_memory();
  bool options_ended = false;
  for (size_t at = 0; at < count; at++) {
    const char *word = words[at];
    if (options_ended || word[0] != '-' || !word[1]) {
      arguments->operands[arguments->operand_count++] = word;
      options_ended |= command->ends_at_operand;
    } else if (strcmp(word, "--") == 0) {
      options_ended = true;
    } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
      arguments->wants_help = true;
      return CLI_DONE;
    } else {
      CLI_TRY(take_option(command, count, words, &at, arguments));
    }
  }
  return check_complete(command, arguments);
}

void cli_arguments_free(cli_arguments *arguments) {
  free(arguments->operands);
  free(arguments->given);
}

size_t cli_count(const cli_arguments *arguments, const char *name) {
  size_t count = 0;
  for (size_t i = 0; i < arguments->given_count; i++)
    count += strcmp(arguments->given[i].option->name, name) == 0;
  return count;
}

const char *cli_value_at(const cli_arguments *arguments, const char *name, size_t index) {
  for (size_t i = 0; i < arguments->given_count; i++)
    if (strcmp(arguments->given[i].option->name, name) == 0 && index-- == 0)
      return arguments->given[i].value;
  return NULL;
}

const char *cli_value(const cli_arguments *arguments, const char *name) {
  return cli_value_at(arguments, name, 0);
}

bool cli_read_unsigned(const char *text, size_t length, uint64_t max, uint64_t *value) {
  static const char digits[] = "0123456789abcdef";
  bool hex = length > 2 && text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
  uint64_t base = hex ? 16 : 10;
  *value = 0;
  for (size_t i = hex ? 2 : 0; i < length; i++) {
    const char *found = memchr(digits, tolower((unsigned char)text[i]), base);
    if (!found) return false;
    uint64_t digit = (uint64_t)(found - digits);
    if (digit > max || *value > (max - digit) / base) return false;
    *value = *value * base + digit;
  }
  return length > 0;
}

cli_status cli_unsigned_value(const cli_arguments *arguments, const char *name, uint64_t max,
                              uint64_t *value) {
  const char *text = cli_value(arguments, name);
  if (!text || cli_read_unsigned(text, strlen(text), max, value)) return CLI_DONE;
  return cli_usage("--%s %s: expected a whole number from 0 to %" PRIu64, name, text, max);
}

cli_status cli_real_value(const cli_arguments *arguments, const char *name, double *value) {
  const char *text = cli_value(arguments, name);
  char *end;
  if (!text) return CLI_DONE;
  *value = strtod(text, &end);
  if (!*end && isfinite(*value) && *value >= 0) return CLI_DONE;
  return cli_usage("--%s %s: expected a number that is 0 or more, such as 2.5", name, text);
}

const char **cli_values(const cli_arguments *arguments, const char *name) {
  size_t count = cli_count(arguments, name);
  const char **values = calloc(count + 1, sizeof *values);
  for (size_t i = 0; values && i < count; i++)
    values[i] = cli_value_at(arguments, name, i);
  return values;
}

static void print_option(const cli_option *option) {
  enum { HELP_COLUMN = 26 };
  int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
  width += printf("--%s %s", option->name, option->value ? option->value : "");
  printf("%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", option->help);
}

void cli_print_help(const cli_command *command) {
  printf("usage: rein %s", command->name);
  if (command->operands) printf(" %s", command->operands);
  EACH_OPTION(option, command) {
    if (option->required) printf(" --%s %s", option->name, option->value);
  }
  printf(" [OPTION]...\n\n%c%s.\n\n", toupper((unsigned char)command->summary[0]),
         command->summary + 1);
  EACH_OPTION(option, command) {
    print_option(option);
  }
  print_option(&(cli_option){"help", .help = "print this help", .letter = 'h'});
  if (command->details) printf("\n%s", command->details);
  printf("\nExample:\n  %s\n", command->example);
}
