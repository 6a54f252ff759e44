#include "terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool cli_is_terminal(FILE *stream) {
  const char *terminal = getenv("TERM");
  return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool cli_wants_colour(FILE *stream) {
  const char *refusal = getenv("NO_COLOR");
  return cli_is_terminal(stream) && !(refusal && *refusal);
}
