#include "image/text.h"

#include "base/text.h"

#include <ctype.h>

#define UTF8_HARD_SPACE "\xc2\xa0"
#define DOS_END_OF_FILE '\x1a'
#define REPLACEMENT_CHARACTER 0xfffd

typedef struct encoding {
  size_t width; /* of a code unit, in bytes */
  bool big_endian;
} encoding;

static uint32_t unit_at(rn_span text, size_t at, encoding form) {
  uint32_t unit = 0;
  for (size_t i = 0; i < form.width; i++)
    unit = unit << 8 | (unsigned char)text.data[at + (form.big_endian ? i : form.width - 1 - i)];
  return unit;
}

/* Code starts with ASCII, so wide text shows itself even where it has no mark. */
static bool starts_as(rn_span text, encoding form) {
  if (text.size < 3 * form.width) return false;
  if (unit_at(text, 0, form) == 0xfeff) return true;
  for (size_t i = 0; i < 3; i++) {
    uint32_t unit = unit_at(text, i * form.width, form);
    if (unit == 0 || unit > 0x7f) return false;
  }
  return true;
}

static encoding detect_encoding(rn_span text) {
  static const encoding wide[] = {{4, false}, {4, true}, {2, false}, {2, true}};
  for (size_t i = 0; i < RN_COUNT(wide); i++)
    if (starts_as(text, wide[i])) return wide[i];
  return (encoding){1, false};
}

static char *put_utf8(char *to, uint32_t code) {
  static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
  int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *to++ = (char)(leads[tail] | code >> 6 * tail);
  while (tail--)
    *to++ = (char)(0x80 | (code >> 6 * tail & 0x3f));
  return to;
}

static rein_status decode_wide(rn_span text, encoding form, rn_bytes *utf8) {
  char *to = utf8->data = rn_alloc(text.size / 2 * 3 + 1);
  if (!to) return rn_fail_memory();
  for (size_t at = 0; at + form.width <= text.size; at += form.width) {
    uint32_t code = unit_at(text, at, form);
    uint32_t next = at + 2 * form.width <= text.size ? unit_at(text, at + form.width, form) : 0;
    if (code >> 10 == 0x36 && next >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
      at += form.width;
    }
    to = put_utf8(to, code > 0x10ffff || code >> 11 == 0x1b ? REPLACEMENT_CHARACTER : code);
  }
  utf8->size = (size_t)(to - utf8->data);
  return REIN_OK;
}

/* CR LF, a lone CR, and the CR CR LF of a file converted twice each end one line. */
static void unify_line_ends(rn_bytes *text) {
  char *to = memchr(text->data, '\r', text->size), *end = text->data + text->size;
  if (!to) return;
  for (const char *from = to; from < end; from++) {
    bool before_line_feed = from[1] == '\n' || (from[1] == '\r' && from[2] == '\n');
    if (*from != '\r')
      *to++ = *from;
    else if (!before_line_feed)
      *to++ = '\n';
  }
  text->size = (size_t)(to - text->data);
}

/* An editor or a shell may have added a newline after the terminator. */
static void cut_terminator(rn_bytes *text) {
  for (size_t at = text->size; at-- > 0;) {
    if (text->data[at] == '\0' || text->data[at] == DOS_END_OF_FILE)
      text->size = at;
    else if (!isspace((unsigned char)text->data[at]))
      break;
  }
  text->data[text->size] = '\0';
}

rein_status rn_text_clean(rn_span text, rn_bytes *clean) {
  *clean = (rn_bytes){0};
  encoding form = detect_encoding(text);
  REIN_TRY(form.width == 1 ? rn_span_copy(text, clean) : decode_wide(text, form, clean));
  size_t marks = 0;
  while (rn_span_starts(rn_span_from(rn_span_of(*clean), marks), RN_UTF8_MARK))
    marks += strlen(RN_UTF8_MARK);
  clean->size -= marks;
  if (marks) memmove(clean->data, clean->data + marks, clean->size + 1);
  unify_line_ends(clean);
  cut_terminator(clean);
  return REIN_OK;
}

rein_status rn_text_refuse_nul(rn_span text, const char *name) {
  const char *nul = memchr(text.data, '\0', text.size);
  if (!nul) return REIN_OK;
  size_t line = 1;
  for (const char *at = text.data; at < nul; at++)
    line += *at == '\n';
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "\"%s\" has a NUL byte inside its text, on line %zu; check the size given for it",
                 name, line);
}

