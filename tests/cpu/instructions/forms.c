#include "forms.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "support/check.h"

/* ---- Operands ---- */

typedef struct placeholder {
  const operand_kind *kind;
  bool is_result, in_braces;
  unsigned count;
  const char *end;
} placeholder;

static placeholder read_placeholder(const char *at) {
  size_t length = strspn(at + 1, "abcdefghijklmnopqrstuvwxyz0123456789_");
  placeholder p = {find_operand_kind(at + 1, length), *at == '=', false, 1, at + 1 + length};
  if (*p.end == '*') {
    p.in_braces = true;
    p.count = (unsigned)(p.end[1] - '0');
    p.end += 2;
  }
  return p;
}

static unsigned columns_of(const operand_kind *kind) {
  return kind->source == TILE ? TILE_COLUMNS : 1;
}

static void list_operands(form *f) {
  for (const char *at = f->text; (at = strpbrk(at, "%=")); at++) {
    placeholder p = read_placeholder(at);
    operand_list *list = p.is_result ? &f->results : &f->sources;
    if (!p.kind) {
      fail_msg("unknown operand in `%s`", f->text);
      return;
    }
    for (unsigned i = 0; i < p.count * columns_of(p.kind); i++) {
      assert_true(list->count < MAX_COLUMNS);
      list->kinds[list->count++] = p.kind;
    }
  }
}

/* ---- The table ---- */

enum { MAX_NAMES = 64, MAX_CHOICES = 9, MAX_FORM_LENGTH = 400 };

typedef struct span {
  const char *text;
  size_t length;
} span;

typedef struct expansion {
  form_list forms;
  const char *filter;
  span names[MAX_NAMES], meanings[MAX_NAMES], chosen[MAX_CHOICES];
  size_t name_count;
  form row;
  char text[MAX_FORM_LENGTH];
} expansion;

static void add_form(expansion *e) {
  if (!strstr(e->text, e->filter)) return;
  assert_true(RN_RESERVE(e->forms.items, e->forms.capacity, e->forms.count + 1));
  form *f = &e->forms.items[e->forms.count++];
  *f = e->row;
  f->text = rn_strdup(e->text);
  assert_non_null(f->text);
  list_operands(f);
}

static size_t put(expansion *e, size_t length, span more) {
  assert_true(length + more.length < sizeof e->text);
  if (more.length) memcpy(e->text + length, more.text, more.length);
  e->text[length + more.length] = '\0';
  return length + more.length;
}

static span meaning_of(const expansion *e, span group) {
  for (size_t i = 0; i < e->name_count; i++)
    if (e->names[i].length == group.length && !memcmp(e->names[i].text, group.text, group.length))
      return e->meanings[i];
  return group;
}

/* Continues a form of which `length` characters and `depth` choices are made. */
static void expand(expansion *e, const char *rest, size_t length, size_t depth) {
  for (; *rest && *rest != '('; rest++)
    length = put(e, length, *rest == '$' ? e->chosen[*++rest - '1'] : (span){rest, 1});
  if (!*rest) {
    add_form(e);
    return;
  }
  assert_true(depth < MAX_CHOICES);
  size_t inside = strcspn(rest + 1, ")");
  span group = meaning_of(e, (span){rest + 1, inside});
  for (const char *choice = group.text; choice <= group.text + group.length;) {
    e->chosen[depth] = (span){choice, strcspn(choice, "|)")};
    expand(e, rest + inside + 2, put(e, length, e->chosen[depth]), depth + 1);
    choice += strcspn(choice, "|)") + 1;
  }
}

static void read_row(expansion *e, char *line) {
  if (strncmp(line, "let ", 4) == 0) {
    size_t length = strcspn(line + 4, " ");
    const char *meaning = line + 4 + length + strlen(" = ");
    assert_true(e->name_count < MAX_NAMES);
    e->names[e->name_count] = (span){line + 4, length};
    e->meanings[e->name_count++] = (span){meaning, strlen(meaning)};
    return;
  }
  e->row = (form){0};
  if (*line == '~') {
    e->row.relative = exp2(strtod(line + 1, &line));
    e->row.absolute = exp2(strtod(line, &line));
    line++;
  }
  expand(e, line, 0, 0);
}

form_list read_forms(const char *path, const char *filter) {
  expansion e = {0};
  char *table = test_read_file(path, NULL), *position;
  e.filter = filter;
  for (char *line = strtok_r(table, "\n", &position); line; line = strtok_r(NULL, "\n", &position))
    if (*line != '#') read_row(&e, line);
  free(table);
  return e.forms;
}

void free_forms(form_list *forms) {
  for (size_t i = 0; i < forms->count; i++)
    rn_free(forms->items[i].text);
  rn_free(forms->items);
}

