/* PTX of any size, from a short pattern. */
#ifndef TEST_LIMITS_PATTERN_H
#define TEST_LIMITS_PATTERN_H

#include <stddef.h>

/* Opens the kernel `k`, with a few registers. */
#define KERNEL ".visible .entry k() {\n.reg .pred p; .reg .b32 x, y; .reg .b64 at;\n"

/* Writes a module. What lies between two backticks is repeated `count` times; in it, # is the
 * number of the repeat, from 1, and ^ is the number before. Outside, # is `count`. */
void write_pattern(const char *path, const char *pattern, size_t count);

#endif
