#include "image/cubin.h"

/* The second dialect, of CUDA 13 and of sm_100 and later, moves the architecture up by a byte. */
enum { SECOND_ABI = 8, FIRST_ABI_SPECIFIC = 0x800, SECOND_ABI_SPECIFIC = 0x8 };

/* A relocatable cubin's variables, and the bits of st_other. */
enum { STT_CUDA_VARIABLE = STT_LOPROC, OTHER_KERNEL = 0x10, OTHER_SPACE = 0xe0 };
enum { SPACE_UNSTATED = 0, SPACE_GLOBAL = 0x20, SPACE_CONSTANT = 0x80 };

/* .nv.info and .nv.compat are lists of these. */
typedef struct attribute {
  uint8_t format, id;
  uint16_t value; /* for FORMAT_SIZED, the count of bytes that follow */
} attribute;
enum { FORMAT_SIZED = 4 };
enum { INFO_PARAMETER = 0x17, INFO_LARGE_PARAMETER = 0x45, COMPAT_SPECIFIC = 0x09 };

typedef struct parameter_record {
  uint32_t unused;
  uint16_t ordinal, offset;
  uint32_t size_and_flags;
} parameter_record;

#define INFO_PREFIX ".nv.info."
#define PARAMETER_BANK ".nv.constant0"

static bool next_attribute(rn_span *list, attribute *found, rn_span *payload) {
  if (list->size < sizeof *found) return false;
  memcpy(found, list->data, sizeof *found);
  *payload =
      (rn_span){list->data + sizeof *found, found->format == FORMAT_SIZED ? found->value : 0};
  if (payload->size > list->size - sizeof *found) return false;
  *list = rn_span_from(*list, sizeof *found + payload->size);
  return true;
}

static rein_target target_of(const rn_elf *cubin) {
  uint32_t flags = cubin->header.e_flags;
  bool second = cubin->header.e_ident[EI_ABIVERSION] >= SECOND_ABI;
  bool specific = flags & (second ? SECOND_ABI_SPECIFIC : FIRST_ABI_SPECIFIC);
  attribute found;
  for (rn_span list = rn_elf_find(cubin, ".nv.compat"), payload;
       next_attribute(&list, &found, &payload);)
    if (found.id == COMPAT_SPECIFIC) specific = found.value & 1;
  return (rein_target)((second ? flags >> 8 : flags) & 0xff) |
         (specific ? REIN_TARGET_SPECIFIC : 0);
}

rein_status rn_cubin_read(rn_span bytes, const char *name, rn_contents *contents) {
  rn_elf elf;
  REIN_TRY(rn_elf_open(bytes, name, &elf));
  REIN_TRY(rn_contents_add_bundle(contents, name, (rn_span){0}));
  return rn_contents_add_code(
      contents, &(rn_code){.kind = REIN_IMAGE_CUBIN, .target = target_of(&elf), .stored = bytes});
}

bool rn_cubin_is_relocatable(rn_span bytes) {
  return bytes.size >= sizeof(Elf64_Ehdr) && bytes.data[offsetof(Elf64_Ehdr, e_type)] == ET_REL;
}

int rn_cubin_least_version(rn_span bytes, rein_target target) {
  if (bytes.size <= EI_ABIVERSION || bytes.data[EI_ABIVERSION] < SECOND_ABI) return 0;
  return rn_target_number(target) >= 100 ? 12080 : 13000;
}

typedef struct scan {
  rn_elf elf;
  const char *name;
  size_t *info_of; /* for each section of code, the section that describes it */
  rn_param *params;
  size_t param_capacity;
} scan;

static void scan_free(scan *self) {
  rn_free(self->info_of);
  rn_free(self->params);
}

static bool next_parameter(rn_span *list, uint16_t *ordinal, rn_param *param) {
  attribute found;
  parameter_record record;
  for (rn_span payload; next_attribute(list, &found, &payload);) {
    bool large = found.id == INFO_LARGE_PARAMETER;
    if ((found.id != INFO_PARAMETER && !large) || payload.size < sizeof record) continue;
    memcpy(&record, payload.data, sizeof record);
    *ordinal = record.ordinal;
    *param =
        (rn_param){.offset = record.offset,
                   .size = large ? record.size_and_flags & 0xffff : record.size_and_flags >> 18};
    return true;
  }
  return false;
}

