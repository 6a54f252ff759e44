#include "image/fatbin.h"

#include "image/decompress.h"
#include "image/elf.h"
#include "image/fatbin_format.h"
#include "image/text.h"

/* The most that either format can expand, so that a damaged size reserves no memory. */
enum { LZ4_RATIO = 256, ZSTD_RATIO = 1 << 16 };

static rein_image_kind kind_of(const entry_header *entry) {
  switch (entry->kind) {
  case ENTRY_PTX: return REIN_IMAGE_PTX;
  case ENTRY_CUBIN: return REIN_IMAGE_CUBIN;
  case ENTRY_LTO_IR: return REIN_IMAGE_LTO_IR;
  default: return REIN_IMAGE_NONE;
  }
}

static rein_status read_packing(const entry_header *entry, const char *name, rn_code *code) {
  code->unpacked_size = code->stored.size;
  if (!(entry->flags & (FLAG_LZ4 | FLAG_ZSTD))) return REIN_OK;
  code->packing = entry->flags & FLAG_ZSTD ? RN_PACKING_ZSTD : RN_PACKING_LZ4;
  code->unpacked_size = entry->unpacked_size;
  if (code->unpacked_size > REIN_IMAGE_SIZE_LIMIT)
    return rn_fail_unpacked_size(name, code->unpacked_size);
  uint64_t ratio = code->packing == RN_PACKING_ZSTD ? ZSTD_RATIO : LZ4_RATIO;
  if (entry->packed_size > code->stored.size || code->unpacked_size > entry->packed_size * ratio)
    return rn_fail_damaged(name, "the sizes of a compressed entry disagree");
  code->stored.size = entry->packed_size;
  return REIN_OK;
}

/* `code` says where it is stored. */
static rein_status add_code(const entry_header *entry, rn_code code, const char *name,
                            rn_contents *contents) {
  if ((code.kind = kind_of(entry)) == REIN_IMAGE_NONE) return REIN_OK;
  code.target = (rein_target)(entry->architecture & 0xffff) |
                (entry->flags & FLAG_SPECIFIC ? REIN_TARGET_SPECIFIC
                 : entry->flags & FLAG_FAMILY ? REIN_TARGET_FAMILY
                                              : 0);
  if (!rn_target_valid(code.target)) return rn_fail_damaged(name, "an entry has no architecture");
  if (code.kind == REIN_IMAGE_PTX) code.ptx_version = 10 * entry->major + entry->minor;
  return rn_contents_add_code(contents, &code);
}

/* A member's header does not give its own size. It ends after its name and its options, each of
 * which has a NUL and is padded to 8 bytes. */
static rein_status measure_member(rn_span headers, size_t at, const entry_header *member,
                                  const char *name, uint64_t *size) {
  entry_options options = {0};
  if (member->options_offset)
    REIN_TRY(RN_SPAN_READ(headers, at + member->options_offset, name, &options));
  uint64_t name_end =
      member->name_offset ? (uint64_t)member->name_offset + member->name_size + 1 : 0;
  uint64_t options_end = options.offset ? (uint64_t)options.offset + options.size + 1 : 0;
  *size = rn_align_up(RN_MAX(sizeof *member, RN_MAX(name_end, options_end)), 8);
  return REIN_OK;
}

/* nvcc --concat compresses the codes of one kind together. In a member's header, `header_size` is
 * where its code starts among them. */
static rein_status add_group(const entry_header *group, rn_span headers, rn_code code,
                             const char *name, rn_contents *contents) {
  entry_options list;
  REIN_TRY(RN_SPAN_READ(headers, group->options_offset, name, &list));
  uint64_t at = (uint64_t)group->options_offset + sizeof list, size;
  for (uint32_t left = list.offset; left > 0; left--, at += size) {
    entry_header member;
    REIN_TRY(RN_SPAN_READ(headers, at, name, &member));
    code.part_offset = member.header_size;
    code.part_size = member.padded_size;
    if (member.version != group->version || !code.part_size ||
        code.part_size > code.unpacked_size ||
        code.part_offset > code.unpacked_size - code.part_size)
      return rn_fail_damaged(name, "a concatenated entry lies outside its group");
    REIN_TRY(measure_member(headers, at, &member, name, &size));
    REIN_TRY(add_code(&member, code, name, contents));
  }
  return REIN_OK;
}

