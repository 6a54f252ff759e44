#include "image/fatbin_writer.h"

#include "image/decompress.h"
#include "image/fatbin.h"
#include "image/fatbin_format.h"

enum { ENTRY_VERSION = 0x101, FLAG_64_BIT = 0x1, FLAG_LINUX = 0x10 };
enum { ELF_ABI_VERSION_AT = 8, ALIGNMENT = 8 };

/* The first drivers of CUDA 12 read only LZ4, so zstd is for code that they could not load anyway.
 */
static rn_packing packing_for(const rn_code *code) {
  bool is_recent = code->kind == REIN_IMAGE_PTX ? code->ptx_version >= 90
                                                : code->stored.data[ELF_ABI_VERSION_AT] >= 8;
  return is_recent ? RN_PACKING_ZSTD : RN_PACKING_LZ4;
}

/* NVIDIA's readers expect PTX to come with options for ptxas, even if those are empty. */
typedef struct no_options {
  entry_options where;
  char text[ALIGNMENT];
} no_options;
static const no_options ptx_options = {{sizeof(entry_header) + sizeof(entry_options), 0}, ""};

static entry_header header_for(const rn_code *code) {
  bool is_ptx = code->kind == REIN_IMAGE_PTX;
  return (entry_header){
      .kind = is_ptx ? ENTRY_PTX : ENTRY_CUBIN,
      .version = ENTRY_VERSION,
      .header_size = (uint32_t)(sizeof(entry_header) + (is_ptx ? sizeof ptx_options : 0)),
      .options_offset = is_ptx ? sizeof(entry_header) : 0,
      .major = (uint16_t)(is_ptx ? code->ptx_version / 10 : 1),
      .minor = (uint16_t)(is_ptx ? code->ptx_version % 10 : code->stored.data[ELF_ABI_VERSION_AT]),
      .architecture = (uint32_t)rn_target_number(code->target),
      .flags = FLAG_64_BIT | FLAG_LINUX |
               (code->target & REIN_TARGET_SPECIFIC ? FLAG_SPECIFIC : 0) |
               (code->target & REIN_TARGET_FAMILY ? FLAG_FAMILY : 0)};
}

rein_status rn_fatbin_write_entry(const rn_code *code, rn_text *entries) {
  static const char zeros[ALIGNMENT];
  RN_AT_EXIT(rn_bytes_free) rn_bytes packed = {0};
  rn_span payload = {code->stored.data, code->stored.size + (code->kind == REIN_IMAGE_PTX)};
  rn_packing packing = packing_for(code);
  entry_header header = header_for(code);
  REIN_TRY(rn_compress(packing, payload, &packed));
  if (packed.size && packed.size < payload.size) {
    header.flags |= packing == RN_PACKING_ZSTD ? FLAG_ZSTD : FLAG_LZ4;
    header.packed_size = (uint32_t)packed.size;
    header.unpacked_size = payload.size;
    payload = rn_span_of(packed);
  }
  header.padded_size = rn_align_up(payload.size, ALIGNMENT);
  rn_text_append(entries, (const char *)&header, sizeof header);
  rn_text_append(entries, (const char *)&ptx_options, header.header_size - sizeof header);
  rn_text_append(entries, payload.data, payload.size);
  rn_text_append(entries, zeros, header.padded_size - payload.size);
  return entries->failed ? rn_fail_memory() : REIN_OK;
}

rein_status rn_fatbin_write(const rn_text *entries, rn_bytes *fatbin) {
  fatbin_header header = {.version = 1, .header_size = sizeof header, .body_size = entries->size};
  memcpy(&header.magic, RN_FATBIN_MAGIC, sizeof header.magic);
  size_t size = sizeof header + entries->size;
  if (entries->failed || !(fatbin->data = rn_alloc(size + 1))) return rn_fail_memory();
  fatbin->size = size;
  memcpy(fatbin->data, &header, sizeof header);
  memcpy(fatbin->data + sizeof header, entries->data, entries->size);
  return REIN_OK;
}
