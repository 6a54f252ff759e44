/* For includes.c: finding the file that an #include means, and adding it to the others once. */
#ifndef RN_COMPILE_SOURCE_SEARCH_H
#define RN_COMPILE_SOURCE_SEARCH_H

#include "compile/source/includes.h"

/* Looks in memory, beside `from`, in the user's folders, among the stand-ins and in CUDA's folders.
 * `*file` is RN_NOWHERE after a miss. `from` must not point into `files`, which may move. */
rein_status rn_includes_search(rn_includes *self, const rn_header *from,
                               const rn_directive *directive, const char *name, size_t *file);

/* These add a file. The first borrows `text`. The second copies it, and adds nothing for a `path`
 * that it has seen.
 */
rein_status rn_includes_add_file(rn_includes *self, rn_header_kind kind, const char *path,
                                 const char *text, size_t *file);
rein_status rn_includes_find_in_memory(rn_includes *self, rn_header_kind kind, const char *path,
                                       const char *text, size_t *file);

/* Whether a folder is one of CUDA's, or lies in one. */
bool rn_includes_is_cudas(const rn_includes *self, const char *path);

/* A memo table: gives the place of a number that is kept under the formatted key, and starts as 0.
 */
RN_PRINTF(3)
rein_status rn_includes_memo(rn_includes *self, size_t **index, const char *format, ...);

#endif
