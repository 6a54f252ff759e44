#include "report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void cli_note(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("rein: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
}

void cli_print_last_error(void) {
  const char *message = rein_last_error()->message;
  const char *log = rein_last_error_log();
  cli_note("%s", message);
  if (strstr(message, log)) return;
  fprintf(stderr, "%s%s", log, log[strlen(log) - 1] == '\n' ? "" : "\n");
}
