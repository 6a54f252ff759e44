#include "image/archive.h"

#include "base/text.h"
#include "image/cubin.h"
#include "image/fatbin.h"

typedef struct member_header {
  char name[16], unused[32], size[10], end[2];
} member_header;

#define LONGEST_MEMBER_NAME 255

/* A decimal padded with spaces. */
static bool read_number(const char *field, size_t width, uint64_t *number) {
  size_t at = 0;
  for (*number = 0; at < width && field[at] >= '0' && field[at] <= '9'; at++)
    *number = *number * 10 + (uint64_t)(field[at] - '0');
  return at > 0 && (at == width || field[at] == ' ');
}

/* "/12" stands for the name at offset 12 of the member called "//". */
static rn_span member_name(const member_header *header, rn_span long_names) {
  rn_span name = {header->name, sizeof header->name};
  uint64_t offset;
  if (name.data[0] == '/' && read_number(name.data + 1, name.size - 1, &offset) &&
      offset < long_names.size)
    name = rn_span_from(long_names, offset);
  size_t size = 0;
  while (size < RN_MIN(name.size, LONGEST_MEMBER_NAME) && !strchr("/\n", name.data[size]))
    size++;
  while (size && name.data[size - 1] == ' ')
    size--;
  return (rn_span){name.data, size};
}

/* The member called "/" lists big-endian offsets of members, which shows a cut between two. */
static rein_status check_index(rn_span archive, rn_span index, const char *name) {
  uint32_t word;
  REIN_TRY(RN_SPAN_READ(index, 0, name, &word));
  for (size_t i = 1, count = __builtin_bswap32(word); i <= count; i++) {
    member_header header;
    REIN_TRY(RN_SPAN_READ(index, i * sizeof word, name, &word));
    REIN_TRY(RN_SPAN_READ(archive, __builtin_bswap32(word), name, &header));
  }
  return REIN_OK;
}

static rein_status read_member(rn_span bytes, const char *library, rn_span member,
                               rn_contents *contents) {
  bool is_elf = rn_span_starts(bytes, ELFMAG);
  if (!member.size || (!is_elf && !rn_span_starts(bytes, RN_FATBIN_MAGIC))) return REIN_OK;
  size_t capacity = strlen(library) + member.size + sizeof "()";
  char *name = rn_arena_alloc(&contents->arena, capacity);
  if (!name) return rn_fail_memory();
  rn_format(name, capacity, "%s(%.*s)", library, (int)member.size, member.data);
  if (!is_elf) return rn_fatbins_read(bytes, name, contents);
  return rn_elf_is_cubin(bytes) ? rn_cubin_read(bytes, name, contents)
                                : rn_host_object_read(bytes, name, contents);
}

rein_status rn_archive_read(rn_span bytes, const char *name, rn_contents *contents) {
  if (rn_span_starts(bytes, RN_THIN_ARCHIVE_MAGIC))
    return RN_FAIL(REIN_ERROR_INVALID_IMAGE,
                   "\"%s\" is a thin archive, which only names its members; give those files "
                   "instead, or make it without ar's T flag",
                   name);
  rn_span long_names = {0};
  for (size_t at = strlen(RN_ARCHIVE_MAGIC); at < bytes.size;) {
    member_header header;
    uint64_t size;
    rn_span member;
    REIN_TRY(RN_SPAN_READ(bytes, at, name, &header));
    if (memcmp(header.end, "`\n", 2) != 0 || !read_number(header.size, sizeof header.size, &size))
      return rn_fail_damaged(name, "a member's header is not where it should be");
    REIN_TRY(rn_span_part(bytes, at + sizeof header, size, name, &member));
    if (memcmp(header.name, "/ ", 2) == 0) REIN_TRY(check_index(bytes, member, name));
    if (memcmp(header.name, "// ", 3) == 0) long_names = member;
    REIN_TRY(read_member(member, name, member_name(&header, long_names), contents));
    at += sizeof header + rn_align_up(size, 2);
  }
  return REIN_OK;
}
