/* The pieces of code inside an image of any kind, found without unpacking them. */
#ifndef RN_IMAGE_CONTENTS_H
#define RN_IMAGE_CONTENTS_H

#include "base/arena.h"
#include "image/target.h"

typedef enum rn_packing { RN_PACKING_NONE, RN_PACKING_LZ4, RN_PACKING_ZSTD } rn_packing;

typedef struct rn_code {
  rein_image_kind kind; /* PTX, cubin or LTO IR */
  rein_target target;
  int ptx_version;
  rn_packing packing;
  rn_span stored;
  uint64_t unpacked_size;
  uint64_t part_offset, part_size; /* of what is unpacked, if several codes were packed as one */
} rn_code;

/* One compilation's output: the same program in one or more forms, of which a device takes one. */
typedef struct rn_bundle {
  const char *name; /* the image's, or "library(member)" */
  rn_span fatbin;   /* empty if the code came bare */
  size_t first_code, code_count;
} rn_bundle;

/* It points into `bytes` and `arena`, so it may be moved. Zero is empty. */
typedef struct rn_contents {
  rein_image_kind kind;
  const char *name;
  rn_bytes bytes;
  rn_bundle *bundles;
  size_t bundle_count, bundle_capacity;
  rn_code *codes;
  size_t code_count, code_capacity;
  rn_arena arena;
} rn_contents;

/* "a cubin", and so on. */
const char *rn_image_kind_description(rein_image_kind kind);

/* Recognises `data`, copies it, cleaning text, and checks its bounds. Text that could be anything
 * is taken for `assumed`, unless that is REIN_IMAGE_NONE. Free `contents`, on failure too. */
rein_status rn_contents_copy(rn_span data, const char *name, rein_image_kind assumed,
                             rn_contents *contents);

/* The same for a compiler's output, whose bytes it takes over. */
rein_status rn_contents_adopt(rn_bytes *bytes, const char *name, rn_contents *contents);

rein_status rn_contents_read_file(const char *path, rn_contents *contents);
void rn_contents_free(rn_contents *contents);

bool rn_contents_have_ptx(const rn_contents *contents);

rein_status rn_contents_check_size(rn_span data, const char *name);

/* The failure for source that was given where compiled code belongs. */
rein_status rn_fail_source(const char *name);

/* For the readers of containers. Codes join the latest bundle. */
rein_status rn_contents_add_bundle(rn_contents *contents, const char *name, rn_span fatbin);
rein_status rn_contents_add_code(rn_contents *contents, const rn_code *code);

#endif