bool rn_text_is_plain(rn_span text) {
  if (rn_span_starts(text, RN_UTF8_MARK) || memchr(text.data, '\0', text.size) ||
      memchr(text.data, DOS_END_OF_FILE, text.size))
    return false;
  const char *end = text.data + text.size;
  for (const char *at = text.data; (at = memchr(at, '\r', (size_t)(end - at))); at++)
    if (at + 1 == end || at[1] != '\n') return false;
  return true;
}

static rn_span skip_past(rn_span text, size_t from, const char *end) {
  const char *found = memmem(text.data + from, text.size - from, end, strlen(end));
  return rn_span_from(text, found ? (size_t)(found - text.data) + strlen(end) : text.size);
}

static bool is_word_character(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '.';
}

/* Takes the next word, or else one character, after comments and preprocessor lines. */
static rn_span next_token(rn_span *text) {
  while (text->size) {
    if (rn_span_starts(*text, "/*"))
      *text = skip_past(*text, 2, "*/");
    else if (rn_span_starts(*text, "//") || *text->data == '#')
      *text = skip_past(*text, 1, "\n");
    else if (isspace((unsigned char)*text->data) || *text->data & 0x80)
      *text = rn_span_from(*text, 1);
    else
      break;
  }
  rn_span token = {text->data, 0};
  while (token.size < text->size && is_word_character(token.data[token.size]))
    token.size++;
  token.size = RN_MIN(RN_MAX(token.size, 1), text->size);
  *text = rn_span_from(*text, token.size);
  return token;
}

static bool contains_any(rn_span text, const char *const *words) {
  while (*words && !rn_span_contains(text, *words))
    words++;
  return *words;
}

rein_image_kind rn_text_kind(rn_span text) {
  static const char *const source_words[] = {
      "__global__", "__device__", "__constant__", "__managed__", "#include", "extern \"C\"", NULL};
  static const char *const ptx_words[] = {".entry ", ".func ", ".target sm_", NULL};
  rn_span rest = text;
  if (rn_span_starts(next_token(&rest), ".version")) return REIN_IMAGE_PTX;
  if (memchr(text.data, '\0', text.size) && !rn_span_contains(text, "__global__ "))
    return REIN_IMAGE_NONE;
  if (contains_any(text, source_words)) return REIN_IMAGE_SOURCE;
  return contains_any(text, ptx_words) ? REIN_IMAGE_PTX : REIN_IMAGE_NONE;
}

static bool is_ascii(rn_span text) {
  uint64_t seen = 0, word;
  size_t at = 0;
  for (; at + sizeof word <= text.size; at += sizeof word) {
    memcpy(&word, text.data + at, sizeof word);
    seen |= word;
  }
  for (; at < text.size; at++)
    seen |= (unsigned char)text.data[at];
  return !(seen & 0x8080808080808080U);
}

void rn_ptx_make_ascii(rn_bytes *text) {
  if (is_ascii(rn_span_of(*text))) return;
  for (size_t at = 0; at < text->size; at++) {
    if (!(text->data[at] & 0x80)) continue;
    rn_span rest = rn_span_from(rn_span_of(*text), at);
    if (rn_span_starts(rest, UTF8_HARD_SPACE))
      memset(text->data + at, ' ', strlen(UTF8_HARD_SPACE));
    else if (rn_span_starts(rest, RN_UTF8_MARK))
      memset(text->data + at, ' ', strlen(RN_UTF8_MARK));
    else
      text->data[at] = '?';
  }
}

static int read_version(rn_span word) {
  int version = 0;
  if (word.size < 3 || word.size > 4 || word.data[word.size - 2] != '.') return 0;
  for (size_t at = 0; at < word.size; at++) {
    if (at == word.size - 2) continue;
    if (!isdigit((unsigned char)word.data[at])) return 0;
    version = version * 10 + (word.data[at] - '0');
  }
  return version;
}

void rn_ptx_read_header(rn_span text, int *ptx_version, rein_target *target) {
  *ptx_version = *target = 0;
  if (!rn_span_starts(next_token(&text), ".version")) return;
  *ptx_version = read_version(next_token(&text));
  if (!rn_span_starts(next_token(&text), ".target")) return;
  do
    *target = rn_target_read(next_token(&text));
  while (!*target && rn_span_starts(next_token(&text), ","));
}

void rn_ptx_restate_version(rn_bytes *text, int ptx_version) {
  char digits[8];
  rn_span rest = rn_span_of(*text);
  next_token(&rest);
  rn_span stated = next_token(&rest);
  rn_format(digits, sizeof digits, "%d.%d", ptx_version / 10, ptx_version % 10);
  if (stated.size < strlen(digits)) return;
  char *place = text->data + (stated.data - text->data);
  memset(place, ' ', stated.size);
  for (size_t i = 0; digits[i]; i++)
    place[i] = digits[i];
}
