/* An entry of the compile cache, as it lies on disk. */
#include <stdlib.h>

#include "base/file.h"
#include "compile/cache/cache.h"
#include "compile/cache/cache_folder.h"
#include "target.h"

/* The layout that docs/compiling.md gives. */
typedef struct header {
  uint64_t magic, version;
  rn_key key, checksum;
  uint64_t sizes[RN_PART_COUNT];
} header;

static size_t part_count(const header *head) {
  return head->version == 1 ? 5 : RN_PART_COUNT;
}

static size_t size_of(const header *head) {
  return offsetof(header, sizes) + part_count(head) * sizeof *head->sizes;
}

static bool loads(rn_span entry, rn_key key) {
  rn_cache_folder folder;
  char path[PATH_MAX];
  FUZZ_REQUIRE(rn_cache_folder_find(&folder));
  rn_cache_entry_path(&folder, key, path);
  FUZZ_REQUIRE(rn_file_write_private(path, entry.data, entry.size) == REIN_OK);

  RN_AT_EXIT(rn_product_free) rn_product product = {0};
  RN_OWNED rn_image *image = NULL;
  if (!rn_cache_load(key, 0, &product)) return false;
  fuzz_succeeded(rn_product_to_image(&product, "entry", &image));
  return true;
}

/* Makes the sizes and the checksum right, which no fuzzer would, so that the parts are read too. */
static void repair(header *head, rn_span parts) {
  head->checksum = (rn_key){0};
  for (size_t i = 0; i < part_count(head); i++) {
    if (head->sizes[i] > parts.size || i + 1 == part_count(head)) head->sizes[i] = parts.size;
    rn_key_add(&head->checksum, parts.data, head->sizes[i]);
    parts = rn_span_from(parts, head->sizes[i]);
  }
}

void fuzz_cache_entry(rn_span input) {
  const rn_key key = {1, 2};
  header head;
  setenv("REIN_CACHE_DIR", ".", 1);
  setenv("REIN_CACHE", "on", 1);
  if (input.size < sizeof head) {
    FUZZ_REQUIRE(!loads(input, key));
    return;
  }
  RN_AT_EXIT(rn_bytes_free) rn_bytes entry = {0};
  FUZZ_REQUIRE(rn_span_copy(input, &entry) == REIN_OK);
  memcpy(&head, input.data, sizeof head);
  head.key = key;
  memcpy(entry.data, &head, sizeof head);
  bool trusted = loads(rn_span_of(entry), key);

  repair(&head, rn_span_from(input, size_of(&head)));
  if (memcmp(entry.data, &head, sizeof head) == 0) return;
  FUZZ_REQUIRE(!trusted);
  memcpy(entry.data, &head, sizeof head);
  loads(rn_span_of(entry), key);
}
