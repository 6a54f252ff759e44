#include "cpu/instructions/printf.h"

#include <stdio.h>
#include <string.h>

#include "cpu/execute/access.h"

#define MAX_FIELD 4096 /* a width or a precision */
#define MAX_STRING_BYTES RN_MIB

bool rn_read_string(rn_step *step, uint64_t address, size_t limit, rn_text *text) {
  for (size_t i = 0; i < RN_MIN(limit, MAX_STRING_BYTES); i++) {
    const char *c =
        rn_resolve(step->block, step->op, step->thread,
                   (rn_memory_access){RN_SPACE_GENERIC, RN_READS, address + i, 1, 1, NULL});
    if (!c || !*c) return c;
    rn_text_append(text, c, 1);
  }
  return true;
}

typedef struct printer {
  rn_step *step;
  rn_text out;
  uint64_t next; /* the address after the last argument */
  int arguments;
} printer;

/* One conversion, with its width and precision as the host's "%*.*" takes them. */
typedef struct conversion {
  char flags[8];
  int width, precision;
  unsigned bytes;
  char letter;
} conversion;

static bool take_argument(printer *p, uint32_t size, uint64_t *value) {
  uint64_t address = rn_align_up(p->next, size);
  const void *from =
      rn_resolve(p->step->block, p->step->op, p->step->thread,
                 (rn_memory_access){RN_SPACE_GENERIC, RN_READS, address, size, size, NULL});
  *value = 0;
  if (from) memcpy(value, from, size);
  p->next = address + size;
  p->arguments++;
  return from;
}

static bool read_field(printer *p, const char **at, int *field) {
  uint64_t given = 0;
  if (**at == '*') {
    ++*at;
    if (!take_argument(p, 4, &given)) return false;
  }
  int value = (int32_t)given;
  for (; **at >= '0' && **at <= '9' && !given; ++*at)
    value = RN_MIN(10 * value + **at - '0', MAX_FIELD);
  *field = RN_MAX(RN_MIN(value, MAX_FIELD), -MAX_FIELD);
  return true;
}

static bool read_conversion(printer *p, const char **at, conversion *c) {
  *c = (conversion){.precision = -1, .bytes = 4};
  for (size_t count = 0; **at && strchr("-+ #0", **at); ++*at)
    if (!strchr(c->flags, **at)) c->flags[count++] = **at;
  if (!read_field(p, at, &c->width)) return false;
  if (**at == '.') {
    ++*at;
    if (!read_field(p, at, &c->precision)) return false;
  }
  for (; **at && strchr("hlzjt", **at); ++*at)
    c->bytes = **at == 'h' ? RN_MAX(c->bytes / 2, 1) : 8;
  c->letter = **at;
  *at += c->letter != '\0';
  return true;
}

/* The format is built here, from checked parts, to suit the argument that follows. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#define PRINT(p, c, length, value)                                                                 \
  do {                                                                                             \
    char format[24];                                                                               \
    rn_format(format, sizeof format, "%%%s*.*%s%c", (c).flags, length, (c).letter);                \
    rn_text_printf(&(p)->out, format, (c).width, (c).precision, value);                            \
  } while (0)

static bool print_text(printer *p, conversion c, uint64_t value) {
  RN_AT_EXIT(rn_text_free) rn_text text = {0};
  if (c.letter == 'c')
    rn_text_append(&text, &(char){(char)value}, 1);
  else if (!value)
    rn_text_printf(&text, c.letter == 's' ? "(null)" : "(nil)");
  else if (c.letter == 'p')
    rn_text_printf(&text, "0x%llx", (unsigned long long)value);
  else if (!rn_read_string(p->step, value, c.precision < 0 ? SIZE_MAX : (size_t)c.precision, &text))
    return false;
  rn_text_printf(&p->out, "%*s", strchr(c.flags, '-') && c.width > 0 ? -c.width : c.width,
                 rn_text_string(&text));
  return true;
}

static bool print_conversion(printer *p, conversion c) {
  bool is_real = strchr("aAeEfFgG", c.letter), is_pointer = c.letter == 's' || c.letter == 'p';
  uint64_t value;
  if (!take_argument(p, is_real || is_pointer || c.bytes == 8 ? 8 : 4, &value)) return false;
  if (is_pointer || c.letter == 'c') return print_text(p, c, value);
  unsigned spare_bits = 64 - 8 * c.bytes;
  double real;
  memcpy(&real, &value, sizeof real);
  if (is_real)
    PRINT(p, c, "", real);
  else if (c.letter == 'd' || c.letter == 'i')
    PRINT(p, c, "ll", (long long)(value << spare_bits) >> spare_bits);
  else
    PRINT(p, c, "ll", (unsigned long long)(value << spare_bits >> spare_bits));
  return true;
}

static bool print(printer *p, const char *format) {
  for (const char *start; (start = strchr(format, '%'));) {
    rn_text_append(&p->out, format, (size_t)(start - format));
    format = start + 1;
    conversion c;
    if (!read_conversion(p, &format, &c)) return false;
    if (c.letter == '%')
      rn_text_append(&p->out, "%", 1);
    else if (!c.letter || !strchr("diouxXcspaAeEfFgG", c.letter))
      rn_text_append(&p->out, start, (size_t)(format - start));
    else if (!print_conversion(p, c))
      return false;
  }
  rn_text_append(&p->out, format, strlen(format));
  return true;
}

bool rn_system_print(rn_step *step) {
  RN_AT_EXIT(rn_text_free) rn_text format = {0};
  printer p = {.step = step, .next = step->in[1]};
  bool done = !step->in[0] || (rn_read_string(step, step->in[0], SIZE_MAX, &format) &&
                               print(&p, rn_text_string(&format)));
  bool complete = !format.failed && !p.out.failed;
  if (done && complete && p.out.size) {
    complete = fwrite(p.out.data, 1, p.out.size, stdout) == p.out.size;
    step->block->run->printed = true;
  }
  rn_text_free(&p.out);
  /* As on a GPU: the number of arguments, -1 for no format, or -2 for a failure. */
  step->out[0] = (uint64_t)(!step->in[0] ? -1 : complete ? p.arguments : -2);
  return done;
}
