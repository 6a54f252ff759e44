#include "names.h"

#include <ctype.h>
#include <string.h>

#include <rein/image.h>

/* Keywords, the types that a bundle's header uses, and macros of compilers and common headers. */
static const char reserved[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int long mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "restrict return short signed sizeof static static_assert static_cast struct switch template "
    "this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned "
    "using virtual void volatile wchar_t while xor xor_eq "
    "size_t ptrdiff_t intptr_t uintptr_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t "
    "uint64_t "
    "NULL EOF I NAN INFINITY complex imaginary noreturn errno stdin stdout stderr linux unix near "
    "far small interface IN OUT main rein std";

bool bundle_is_word_character(char c) {
  return isalnum((unsigned char)c) || c == '_' || (unsigned char)c > 127;
}

const char *bundle_file_name(const char *path) {
  const char *name = path;
  for (; *path; path++)
#ifdef _WIN32
    if (*path == '/' || *path == '\\') name = path + 1;
#else
    if (*path == '/') name = path + 1;
#endif
  return name;
}

char *bundle_readable(bundle_pool *pool, const char *symbol) {
  size_t length;
  if (rein_symbol_readable_name(symbol, NULL, 0, &length) == REIN_OK) {
    char *name = bundle_alloc(pool, length + 1);
    if (rein_symbol_readable_name(symbol, name, length + 1, NULL) == REIN_OK) return name;
  }
  return bundle_format(pool, "%s", symbol);
}

size_t bundle_length_before_params(const char *name) {
  size_t length = strlen(name), depth = 0;
  for (size_t at = length; at > 0 && name[length - 1] == ')';) {
    depth += name[--at] == ')';
    if (name[at] == '(' && --depth == 0) return at;
  }
  return length;
}

static bool is_suffixed_number(const char *word, size_t size) {
  size_t digits = strspn(word, "0123456789");
  return digits && digits + strspn(word + digits, "uUlL") == size;
}

char *bundle_identifier(bundle_pool *pool, const char *name) {
  bundle_list made = BUNDLE_LIST(pool);
  for (size_t size; *name; name += size ? size : 1) {
    for (size = 0; bundle_is_word_character(name[size]) && name[size] != '_';)
      size++;
    const char *joint = made.size ? "_" : "";
    if (size)
      bundle_print(&made, "%s%.*s", joint,
                   (int)(is_suffixed_number(name, size) ? strspn(name, "0123456789") : size), name);
    else if (*name == '*')
      bundle_print(&made, "%sptr", joint);
    else if (*name == '-' && made.size && strchr("<,) ", name[-1]))
      bundle_print(&made, "_minus");
  }
  return made.data;
}

char *bundle_upper(bundle_pool *pool, const char *name) {
  char *upper = bundle_format(pool, "%s", name);
  for (char *at = upper; *at; at++)
    *at = (char)toupper((unsigned char)*at);
  return upper;
}

bool bundle_is_taken(const bundle_list *scope, const char *name) {
  BUNDLE_EACH(const char *, taken, *scope) {
    if (strcmp(*taken, name) == 0) return true;
  }
  return false;
}

const char *bundle_claim(bundle_list *scope, const char *wanted) {
  const char *name = wanted;
  bool has_joint = *wanted && wanted[strlen(wanted) - 1] == '_';
  for (size_t number = 2; bundle_is_taken(scope, name); number++)
    name = bundle_format(scope->pool, "%s%s%zu", wanted, has_joint ? "" : "_", number);
  bundle_append(scope, &name, sizeof name);
  return name;
}

const char *bundle_safe_name(bundle_pool *pool, const char *name, const char *prefix) {
  bool is_plain = !(name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1])));
  for (const char *at = name; *at; at++)
    is_plain &= bundle_is_word_character(*at);
  if (!is_plain) name = bundle_identifier(pool, name);
  if (!*name || isdigit((unsigned char)*name)) return bundle_format(pool, "n%s", name);
  const char *families =
      bundle_format(pool, "rein_ REIN_ %s_ %s_", prefix, bundle_upper(pool, prefix));
  bool clashes = bundle_is_any(name, reserved) || strcmp(name, prefix) == 0 ||
                 (*prefix && bundle_starts_with_any(name, families));
  return clashes ? bundle_format(pool, "%s_", name) : name;
}
