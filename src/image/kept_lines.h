/* The PTX that a cubin keeps has lost its .loc directives. The cubin has two tables that lead from
 * machine code to lines, one for the PTX and one for the source, and together they give them back.
 */
#ifndef RN_IMAGE_KEPT_LINES_H
#define RN_IMAGE_KEPT_LINES_H

#include "image/elf.h"
#include "image/line_table.h"

/* Zero is empty. */
typedef struct rn_kept_lines {
  rn_line_table ptx, source;
} rn_kept_lines;

/* It stays empty unless both tables can be read, and cover the same functions. */
void rn_kept_lines_read(const rn_elf *elf, rn_kept_lines *lines);
void rn_kept_lines_free(rn_kept_lines *lines);

/* Copies the text of a section of PTX, whose lines end with NUL, and keeps their numbers. */
void rn_kept_lines_restore(const rn_kept_lines *lines, rn_elf_section section, rn_text *ptx);

#endif
