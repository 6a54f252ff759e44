/* The list of the code inside an image, which the reader of each format adds to. */
#ifndef RN_IMAGE_CODE_LIST_H
#define RN_IMAGE_CODE_LIST_H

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

/* Whether it is the one member of libcudadevrt. */
static inline bool rn_is_device_runtime(const rn_bundle *bundle) {
  return rn_span_contains(rn_span_of_string(bundle->name), "cuda_device_runtime.");
}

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

/* Starts a bundle. `name` must live as long as `contents`. */
rein_status rn_contents_add_bundle(rn_contents *contents, const char *name, rn_span fatbin);

/* Adds a form to the latest bundle. */
rein_status rn_contents_add_code(rn_contents *contents, const rn_code *code);

/* The failure for an image that unpacks to more than the limit. */
rein_status rn_fail_unpacked_size(const char *name, uint64_t size);

#endif
