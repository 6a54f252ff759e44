/* An entry is the header below, then the code, then each note. docs/compiling.md describes it.
 * Any change to it needs a new FORMAT_VERSION. */
#include "compile/cache.h"

#include "base/file.h"
#include "base/file_system.h"
#include "base/log.h"
#include "compile/cache_folder.h"

#define MAGIC "reincode"
#define FORMAT_VERSION 1
#define PART_COUNT (1 + RN_NOTE_COUNT)

typedef struct entry_header {
  char magic[8];
  uint64_t version;
  rn_key key;
  rn_key checksum; /* of the parts */
  uint64_t sizes[PART_COUNT];
} entry_header;

static rn_span part_of(const rn_product *product, size_t part) {
  return part == 0 ? rn_span_of(product->code) : rn_product_note(product, (rn_note)(part - 1));
}

static entry_header header_for(rn_key key, const rn_product *product) {
  entry_header header = {.version = FORMAT_VERSION, .key = key};
  memcpy(header.magic, MAGIC, sizeof header.magic);
  for (size_t i = 0; i < PART_COUNT; i++) {
    rn_span part = part_of(product, i);
    header.sizes[i] = part.size;
    rn_key_add(&header.checksum, part.data, part.size);
  }
  return header;
}

static bool read_fully(int file, void *to, size_t size) {
  for (ssize_t got = 0; size && (got = read(file, to, (unsigned)RN_MIN(size, RN_GIB))) > 0;
       size -= (size_t)got)
    to = (char *)to + got;
  return size == 0;
}

static bool read_parts(int file, const entry_header *header, uint64_t left, rn_product *product) {
  for (size_t i = 0; i < PART_COUNT; i++) {
    rn_bytes part;
    if (header->sizes[i] > left || !rn_bytes_alloc_bulk(&part, header->sizes[i])) return false;
    left -= part.size;
    if (i == 0)
      product->code = part;
    else
      product->notes[i - 1] =
          (rn_text){.data = part.data, .size = part.size, .capacity = part.size + 1};
    if (!read_fully(file, part.data, part.size)) return false;
  }
  return left == 0;
}

/* The code will run, so a file that someone else could have written does not count. */
static bool read_entry(int file, rn_key key, rn_product *product) {
  rn_file_info about;
  entry_header stored;
  if (!rn_file_describe_open(file, &about) || !about.is_regular || !about.is_private) return false;
  if (!read_fully(file, &stored, sizeof stored) ||
      !read_parts(file, &stored, about.size - sizeof stored, product))
    return false;
  entry_header expected = header_for(key, product);
  return memcmp(&stored, &expected, sizeof stored) == 0;
}

bool rn_cache_load(rn_key key, rn_product *product) {
  rn_cache_folder folder;
  if (!rn_cache_folder_find(&folder)) return false;
  char path[PATH_MAX];
  rn_cache_entry_path(&folder, key, path);
  int file = rn_file_open(path, RN_OPEN_READ | RN_OPEN_GUARDED, 0);
  bool hit = file >= 0 && read_entry(file, key, product);
  if (hit)
    rn_file_touch(file); /* eviction goes by this */
  else
    rn_product_free(product);
  if (file >= 0) close(file);
  if (file >= 0 && !hit) rn_log(REIN_LOG_WARNING, "ignoring the cache entry \"%s\"", path);
  rn_cache_count_lookup(&folder, hit);
  return hit;
}

static rein_status write_entry(const rn_cache_folder *folder, rn_key key,
                               const rn_product *product) {
  REIN_TRY(rn_product_check(product));
  entry_header header = header_for(key, product);
  RN_AT_EXIT(rn_text_free) rn_text entry = {0};
  rn_text_append(&entry, (const char *)&header, sizeof header);
  for (size_t i = 0; i < PART_COUNT; i++)
    rn_text_append(&entry, part_of(product, i).data, part_of(product, i).size);
  if (entry.failed) return rn_fail_memory();
  if (entry.size > folder->byte_limit) return REIN_OK;

  char path[PATH_MAX];
  rn_cache_entry_path(folder, key, path);
  REIN_TRY(rn_folder_create(folder->path));
  REIN_TRY(rn_file_write_private(path, entry.data, entry.size));
  rn_cache_count_store(folder, entry.size);
  return REIN_OK;
}

void rn_cache_store(rn_key key, const rn_product *product) {
  rn_cache_folder folder;
  if (!rn_cache_folder_find(&folder)) return;
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = write_entry(&folder, key, product);
  rn_error_undivert(&attempt);
  if (status != REIN_OK) rn_log(REIN_LOG_INFO, "not cached: %s", attempt.record.message);
  rn_error_discard(&attempt);
}
