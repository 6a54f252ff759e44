/* The headers of one source, found and read by rein rather than by the compiler.
 *
 * NVRTC does not say what it read, and a file can change while it is being compiled. So rein
 * follows the #include lines itself, ignoring conditions, and reads each of the user's headers
 * once. The cache's key is of those bytes, and overlay.h hands the compiler the same bytes. CUDA's
 * own headers are in the key too but stay on disk, and are checked for changes afterwards. */
#ifndef RN_COMPILE_SOURCE_INCLUDES_H
#define RN_COMPILE_SOURCE_INCLUDES_H

#include "base/map.h"
#include "compile/common/input.h"
#include "compile/source/directives.h"
#include "toolkit/toolkit.h"

typedef enum rn_header_kind {
  RN_HEADER_GIVEN, /* the source, or a header that came in memory */
  RN_HEADER_USER,
  RN_HEADER_STAND_IN,
  RN_HEADER_CUDA,
  RN_HEADER_UNREAD, /* a user's file that cannot be read as text */
} rn_header_kind;

/* An index into `files` or `folders` that is not there. */
#define RN_NOWHERE SIZE_MAX

/* A directive of a file that is not CUDA's, and the file that it leads to. */
typedef struct rn_include {
  rn_directive directive;
  size_t file, spelling;
} rn_include;

/* One file as seen from one folder: a link to it in another folder finds other files beside it, and
 * so counts as another file, an alias. */
typedef struct rn_header {
  rn_header_kind kind;
  const char *path;
  const char *text; /* cleaned; NULL if it stays on disk */
  size_t first_include, include_count;
  size_t folder;             /* the search folder that it was found in */
  size_t first_alias;        /* the first of its aliases, or RN_NOWHERE */
  size_t reached_by;         /* the user's #include that first led here */
  bool has_computed_include; /* or any other #include that rein cannot follow */
  bool has_bom;              /* a UTF-8 byte-order mark, which only NVRTC minds */
  bool needs_cleaning;       /* neither compiler can read it as it is */
} rn_header;

typedef struct rn_search_folder {
  const char *path;
  bool is_cudas;
} rn_search_folder;

/* NVRTC finds a header in memory by its spelling alone, wherever the #include stands. That is safe
 * only for a spelling that always means one file. */
typedef struct rn_spelling {
  const char *name;
  size_t file, file_for_cuda; /* what it first meant to any header, and to one of CUDA's */
  bool is_ambiguous, is_ambiguous_in_cuda; /* it has also meant another file, likewise */
  bool can_mean_stand_in;
} rn_spelling;

/* Zero is empty. */
typedef struct rn_includes {
  const rn_input *source;
  const rn_header_folders *cuda;
  rn_header *files; /* the source first */
  rn_include *includes;
  rn_search_folder *folders; /* the user's, and then CUDA's */
  rn_spelling *spellings;
  size_t file_count, include_count, folder_count, user_folder_count, spelling_count;
  size_t file_capacity, include_capacity, folder_capacity, spelling_capacity;
  size_t keyed_count;  /* the files that `key` covers */
  size_t pre_includes; /* a file that has an #include for each --pre-include */

  rn_key key;         /* of the source, its options and all the files */
  rn_key headers_key; /* of the headers alone, which is what a precompiled one holds */
  uint64_t header_bytes, began_ns;

  /* Thrust names some of its headers by macro. With it, all of its folder is in the key. */
  const char *whole_folder;
  rn_key whole_folder_stamp;

  bool is_unpredictable; /* it uses the time, or asks for a file that no list of files would show */
  bool is_incomplete;    /* an #include could not be followed, so the compiler needs the disk */

  rn_arena arena;
  rn_map seen; /* for rn_includes_memo() */
  size_t scanned_count;
  rn_key contents_key;      /* of the files, and of where each #include led */
  bool ignores_neighbours;  /* --no-source-include was given */
  bool needs_outside_files; /* an #include names something that was not given in memory */
} rn_includes;

/* Borrows `source` and `cuda`. The caller frees `includes`, on failure too. */
rein_status rn_includes_trace(const rn_input *source, const rn_header_folders *cuda,
                              rn_includes *includes);
void rn_includes_free(rn_includes *includes);

/* Follows `text` as one more stand-in, and gives its index. `key` does not cover what it adds. */
rein_status rn_includes_add_stand_in(rn_includes *includes, const char *text, size_t *file);

/* Whether CUDA's headers are as they were when they were read. */
bool rn_includes_are_unchanged(const rn_includes *includes);

/* Adds to `stamp` the names, sizes and times of all that lies below a folder. */
void rn_folder_stamp(const char *folder, rn_key *stamp);

/* The file that holds that #include. */
const rn_header *rn_includes_owner(const rn_includes *includes, size_t include);

#endif
