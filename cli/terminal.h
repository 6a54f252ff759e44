#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

#define CLI_CLEAR_LINE "\r\033[K"

/* Whether a person is reading the stream on a terminal that takes control codes. */
bool cli_is_terminal(FILE *stream);

/* The same, unless $NO_COLOR is set. */
bool cli_wants_colour(FILE *stream);

#endif
