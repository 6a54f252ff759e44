/* NumPy's .npy files. */
#ifndef CLI_NPY_H
#define CLI_NPY_H

#include "array.h"
#include "report.h"

bool cli_is_npy(const char *path);

/* Replaces a file's contents, which are for free(), with its elements: in row-major order and the
 * host's byte order, however they were stored. */
cli_status cli_npy_decode(const char *path, char **data, size_t *size, cli_layout *layout);

/* The reverse. */
cli_status cli_npy_encode(const cli_layout *layout, char **data, size_t *size);

#endif
