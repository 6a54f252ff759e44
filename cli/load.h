/* From the FILEs of `rein run` to a module. */
#ifndef CLI_LOAD_H
#define CLI_LOAD_H

#include "link.h"

/* Loads FILEs of any kind into the build's context. Several are linked. If `kernel` is an instance
 * of a template that only a source can give, it is instantiated there. */
cli_status cli_load_files(const cli_build *build, const char *const *paths, size_t count,
                          const char *kernel, rein_module *module);

#endif
