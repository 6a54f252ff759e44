/* Debug information has offsets and sizes but no alignments, so those are inferred from the gaps.
 */
#include "layout.h"

#include <inttypes.h>

#include "names.h"

static uint64_t round_up(uint64_t value, uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

static uint64_t end_bit(const c_member *member) {
  return member->bit + (member->bits ? member->bits : 8 * member->type->size);
}

/* The least alignment from `least` up that moves bit `from` to bit `to`, or 0 if none does. */
static uint64_t alignment_between(uint64_t from, uint64_t to, uint64_t least) {
  while (from && round_up(from, 8 * least) < to)
    least *= 2;
  return round_up(from, 8 * least) == to ? least : 0;
}

static void write_member(bundle_list *text, const c_member *member, uint64_t alignment,
                         bool is_packed) {
  const c_type *type = member->type;
  bundle_print(text, "  ");
  if (alignment > type->alignment) bundle_print(text, "alignas(%" PRIu64 ") ", alignment);
  for (const char *at = is_packed && type->packed ? type->packed : type->name; *at; at++)
    bundle_print(text, "%c%s", *at, *at == '\n' ? "  " : "");
  bundle_print(text, "%s%s%s", *member->name ? " " : "", member->name,
               type->dimensions ? type->dimensions : "");
  if (member->bits) bundle_print(text, " : %" PRIu64, member->bits);
  bundle_print(text, ";");
  if (member->comment) bundle_print(text, " /* %s */", member->comment);
  bundle_print(text, "\n");
}

static bool follows_naturally(const c_member *field, uint64_t end) {
  uint64_t unit = 8 * field->type->size;
  return field->bit == (end % unit + field->bits > unit ? round_up(end, unit) : end);
}

/* `raised` is an alignment for the first member. Gives the bit where the members end. */
static uint64_t write_aligned(const bundle_list *members, bool is_union, uint64_t raised,
                              c_layout *layout) {
  bundle_list text = BUNDLE_LIST(members->pool);
  uint64_t end = 0;
  layout->alignment = 1;
  BUNDLE_EACH(c_member, member, *members) {
    uint64_t from = is_union ? 0 : end, least = member->type->alignment;
    uint64_t alignment = !member->bits ? alignment_between(from, member->bit, least)
                         : follows_naturally(member, from) ? least
                                                           : 0;
    if (!text.size && raised > least) alignment = member->bits || member->bit ? 0 : raised;
    /* GCC ignores the alignment of an anonymous member. */
    layout->is_packed |=
        !alignment || member->type->must_pack || (!*member->name && alignment > least);
    if (alignment > layout->alignment) layout->alignment = alignment;
    write_member(&text, member, alignment, false);
    if (end_bit(member) > end) end = end_bit(member);
  }
  layout->lines = text.data;
  return end;
}

static void write_padding(bundle_list *text, bundle_list *scope, uint64_t from, uint64_t to) {
  if (from % 8 && from < to) {
    uint64_t next = round_up(from, 8) < to ? round_up(from, 8) : to;
    bundle_print(text, "  unsigned : %" PRIu64 ";\n", next - from);
    from = next;
  }
  if (to - from >= 8)
    bundle_print(text, "  char %s[%" PRIu64 "];\n", bundle_claim(scope, "padding"),
                 (to - from) / 8);
  if ((to - from) % 8) bundle_print(text, "  unsigned : %" PRIu64 ";\n", (to - from) % 8);
}

bool bundle_lay_out_packed(const bundle_list *members, uint64_t size, bool is_union,
                           bundle_list *scope, c_layout *layout) {
  bundle_list text = BUNDLE_LIST(members->pool);
  uint64_t end = 0;
  BUNDLE_EACH(c_member, member, *members) {
    if (member->bit < end) return false;
    write_padding(&text, scope, end, member->bit);
    write_member(&text, member, 1, true);
    if (!is_union) end = end_bit(member);
  }
  write_padding(&text, scope, round_up(end, 8), 8 * size);
  *layout = (c_layout){text.data, 1, true};
  return true;
}

bool bundle_lay_out(const bundle_list *members, uint64_t size, bool is_union, bundle_list *scope,
                    c_layout *layout) {
  *layout = (c_layout){0};
  uint64_t end = write_aligned(members, is_union, 1, layout);
  uint64_t whole = alignment_between(end, 8 * size, layout->alignment);
  if (whole > layout->alignment) write_aligned(members, is_union, whole, layout);
  return (whole && !layout->is_packed) ||
         bundle_lay_out_packed(members, size, is_union, scope, layout);
}
