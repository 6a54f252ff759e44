/* The layout of a fatbin: a header, then entries that each have a header and their code. */
#ifndef RN_IMAGE_FATBIN_FORMAT_H
#define RN_IMAGE_FATBIN_FORMAT_H

#include <stdint.h>

typedef struct fatbin_header {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t body_size;
} fatbin_header;

typedef struct entry_header {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t padded_size;
  uint32_t packed_size, options_offset;
  uint16_t minor, major;
  uint32_t architecture, name_offset, name_size;
  uint64_t flags, key, unpacked_size;
} entry_header;

/* What an entry's `options_offset` leads to. A group has the number of its members in the place of
 * the offset, and their headers follow. */
typedef struct entry_options {
  uint32_t offset, size;
} entry_options;

enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2, ENTRY_LTO_IR = 8, ENTRY_GROUP = 0x100 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_SPECIFIC = 0x100000, FLAG_FAMILY = 0x200000 };

#endif
