#ifndef CLI_JSON_H
#define CLI_JSON_H

/* Prints `text` on stdout as a quoted JSON string, or null. A byte that is not part of valid UTF-8
 * becomes U+FFFD. */
void cli_print_json_string(const char *text);

#endif
