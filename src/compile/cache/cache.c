/* An entry is the header below, then the code, then each note. docs/compiling.md describes it.
 * Any change to it needs a new FORMAT_VERSION. */
#include "compile/cache/cache.h"

#include "base/file.h"
#include "base/file_system.h"
#include "base/log.h"
#include "compile/cache/cache_folder.h"
#include "compile/source/dependencies.h"

#define MAGIC "reincode"
#define FORMAT_VERSION 2

/* Each version has added parts at the end. */
static const size_t parts_in_version[FORMAT_VERSION + 1] = {0, 5, RN_PART_COUNT};

/* An entry has only as many sizes as its version has parts. */
typedef struct entry_header {
  char magic[8];
  uint64_t version;
  rn_key key;
  rn_key checksum; /* of the parts */
  uint64_t sizes[RN_PART_COUNT];
} entry_header;

static entry_header header_for(rn_key key, uint64_t version, const rn_product *product) {
  entry_header header = {.version = version, .key = key};
  memcpy(header.magic, MAGIC, sizeof header.magic);
  for (size_t i = 0; i < parts_in_version[version]; i++) {
    rn_span part = rn_product_part(product, i);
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

static bool read_parts(int file, entry_header *header, uint64_t left, rn_product *product) {
  size_t count = parts_in_version[header->version];
  if (!read_fully(file, header->sizes, count * sizeof *header->sizes)) return false;
  left -= count * sizeof *header->sizes;
  for (size_t i = 0; i < count; i++) {
    uint64_t size = header->sizes[i];
    char *part = size <= left ? rn_product_make_part(product, i, size) : NULL;
    if (!part || !read_fully(file, part, size)) return false;
    left -= size;
  }
  return count && left == 0;
}

/* The code will run, so a file that someone else could have written does not count. */
static bool read_entry(int file, rn_key key, rn_product *product) {
  const size_t fixed_size = offsetof(entry_header, sizes);
  rn_file_info about;
  entry_header stored = {0};
  if (!rn_file_describe_open(file, &about) || !about.is_regular || !about.is_private) return false;
  if (!read_fully(file, &stored, fixed_size) || stored.version > FORMAT_VERSION ||
      !read_parts(file, &stored, about.size - fixed_size, product))
    return false;
  entry_header expected = header_for(key, stored.version, product);
  return memcmp(&stored, &expected, sizeof stored) == 0;
}

bool rn_cache_load(rn_key key, const rn_tool_criteria *nvcc_criteria, rn_product *product) {
  rn_cache_folder folder;
  if (!rn_cache_folder_find(&folder)) return false;
  char path[PATH_MAX];
  rn_cache_entry_path(&folder, key, path);
  int file = rn_file_open(path, RN_OPEN_READ | RN_OPEN_GUARDED, 0);
  bool is_sound = file >= 0 && read_entry(file, key, product);
  bool hit = is_sound && rn_dependencies_hold(&product->notes[RN_NOTE_DEPENDENCIES], nvcc_criteria);
  if (hit)
    rn_file_touch(file); /* eviction goes by this */
  else
    rn_product_free(product);
  if (file >= 0) close(file);
  if (file >= 0 && !is_sound) rn_log(REIN_LOG_WARNING, "ignoring the cache entry \"%s\"", path);
  rn_cache_count_lookup(&folder, hit);
  return hit;
}

static rein_status write_entry(const rn_cache_folder *folder, rn_key key,
                               const rn_product *product) {
  REIN_TRY(rn_product_check(product));
  entry_header header = header_for(key, FORMAT_VERSION, product);
  RN_AT_EXIT(rn_text_free) rn_text entry = {0};
  rn_text_append(&entry, (const char *)&header, sizeof header);
  for (size_t i = 0; i < RN_PART_COUNT; i++)
    rn_text_append(&entry, rn_product_part(product, i).data, rn_product_part(product, i).size);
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
  if (rn_dependencies_are_uncacheable(&product->notes[RN_NOTE_DEPENDENCIES]) ||
      !rn_cache_folder_find(&folder))
    return;
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = write_entry(&folder, key, product);
  rn_error_undivert(&attempt);
  if (status != REIN_OK) rn_log(REIN_LOG_INFO, "not cached: %s", attempt.record.message);
  rn_error_discard(&attempt);
}
