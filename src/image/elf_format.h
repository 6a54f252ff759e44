/* The parts of the ELF-64 format that rein reads, for systems that have no <elf.h>. */
#ifndef RN_IMAGE_ELF_FORMAT_H
#define RN_IMAGE_ELF_FORMAT_H

#if __has_include(<elf.h>)
#include <elf.h>
#else

#include <stdint.h>

#define ELFMAG "\177ELF"
enum { EI_CLASS = 4, EI_DATA = 5, EI_ABIVERSION = 8, ELFCLASS64 = 2, ELFDATA2LSB = 1 };
enum { ET_REL = 1, EM_CUDA = 190 };
enum { SHN_UNDEF = 0, SHN_LORESERVE = 0xff00, SHN_COMMON = 0xfff2, SHN_XINDEX = 0xffff };
enum { SHT_NULL = 0, SHT_SYMTAB = 2, SHT_NOBITS = 8, SHT_LOPROC = 0x70000000 };
enum { STB_LOCAL = 0, STB_WEAK = 2, STT_OBJECT = 1, STT_FUNC = 2, STT_LOPROC = 13 };

#define ELF64_ST_BIND(info) ((info) >> 4)
#define ELF64_ST_TYPE(info) ((info)&0xf)

typedef struct Elf64_Ehdr {
  unsigned char e_ident[16];
  uint16_t e_type, e_machine;
  uint32_t e_version;
  uint64_t e_entry, e_phoff, e_shoff;
  uint32_t e_flags;
  uint16_t e_ehsize, e_phentsize, e_phnum, e_shentsize, e_shnum, e_shstrndx;
} Elf64_Ehdr;

typedef struct Elf64_Phdr {
  uint32_t p_type, p_flags;
  uint64_t p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align;
} Elf64_Phdr;

typedef struct Elf64_Shdr {
  uint32_t sh_name, sh_type;
  uint64_t sh_flags, sh_addr, sh_offset, sh_size;
  uint32_t sh_link, sh_info;
  uint64_t sh_addralign, sh_entsize;
} Elf64_Shdr;

typedef struct Elf64_Sym {
  uint32_t st_name;
  unsigned char st_info, st_other;
  uint16_t st_shndx;
  uint64_t st_value, st_size;
} Elf64_Sym;

#endif
#endif
