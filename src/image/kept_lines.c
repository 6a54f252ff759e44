#include "image/kept_lines.h"

#define FIRST_FILE 100000U /* beyond the numbers of any files that the text declares */
#define MOST_CALLERS 24

void rn_kept_lines_free(rn_kept_lines *lines) {
  rn_line_table_free(&lines->ptx);
  rn_line_table_free(&lines->source);
  *lines = (rn_kept_lines){0};
}

void rn_kept_lines_read(const rn_elf *elf, rn_kept_lines *lines) {
  if (!rn_line_table_read(rn_elf_find(elf, ".debug_line"), &lines->source) ||
      !rn_line_table_read(rn_elf_find(elf, ".nv_debug_line_sass"), &lines->ptx) ||
      lines->ptx.sequence_count != lines->source.sequence_count)
    rn_kept_lines_free(lines);
}

static bool is_after(const rn_line_row *a, const rn_line_row *b) {
  return a->sequence != b->sequence ? a->sequence > b->sequence : a->address > b->address;
}

/* Gives each line of the section the row of source that its first machine code has, plus one. Only
 * a linked cubin names the section in its rows. */
static void match_rows(const rn_kept_lines *lines, const char *section, uint32_t *rows,
                       size_t count) {
  const rn_line_table *ptx = &lines->ptx, *source = &lines->source;
  for (size_t i = 0, next = 0; i < ptx->count; i++) {
    const rn_line_row *row = &ptx->rows[i];
    while (next < source->count && !is_after(&source->rows[next], row))
      next++;
    if (next && source->rows[next - 1].sequence == row->sequence && row->line < count &&
        !rows[row->line] && (!row->file || strcmp(ptx->files.items[row->file - 1], section) == 0))
      rows[row->line] = (uint32_t)next;
  }
}

/* The callers come first. A row's number stands for its column, so that no two are confused. */
static void write_location(const rn_line_table *source, uint32_t number, unsigned depth,
                           rn_text *ptx) {
  const rn_line_row *row = &source->rows[number - 1];
  const uint32_t caller = depth < MOST_CALLERS ? row->caller : 0;
  if (caller) write_location(source, caller, depth + 1, ptx);
  rn_text_printf(ptx, ".loc %u %u %u", FIRST_FILE + row->file, row->line, number);
  if (caller)
    rn_text_printf(ptx, ", inlined_at %u %u %u", FIRST_FILE + source->rows[caller - 1].file,
                   source->rows[caller - 1].line, caller);
  rn_text_printf(ptx, " ");
}

static void write_files(const rn_strings *files, rn_text *ptx) {
  for (size_t i = 0; i < files->count; i++) {
    rn_text_printf(ptx, ".file %zu \"", FIRST_FILE + i + 1);
    for (const unsigned char *at = (const unsigned char *)files->items[i]; *at; at++)
      if (*at >= 0x80)
        rn_text_printf(ptx, "\\%03o", *at);
      else
        rn_text_printf(ptx, "%c", *at < ' ' || *at == '"' ? '?' : *at == '\\' ? '/' : *at);
    rn_text_printf(ptx, "\"\n");
  }
}

void rn_kept_lines_restore(const rn_kept_lines *lines, rn_elf_section section, rn_text *ptx) {
  size_t count = 2, modules = 0;
  for (size_t i = 0; i < section.bytes.size; i++) {
    count += !section.bytes.data[i];
    modules += rn_span_starts(rn_span_from(section.bytes, i), ".version");
  }
  uint32_t *rows = rn_alloc_array(count, sizeof *rows), number = 1;
  /* Where a linker has joined several modules, the rows do not say which they mean. */
  if (rows && modules == 1) match_rows(lines, section.name, rows, count);
  bool is_between_statements = false;
  for (rn_span rest = section.bytes; rest.size; number++) {
    const size_t size = strnlen(rest.data, rest.size);
    const bool is_instruction = *rest.data == '@' || (*rest.data >= 'a' && *rest.data <= 'z');
    if (rows && rows[number] && is_between_statements && is_instruction)
      write_location(&lines->source, rows[number], 0, ptx);
    size_t end = size;
    while (end && (rest.data[end - 1] == ' ' || rest.data[end - 1] == '\t'))
      end--;
    if (end) is_between_statements = strchr(";:{}", rest.data[end - 1]);
    rn_text_append(ptx, rest.data, size);
    rn_text_append(ptx, "\n", 1);
    rest = rn_span_from(rest, RN_MIN(size + 1, rest.size));
  }
  write_files(&lines->source.files, ptx);
  rn_free(rows);
}
