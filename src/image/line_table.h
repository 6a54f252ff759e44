/* DWARF's tables of lines, versions 2 to 4, as cubins have them. */
#ifndef RN_IMAGE_LINE_TABLE_H
#define RN_IMAGE_LINE_TABLE_H

#include "base/string_list.h"
#include "image/span.h"

typedef struct rn_line_row {
  uint64_t address;  /* in its function */
  uint32_t sequence; /* which function that is, counted from 0 */
  uint32_t file;     /* 1 + its index in `files`, or 0 */
  uint32_t line;
  uint32_t caller; /* 1 + the index of the earlier row at which it is inlined, or 0 */
} rn_line_row;

/* Zero is empty. */
typedef struct rn_line_table {
  rn_line_row *rows;
  size_t count, capacity;
  uint32_t sequence_count;
  rn_strings files;
} rn_line_table;

/* Returns false if the section is damaged or of another version, or memory runs out. */
bool rn_line_table_read(rn_span section, rn_line_table *table);
void rn_line_table_free(rn_line_table *table);

#endif