static rein_status read_parameters(scan *self, size_t code_section, rn_symbol *kernel) {
  if (code_section >= self->elf.section_count) return REIN_OK;
  rn_span info = rn_elf_section_at(&self->elf, self->info_of[code_section]).bytes;
  uint16_t ordinal;
  rn_param param;
  for (rn_span list = info; next_parameter(&list, &ordinal, &param);)
    kernel->param_count++;
  if (kernel->param_count == 0) return REIN_OK;
  if (!RN_RESERVE(self->params, self->param_capacity, kernel->param_count)) return rn_fail_memory();
  memset(self->params, 0, kernel->param_count * sizeof param);
  for (rn_span list = info; next_parameter(&list, &ordinal, &param);) {
    if (ordinal >= kernel->param_count || self->params[ordinal].size)
      return rn_fail_damaged(self->name, "a kernel's parameters are misnumbered");
    self->params[ordinal] = param;
  }
  kernel->params = self->params;
  return REIN_OK;
}

static bool is_variable(const scan *self, const Elf64_Sym *entry) {
  int type = ELF64_ST_TYPE(entry->st_info), space = entry->st_other & OTHER_SPACE;
  if (type != STT_OBJECT && type != STT_CUDA_VARIABLE) return false;
  const char *section = rn_elf_section_at(&self->elf, entry->st_shndx).name;
  if (!section || strstr(section, PARAMETER_BANK)) return false;
  if (space != SPACE_UNSTATED) return space == SPACE_GLOBAL || space == SPACE_CONSTANT;
  return entry->st_shndx != SHN_UNDEF && !strstr(section, ".shared");
}

static rn_linkage linkage_of(const Elf64_Sym *entry) {
  if (entry->st_shndx == SHN_UNDEF) return RN_LINKAGE_UNDEFINED;
  int binding = ELF64_ST_BIND(entry->st_info);
  if (binding == STB_LOCAL) return RN_LINKAGE_PRIVATE;
  return binding == STB_WEAK || entry->st_shndx == SHN_COMMON ? RN_LINKAGE_WEAK
                                                              : RN_LINKAGE_VISIBLE;
}

static rein_status add_symbol(scan *self, const Elf64_Sym *entry, rn_span names,
                              rn_interface *interface) {
  rn_symbol symbol = {.name = rn_elf_string(names, entry->st_name), .linkage = linkage_of(entry)};
  if (!symbol.name) return rn_fail_damaged(self->name, "a symbol's name is missing");
  if (entry->st_shndx >= self->elf.section_count && entry->st_shndx < SHN_LORESERVE)
    return rn_fail_damaged(self->name, "a symbol lies in a section that does not exist");
  if (strchr("$.", symbol.name[0])) return REIN_OK; /* the assembler's own, or unnamed */

  if (ELF64_ST_TYPE(entry->st_info) == STT_FUNC) {
    symbol.kind = entry->st_other & OTHER_KERNEL ? RN_SYMBOL_KERNEL : RN_SYMBOL_FUNCTION;
    if (symbol.kind == RN_SYMBOL_KERNEL) REIN_TRY(read_parameters(self, entry->st_shndx, &symbol));
  } else if (is_variable(self, entry)) {
    symbol.kind = RN_SYMBOL_VARIABLE;
    symbol.size = entry->st_size;
  } else {
    return REIN_OK;
  }
  return rn_interface_add(interface, &symbol);
}

rein_status rn_cubin_scan(rn_span bytes, const char *name, rn_interface *interface) {
  RN_AT_EXIT(scan_free) scan self = {.name = name};
  REIN_TRY(rn_elf_open(bytes, name, &self.elf));
  if (!rn_elf_is_cubin(bytes)) return rn_fail_damaged(name, "its machine code is not a GPU's");
  interface->target = rn_target_number(target_of(&self.elf));
  self.info_of = rn_alloc_array(self.elf.section_count, sizeof *self.info_of);
  if (!self.info_of) return rn_fail_memory();

  rn_elf_section table = {0};
  for (size_t i = 0; i < self.elf.section_count; i++) {
    rn_elf_section section = rn_elf_section_at(&self.elf, i);
    size_t code = section.header.sh_info;
    if (section.header.sh_type == SHT_SYMTAB) table = section;
    if (rn_span_starts(rn_span_of_string(section.name), INFO_PREFIX) && code &&
        code < self.elf.section_count)
      self.info_of[code] = i;
  }
  if (!table.bytes.size) return rn_fail_damaged(name, "it has no symbol table");

  rn_span names = rn_elf_section_at(&self.elf, table.header.sh_link).bytes;
  Elf64_Sym entry;
  for (size_t at = 0; at + sizeof entry <= table.bytes.size; at += sizeof entry) {
    memcpy(&entry, table.bytes.data + at, sizeof entry);
    REIN_TRY(add_symbol(&self, &entry, names, interface));
  }
  return REIN_OK;
}
