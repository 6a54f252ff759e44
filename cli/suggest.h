/* Finding what a mistyped word was meant to be. */
#ifndef CLI_SUGGEST_H
#define CLI_SUGGEST_H

#include <stddef.h>

typedef struct cli_suggestion {
  const char *typed;
  size_t length;
  const char *best; /* starts as NULL, and stays so if nothing is close */
  size_t edits;
} cli_suggestion;

void cli_consider(cli_suggestion *suggestion, const char *candidate);

#endif
