/* The paths of source files in PTX that has line numbers. */
#ifndef RN_COMPILE_SOURCE_FILE_NAMES_H
#define RN_COMPILE_SOURCE_FILE_NAMES_H

#include "base/alloc.h"

/* Compilers put their working folder before a relative path. This takes `folder` off again. */
void rn_make_files_relative(rn_bytes *ptx, const char *folder);

#endif