static rein_status add_entry(const entry_header *entry, rn_span header, rn_span payload,
                             const char *name, rn_contents *contents) {
  if (entry->kind != ENTRY_GROUP && kind_of(entry) == REIN_IMAGE_NONE) return REIN_OK;
  rn_code code = {.stored = payload};
  REIN_TRY(read_packing(entry, name, &code));
  return entry->kind == ENTRY_GROUP ? add_group(entry, header, code, name, contents)
                                    : add_code(entry, code, name, contents);
}

static rein_status read_entries(rn_span fatbin, size_t at, const char *name,
                                rn_contents *contents) {
  REIN_TRY(rn_contents_add_bundle(contents, name, fatbin));
  while (at < fatbin.size) {
    entry_header entry;
    rn_span payload;
    REIN_TRY(RN_SPAN_READ(fatbin, at, name, &entry));
    if (entry.header_size < sizeof entry) return rn_fail_damaged(name, "an entry has no header");
    REIN_TRY(rn_span_part(fatbin, at + entry.header_size, entry.padded_size, name, &payload));
    REIN_TRY(
        add_entry(&entry, (rn_span){fatbin.data + at, entry.header_size}, payload, name, contents));
    at += entry.header_size + payload.size;
  }
  return REIN_OK;
}

size_t rn_fatbin_stated_size(const char *fatbin) {
  fatbin_header header;
  memcpy(&header, fatbin, sizeof header);
  return header.header_size + RN_MIN(header.body_size, REIN_IMAGE_SIZE_LIMIT);
}

/* A host linker lays fatbins end to end, with zeros between them. */
rein_status rn_fatbins_read(rn_span bytes, const char *name, rn_contents *contents) {
  for (size_t at = 0; at < bytes.size;) {
    if (bytes.data[at] == '\0') {
      at++;
      continue;
    }
    fatbin_header header;
    rn_span body;
    REIN_TRY(RN_SPAN_READ(bytes, at, name, &header));
    if (!rn_span_starts(rn_span_from(bytes, at), RN_FATBIN_MAGIC) ||
        header.header_size < sizeof header)
      return rn_fail_damaged(name, "a fatbin's header is not where it should be");
    REIN_TRY(rn_span_part(bytes, at + header.header_size, header.body_size, name, &body));
    rn_span fatbin = {bytes.data + at, header.header_size + body.size};
    REIN_TRY(read_entries(fatbin, header.header_size, name, contents));
    at += fatbin.size;
  }
  return REIN_OK;
}

rein_status rn_host_object_read(rn_span bytes, const char *name, rn_contents *contents) {
  rn_elf elf;
  REIN_TRY(rn_elf_open(bytes, name, &elf));
  rn_span relocatable = rn_elf_find(&elf, "__nv_relfatbin");
  return rn_fatbins_read(relocatable.size ? relocatable : rn_elf_find(&elf, ".nv_fatbin"), name,
                         contents);
}

static rein_status unpack(const rn_code *code, const char *name, rn_bytes *bytes) {
  if (code->packing == RN_PACKING_NONE) return rn_span_copy(code->stored, bytes);
  *bytes = (rn_bytes){rn_alloc(code->unpacked_size + 1), code->unpacked_size};
  rein_status status = bytes->data ? rn_decompress(code, name, bytes) : rn_fail_memory();
  if (status != REIN_OK) rn_bytes_free(bytes);
  return status;
}

rein_status rn_code_unpack(const rn_code *code, const char *name, rn_bytes *bytes) {
  REIN_TRY(unpack(code, name, bytes));
  if (code->part_size) {
    memmove(bytes->data, bytes->data + code->part_offset, bytes->size = code->part_size);
    bytes->data[bytes->size] = '\0';
  }
  if (code->kind != REIN_IMAGE_PTX) return REIN_OK;
  bytes->size = strlen(bytes->data);
  rn_ptx_make_ascii(bytes);
  return REIN_OK;
}