/* ---- PTX ---- */

static const char prologue[] =
    ".version 8.7\n.target sm_90\n.address_size 64\n"
    ".global .align 8 .b64 cells[1024];\n"
    ".visible .entry forms(.param .u64 sources, .param .u64 results) {\n"
    ".shared .align 16 .b8 rows[2048];\n"
    ".reg .b32 thread, t, base, own_row, other_row;\n"
    ".reg .b64 in, out, in_tile, out_tile, own_cell;\n"
    "mov.u32 thread, %tid.x; mov.u32 base, rows; mad.lo.u32 own_row, thread, 16, base;\n"
    "xor.b32 t, thread, 21; mad.lo.u32 other_row, t, 16, base;\n"
    "mov.u32 t, %ctaid.x; mov.u32 base, %ntid.x; mad.lo.u32 thread, t, base, thread;\n"
    "ld.param.u64 in, [sources]; ld.param.u64 out, [results]; and.b32 t, thread, ~31;\n"
    "mad.wide.u32 in_tile, t, 64, in; mad.wide.u32 out_tile, t, 64, out;\n"
    "mov.u64 own_cell, cells; mad.wide.u32 own_cell, thread, 8, own_cell;\n"
    "mad.wide.u32 in, thread, 8, in; mad.wide.u32 out, thread, 8, out;\n";

/* Each register is named after its column. */
static void declare(rn_text *ptx, const operand_kind *kind, const char *side, size_t index) {
  if (kind->bits == 1)
    rn_text_printf(ptx, ".reg .pred %s%zu; ", side, index);
  else
    rn_text_printf(ptx, ".reg .b%u %s%zu; ", kind->bits, side, index);
  if (kind->source == TILE)
    rn_text_printf(ptx, "add.u64 %s%zu, %s_tile, %zu; ", side, index, side, index * sizeof(column));
}

static void load(rn_text *ptx, const operand_kind *kind, size_t index) {
  size_t offset = index * sizeof(column);
  if (kind->bits >= 32) {
    rn_text_printf(ptx, "ld.global.b%u in%zu, [in+%zu];\n", kind->bits, index, offset);
    return;
  }
  rn_text_printf(ptx, "ld.global.b32 t, [in+%zu]; ", offset);
  rn_text_printf(ptx, kind->bits == 1 ? "setp.lt.s32 in%zu, t, 0;\n" : "cvt.u16.u32 in%zu, t;\n",
                 index);
}

static void store(rn_text *ptx, const operand_kind *kind, size_t index) {
  size_t offset = index * sizeof(column);
  if (kind->bits == 1)
    rn_text_printf(ptx, "selp.b32 t, 1, 0, out%zu; st.global.b32 [out+%zu], t;\n", index, offset);
  else
    rn_text_printf(ptx, "st.global.b%u [out+%zu], out%zu;\n", kind->bits, offset, index);
}

static void write_instructions(const form *f, size_t source, size_t result, rn_text *ptx) {
  for (const char *at = f->text; *at;) {
    size_t plain = strcspn(at, "%=");
    rn_text_append(ptx, at, plain);
    if (!at[plain]) break;
    placeholder p = read_placeholder(at + plain);
    size_t *next = p.is_result ? &result : &source;
    for (unsigned i = 0; i < p.count; i++, *next += columns_of(p.kind))
      rn_text_printf(ptx, "%s%s%zu",
                     i             ? ", "
                     : p.in_braces ? "{"
                                   : "",
                     p.is_result ? "out" : "in", *next);
    if (p.in_braces) rn_text_printf(ptx, "}");
    at = p.end;
  }
  rn_text_printf(ptx, ";\n");
}

static void write_form(const form *f, size_t source, size_t result, rn_text *ptx) {
  for (size_t i = 0; i < f->sources.count; i += columns_of(f->sources.kinds[i])) {
    declare(ptx, f->sources.kinds[i], "in", source + i);
    if (f->sources.kinds[i]->source != TILE) load(ptx, f->sources.kinds[i], source + i);
  }
  for (size_t i = 0; i < f->results.count; i += columns_of(f->results.kinds[i]))
    declare(ptx, f->results.kinds[i], "out", result + i);
  write_instructions(f, source, result, ptx);
  for (size_t i = 0; i < f->results.count; i++)
    if (f->results.kinds[i]->source != TILE) store(ptx, f->results.kinds[i], result + i);
}

void write_kernel(const form *forms, size_t count, rn_text *ptx) {
  size_t source = 0, result = 0;
  rn_text_printf(ptx, "%s", prologue);
  for (const form *f = forms; f < forms + count; f++) {
    write_form(f, source, result, ptx);
    source += f->sources.count;
    result += f->results.count;
  }
  rn_text_printf(ptx, "ret;\n}\n");
}
