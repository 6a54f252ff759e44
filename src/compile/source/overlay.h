/* The files of includes.h as a compiler is given them.
 *
 * Each file that rein has read gets a name of its own, which no #include can mean by chance, and a
 * #line that restores its path. Each #include is rewritten to the name of the file that rein found
 * for it. The user's folders are then not passed at all, so the compiler cannot read anything else.
 *
 * Where a macro names a header, the compiler needs those folders after all. The user's headers then
 * stay on disk if they can, since `#pragma once` would not know a copy from its original. */
#ifndef RN_COMPILE_SOURCE_OVERLAY_H
#define RN_COMPILE_SOURCE_OVERLAY_H

#include "compile/source/dialect.h"
#include "compile/source/includes.h"

/* Zero is empty. */
typedef struct rn_overlay {
  rn_text source;
  rn_headers headers;
  rn_strings pre_includes, folders;

  /* An #include by macro looks beside its file first. NVRTC takes the folder from the name of a
   * header in memory, but nvcc needs a real one: pairs of a folder in `headers`, and the folder
   * that it must stand for. */
  rn_text mirrors;
} rn_overlay;

/* `implicit` is a file to include before all others, or RN_NOWHERE. nvcc runs in another folder, so
 * its paths are absolute, and with `shows_whole_paths` so are those in its #line directives. */
rein_status rn_overlay_make(const rn_includes *includes, rn_dialect dialect, size_t implicit,
                            bool shows_whole_paths, rn_overlay *overlay);
void rn_overlay_free(rn_overlay *overlay);

#endif
