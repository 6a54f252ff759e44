/* The private folder that nvcc runs in.
 *
 * nvcc hands its own arguments to a shell, and quotes them too little: it runs the command in
 * -DX=$(command). So no text of a user's goes on its command line. The source and its headers are
 * files with fixed names, and the macros and folders are in a file of arguments that only the host
 * compiler reads. */
#ifndef RN_COMPILE_SOURCE_NVCC_FOLDER_H
#define RN_COMPILE_SOURCE_NVCC_FOLDER_H

#include "compile/source/request.h"

#define RN_NVCC_SOURCE "source"
#define RN_NVCC_HOST_ARGUMENTS "arguments"
#define RN_NVCC_RULE "rule"

/* An option that asks `rein exec` to leave the others alone, since the result goes into the cache.
 */
#define RN_NVCC_AS_WRITTEN "-D__REIN_NVCC_AS_WRITTEN__"

/* Zero is none. */
typedef struct rn_nvcc_folder {
  char path[PATH_MAX];
} rn_nvcc_folder;

/* Makes it, with the request's files. `epilogue` follows the source. Remove it on failure too. */
rein_status rn_nvcc_folder_make(rn_nvcc_folder *folder, const rn_request *request,
                                const char *epilogue);
void rn_nvcc_folder_remove(rn_nvcc_folder *folder);

/* A file that nvcc did not write comes back empty, with no data. */
rein_status rn_nvcc_folder_read(const rn_nvcc_folder *folder, const char *name, rn_bytes *bytes);

#endif
