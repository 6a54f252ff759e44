/* What the commands add to Jansson. As there, a NULL value means that memory ran out. A function
 * takes over the values that it is given and passes a NULL on, so only the printing checks. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <stdbool.h>
#include <stdint.h>

#include <jansson.h>

/* A string, or null for NULL. A byte that is not part of valid UTF-8 becomes U+FFFD. */
json_t *cli_json_text(const char *text);

/* Jansson's integers are signed, so a count of 2^63 or more becomes the nearest real. */
json_t *cli_json_count(uint64_t count);

/* A measurement, rounded to `digits` significant digits. JSON has no NaN or infinity, so those
 * become null. */
json_t *cli_json_figure(double value, int digits);

/* If these fail, they release the container and set it to NULL. */
void cli_json_append(json_t **array, json_t *value);
void cli_json_set(json_t **object, const char *key, json_t *value);

/* Prints `value` on stdout, followed by `end`. Returns false if memory ran out, now or earlier. */
bool cli_json_print(json_t *value, const char *end);

#endif
