#include "input.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A pipe's size is unknown until its end, and /dev/zero has none. */
#define PIPE_LIMIT ((size_t)1 << 30)
#define FIRST_CAPACITY ((size_t)1 << 16)

static cli_status fail_to_read(const char *path) {
  return cli_fail("cannot read '%s': %s", path, strerror(errno));
}

static cli_status read_to_end(FILE *file, const char *path, size_t limit, char **data,
                              size_t *size) {
  struct stat about;
  if (fstat(fileno(file), &about) != 0) return fail_to_read(path);
  size_t expected = S_ISREG(about.st_mode) ? (size_t)about.st_size : 0;
  if (expected > limit)
    return cli_fail("'%s' has %zu bytes, and the limit is %zu", path, expected, limit);
  if (!S_ISREG(about.st_mode) && limit > PIPE_LIMIT) limit = PIPE_LIMIT;
  for (size_t capacity = expected + FIRST_CAPACITY; !feof(file); capacity *= 2) {
    if (capacity > limit) capacity = limit + 1;
    char *grown = realloc(*data, capacity);
    if (!grown) return cli_fail("out of memory reading '%s'", path);
    *data = grown;
    *size += fread(grown + *size, 1, capacity - *size, file);
    if (ferror(file)) return fail_to_read(path);
    if (*size > limit) return cli_fail("'%s' gives more than the limit of %zu bytes", path, limit);
  }
  return CLI_DONE;
}

cli_status cli_read_input(const char *path, size_t limit, char **data, size_t *size) {
  *data = NULL;
  *size = 0;
  FILE *file = fopen(path, "rb");
  if (!file) return fail_to_read(path);
  cli_status status = read_to_end(file, path, limit, data, size);
  fclose(file);
  return status;
}
