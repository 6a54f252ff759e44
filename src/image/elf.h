/* 64-bit ELF files, which cubins and host objects both are. */
#ifndef RN_IMAGE_ELF_H
#define RN_IMAGE_ELF_H

#include "image/elf_format.h"
#include "image/span.h"

typedef struct rn_elf {
  rn_span bytes;
  Elf64_Ehdr header;
  size_t section_count;
  rn_span section_names;
} rn_elf;

typedef struct rn_elf_section {
  Elf64_Shdr header;
  const char *name;
  rn_span bytes; /* empty if it takes no room in the file */
} rn_elf_section;

/* Whether `bytes`, which start as ELF does, hold GPU code. */
bool rn_elf_is_cubin(rn_span bytes);

/* Checks that every table, section and segment lies inside `bytes`. */
rein_status rn_elf_open(rn_span bytes, const char *name, rn_elf *elf);

/* The size that the headers give, for a file that is passed without one. Like NVIDIA's driver, it
 * must trust them. */
size_t rn_elf_stated_size(const char *file);

/* An index past the count gives an empty section. */
rn_elf_section rn_elf_section_at(const rn_elf *elf, size_t index);

/* Empty if there is none. */
rn_span rn_elf_find(const rn_elf *elf, const char *section_name);

/* NULL if it lies outside `table`, a string table of an open file. */
const char *rn_elf_string(rn_span table, size_t offset);

#endif
