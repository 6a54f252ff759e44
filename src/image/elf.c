#include "image/elf.h"

#include <rein/image.h>

/* In a relocatable cubin, variables with no initial value have types of NVIDIA's in place of
 * SHT_NOBITS. */
enum {
  SHT_CUDA_GLOBAL = SHT_LOPROC + 7,
  SHT_CUDA_LOCAL = SHT_LOPROC + 9,
  SHT_CUDA_SHARED = SHT_LOPROC + 10,
  SHT_CUDA_RESERVED_SHARED = SHT_LOPROC + 21,
};

bool rn_elf_is_cubin(rn_span bytes) {
  size_t at = offsetof(Elf64_Ehdr, e_machine);
  return bytes.size <= at + 1 || ((unsigned char)bytes.data[at] == EM_CUDA && !bytes.data[at + 1]);
}

static bool takes_room(const rn_elf *elf, const Elf64_Shdr *section) {
  uint32_t type = section->sh_type;
  if (type == SHT_NULL || type == SHT_NOBITS) return false;
  return elf->header.e_machine != EM_CUDA ||
         (type != SHT_CUDA_GLOBAL && type != SHT_CUDA_LOCAL && type != SHT_CUDA_SHARED &&
          type != SHT_CUDA_RESERVED_SHARED);
}

const char *rn_elf_string(rn_span table, size_t offset) {
  return offset < table.size && table.data[table.size - 1] == '\0' ? table.data + offset : NULL;
}

static Elf64_Shdr section_header(const rn_elf *elf, size_t index) {
  Elf64_Shdr header = {0};
  if (index < elf->section_count)
    memcpy(&header, elf->bytes.data + elf->header.e_shoff + index * sizeof header, sizeof header);
  return header;
}

rn_elf_section rn_elf_section_at(const rn_elf *elf, size_t index) {
  rn_elf_section section = {.header = section_header(elf, index), .bytes = {"", 0}};
  section.name = rn_elf_string(elf->section_names, section.header.sh_name);
  if (takes_room(elf, &section.header))
    section.bytes = (rn_span){elf->bytes.data + section.header.sh_offset, section.header.sh_size};
  return section;
}

rn_span rn_elf_find(const rn_elf *elf, const char *section_name) {
  for (size_t i = 0; i < elf->section_count; i++) {
    rn_elf_section section = rn_elf_section_at(elf, i);
    if (section.name && strcmp(section.name, section_name) == 0) return section.bytes;
  }
  return (rn_span){"", 0};
}

/* The tables come last in a cubin, so the later one tells how long a cut file should be. */
static rein_status check_tables(rn_elf *elf, const char *name) {
  const Elf64_Ehdr *header = &elf->header;
  if (header->e_shentsize != sizeof(Elf64_Shdr) ||
      (header->e_phnum && header->e_phentsize != sizeof(Elf64_Phdr)))
    return rn_fail_damaged(name, "its ELF header gives the wrong size for a table's entries");
  rn_span table;
  if (header->e_phnum && header->e_phoff > header->e_shoff)
    REIN_TRY(rn_span_part(elf->bytes, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), name,
                          &table));
  elf->section_count = header->e_shnum;
  if (header->e_shnum == 0) {
    Elf64_Shdr first;
    REIN_TRY(RN_SPAN_READ(elf->bytes, header->e_shoff, name, &first));
    elf->section_count = RN_MIN(first.sh_size, UINT32_MAX);
  }
  return rn_span_part(elf->bytes, header->e_shoff, elf->section_count * sizeof(Elf64_Shdr), name,
                      &table);
}

static rein_status check_extents(const rn_elf *elf, const char *name) {
  rn_span part;
  for (size_t i = 0; i < elf->header.e_phnum; i++) {
    Elf64_Phdr segment;
    REIN_TRY(RN_SPAN_READ(elf->bytes, elf->header.e_phoff + i * sizeof segment, name, &segment));
    REIN_TRY(rn_span_part(elf->bytes, segment.p_offset, segment.p_filesz, name, &part));
  }
  for (size_t i = 0; i < elf->section_count; i++) {
    Elf64_Shdr section = section_header(elf, i);
    if (takes_room(elf, &section))
      REIN_TRY(rn_span_part(elf->bytes, section.sh_offset, section.sh_size, name, &part));
    if (section.sh_link >= elf->section_count)
      return rn_fail_damaged(name, "a section refers to one that does not exist");
  }
  return REIN_OK;
}

static rein_status read_section_names(rn_elf *elf, const char *name) {
  size_t index = elf->header.e_shstrndx;
  if (index == SHN_XINDEX) index = section_header(elf, 0).sh_link;
  elf->section_names = rn_elf_section_at(elf, index).bytes;
  bool named = elf->section_count > 0;
  for (size_t i = 0; named && i < elf->section_count; i++)
    named = rn_elf_section_at(elf, i).name;
  return named ? REIN_OK : rn_fail_damaged(name, "the names of its sections are missing");
}

rein_status rn_elf_open(rn_span bytes, const char *name, rn_elf *elf) {
  *elf = (rn_elf){.bytes = bytes};
  REIN_TRY(RN_SPAN_READ(bytes, 0, name, &elf->header));
  if (!rn_span_starts(bytes, ELFMAG) || bytes.data[EI_CLASS] != ELFCLASS64 ||
      bytes.data[EI_DATA] != ELFDATA2LSB)
    return RN_FAIL(REIN_ERROR_INVALID_IMAGE,
                   "\"%s\" is not 64-bit little-endian ELF; build it with nvcc -m64", name);
  REIN_TRY(check_tables(elf, name));
  REIN_TRY(check_extents(elf, name));
  return read_section_names(elf, name);
}

static uint64_t end_of(uint64_t offset, uint64_t size) {
  return RN_MIN(offset, REIN_IMAGE_SIZE_LIMIT) + RN_MIN(size, REIN_IMAGE_SIZE_LIMIT);
}

size_t rn_elf_stated_size(const char *file) {
  if (file[EI_CLASS] != ELFCLASS64) return EI_CLASS + 1;
  rn_elf elf = {.bytes.data = file, .section_count = 1};
  const Elf64_Ehdr *header = memcpy(&elf.header, file, sizeof elf.header);
  if (header->e_shoff > REIN_IMAGE_SIZE_LIMIT || header->e_shentsize != sizeof(Elf64_Shdr))
    return sizeof *header;
  elf.section_count =
      header->e_shnum ? header->e_shnum : RN_MIN(section_header(&elf, 0).sh_size, UINT32_MAX);
  uint64_t size = RN_MAX(end_of(header->e_shoff, elf.section_count * sizeof(Elf64_Shdr)),
                         end_of(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)));
  for (size_t i = 0; i < elf.section_count && size <= REIN_IMAGE_SIZE_LIMIT; i++) {
    Elf64_Shdr section = section_header(&elf, i);
    if (takes_room(&elf, &section)) size = RN_MAX(size, end_of(section.sh_offset, section.sh_size));
  }
  return (size_t)size;
}
