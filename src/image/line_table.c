#include "image/line_table.h"

#define MOST_FOLDERS 256

enum { EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE, CONST_ADD_PC = 8, FIXED_ADVANCE_PC };

/* The last is DW_LNE_NVIDIA_inlined_call. */
enum { END_SEQUENCE = 1, SET_ADDRESS, INLINED_CALL = 144 };

/* Reading past its end gives zeros, and sets `failed`. */
typedef struct reader {
  rn_span rest;
  bool failed;
} reader;

static rn_span take(reader *r, uint64_t size) {
  r->failed |= size > r->rest.size;
  rn_span part = {r->rest.data, (size_t)RN_MIN(size, r->rest.size)};
  r->rest = rn_span_from(r->rest, part.size);
  return part;
}

static uint64_t take_fixed(reader *r, size_t size) {
  uint64_t value = 0;
  rn_span part = take(r, RN_MIN(size, sizeof value));
  memcpy(&value, part.data, part.size);
  return value;
}

static uint64_t take_leb128(reader *r, bool is_signed) {
  uint64_t value = 0, byte = 0x80;
  unsigned shift = 0;
  for (; byte & 0x80 && shift < 64; shift += 7)
    value |= ((byte = take_fixed(r, 1)) & 0x7f) << shift;
  return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static const char *take_string(reader *r) {
  const char *end = memchr(r->rest.data, 0, r->rest.size);
  r->failed |= !end;
  return end ? take(r, (size_t)(end + 1 - r->rest.data)).data : "";
}

typedef struct unit {
  rn_line_table *table;
  uint64_t step, line_range, first_special;
  int line_base;
  rn_span operand_counts;
  size_t first_file, first_row; /* of the table's */
  rn_line_row row;
} unit;

static void read_files(reader *header, rn_strings *files) {
  const char *folders[MOST_FOLDERS] = {""}, *name;
  size_t count = 1;
  while (*(name = take_string(header)))
    if (count < MOST_FOLDERS) folders[count++] = name;
  while (*(name = take_string(header))) {
    uint64_t folder = take_leb128(header, false);
    take_leb128(header, false); /* its time and its size */
    take_leb128(header, false);
    bool is_inside = folder && folder < count && *name != '/';
    rn_strings_add(files, "%.400s%s%.400s", is_inside ? folders[folder] : "", is_inside ? "/" : "",
                   name);
  }
}

static bool read_header(reader *r, unit *u) {
  const uint64_t version = take_fixed(r, 2);
  reader header = {take(r, take_fixed(r, 4)), false};
  u->step = take_fixed(&header, 1);
  take(&header, version == 4 ? 2 : 1);
  u->line_base = (int)(take_fixed(&header, 1) ^ 0x80) - 0x80;
  u->line_range = take_fixed(&header, 1);
  u->first_special = take_fixed(&header, 1);
  u->operand_counts = take(&header, u->first_special - 1);
  read_files(&header, &u->table->files);
  return version >= 2 && version <= 4 && u->line_range && !header.failed;
}

static void start_sequence(unit *u) {
  u->row = (rn_line_row){.sequence = u->table->sequence_count, .file = 1, .line = 1};
  u->first_row = u->table->count;
}

static void add_row(reader *r, unit *u) {
  rn_line_table *table = u->table;
  rn_line_row row = u->row;
  row.file = row.file && row.file <= table->files.count - u->first_file
                 ? row.file + (uint32_t)u->first_file
                 : 0;
  row.caller = row.caller && row.caller <= table->count - u->first_row
                   ? row.caller + (uint32_t)u->first_row
                   : 0;
  r->failed |= !RN_RESERVE(table->rows, table->capacity, table->count + 1);
  if (!r->failed) table->rows[table->count++] = row;
}

static void run_extended(reader *r, unit *u) {
  reader operation = {take(r, take_leb128(r, false)), false};
  const uint64_t opcode = take_fixed(&operation, 1);
  if (opcode == SET_ADDRESS) u->row.address = take_fixed(&operation, operation.rest.size);
  if (opcode == INLINED_CALL) u->row.caller = (uint32_t)take_leb128(&operation, false);
  if (opcode != END_SEQUENCE) return;
  u->table->sequence_count++;
  start_sequence(u);
}

static void run_opcode(reader *r, unit *u) {
  const uint64_t opcode = take_fixed(r, 1), special = opcode - u->first_special;
  if (opcode >= u->first_special) {
    u->row.address += special / u->line_range * u->step;
    u->row.line += (uint32_t)(u->line_base + (int)(special % u->line_range));
    add_row(r, u);
    return;
  }
  switch (opcode) {
  case EXTENDED: run_extended(r, u); break;
  case COPY: add_row(r, u); break;
  case ADVANCE_PC: u->row.address += take_leb128(r, false) * u->step; break;
  case ADVANCE_LINE: u->row.line += (uint32_t)take_leb128(r, true); break;
  case SET_FILE: u->row.file = (uint32_t)take_leb128(r, false); break;
  case CONST_ADD_PC: u->row.address += (255 - u->first_special) / u->line_range * u->step; break;
  case FIXED_ADVANCE_PC: u->row.address += take_fixed(r, 2); break;
  default:
    for (unsigned char left = (unsigned char)u->operand_counts.data[opcode - 1]; left; left--)
      take_leb128(r, false);
  }
}

bool rn_line_table_read(rn_span section, rn_line_table *table) {
  for (reader all = {section, false}; all.rest.size;) {
    reader r = {take(&all, take_fixed(&all, 4)), false};
    unit u = {table, .first_file = table->files.count};
    if (!read_header(&r, &u)) return false;
    for (start_sequence(&u); r.rest.size && !r.failed;)
      run_opcode(&r, &u);
    if (all.failed || r.failed) return false;
  }
  return !table->files.failed;
}

void rn_line_table_free(rn_line_table *table) {
  rn_free(table->rows);
  rn_strings_free(&table->files);
}
