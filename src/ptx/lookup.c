#include "ptx/lookup.h"

#include "base/error.h"
#include "ptx/cxx_name.h"

#define MOST_NAMES_LISTED 12
#define MOST_BYTES_LISTED 400

typedef struct name_list {
  rn_text text;
  size_t count, listed;
} name_list;

static void name_list_free(name_list *list) {
  rn_text_free(&list->text);
}

static bool has_room(const name_list *list) {
  return list->listed < MOST_NAMES_LISTED && list->text.size < MOST_BYTES_LISTED;
}

static void list_name(name_list *list, const char *name) {
  list->count++;
  if (has_room(list)) rn_text_printf(&list->text, "%s%s", list->listed++ ? ", " : "", name);
}

static const char *finish_list(name_list *list) {
  if (list->count > list->listed)
    rn_text_printf(&list->text, " and %zu more", list->count - list->listed);
  return list->count ? rn_text_string(&list->text) : "none";
}

/* Including Thrust brings dozens of symbols, which must not crowd out the user's own. */
static bool is_from_a_library(const char *name) {
  static const char *const namespaces[] = {"cub::", "thrust::", "cuda::"};
  for (size_t i = 0; i < RN_COUNT(namespaces); i++)
    if (strncmp(name, namespaces[i], strlen(namespaces[i])) == 0) return true;
  return false;
}

void rn_list_names(const rn_interface *interface, rn_symbol_kind kind, rn_text *text) {
  RN_AT_EXIT(name_list_free) name_list list = {0};
  size_t total = 0;
  for (int libraries = 0; libraries < 2; libraries++) {
    for (size_t i = 0; i < interface->count; i++) {
      if (!rn_symbol_offers(&interface->symbols[i], kind)) continue;
      total += !libraries;
      if (!has_room(&list)) continue;
      rn_short_name name = rn_short_name_of(interface->symbols[i].name, false);
      if (is_from_a_library(name.text) == libraries) list_name(&list, name.text);
    }
  }
  list.count = total;
  rn_text_printf(text, "%s", finish_list(&list));
  text->failed |= list.text.failed;
}

typedef struct search {
  const rn_symbol *meant, *device_function;
  name_list overloads, same_identifier;
} search;

static void search_free(search *self) {
  name_list_free(&self->overloads);
  name_list_free(&self->same_identifier);
}

static rein_status search_by_cxx_name(search *self, const rn_interface *interface,
                                      rn_symbol_kind kind, const char *name) {
  RN_AT_EXIT(rn_cxx_query_free) rn_cxx_query query = {0};
  REIN_TRY(rn_cxx_query_read(name, &query));
  for (size_t i = 0; i < interface->count; i++) {
    const rn_symbol *symbol = &interface->symbols[i];
    rn_cxx_match match;
    if (!rn_symbol_offers(symbol, kind) && symbol->kind != RN_SYMBOL_FUNCTION) continue;
    REIN_TRY(rn_cxx_compare(&query, symbol->name, &match));
    if (symbol->kind != kind) {
      if (match == RN_CXX_MEANT) self->device_function = symbol;
    } else if (match == RN_CXX_SAME_IDENTIFIER) {
      list_name(&self->same_identifier, RN_READABLE_WITH_PARAMS(symbol->name));
    } else if (match == RN_CXX_MEANT) {
      /* Static symbols of one name from two files read the same, and only their symbols tell them
       * apart. */
      rn_short_name shown = rn_short_name_of(symbol->name, true);
      bool reads_the_same =
          self->meant && strcmp(shown.text, RN_READABLE_WITH_PARAMS(self->meant->name)) == 0;
      if (reads_the_same && self->overloads.count == 1) {
        name_list_free(&self->overloads);
        self->overloads = (name_list){0};
        list_name(&self->overloads, self->meant->name);
      }
      list_name(&self->overloads, reads_the_same ? symbol->name : shown.text);
      self->meant = symbol;
    }
  }
  return REIN_OK;
}

static rein_status fail_missing(search *self, const rn_interface *interface, rn_symbol_kind kind,
                                const char *name, const char *owner) {
  const char *noun = kind == RN_SYMBOL_KERNEL ? "kernel" : "variable";
  rn_error_set(REIN_ERROR_NOT_FOUND, "%s has no %s \"%.200s\"; ", owner, noun, name);
  if (self->device_function)
    rn_error_append("that is a device function, not a __global__ one; ");
  else if (strchr(name, '<'))
    rn_error_append("an instance of a template exists only if the source uses it, or the "
                    "compilation lists it among its `names` (--name); ");
  if (self->same_identifier.count) {
    rn_error_append("other %ss of that name: %s", noun, finish_list(&self->same_identifier));
    return REIN_ERROR_NOT_FOUND;
  }
  RN_AT_EXIT(rn_text_free) rn_text names = {0};
  rn_list_names(interface, kind, &names);
  rn_error_append("its %ss: %s", noun, rn_text_string(&names));
  return REIN_ERROR_NOT_FOUND;
}

static const rn_symbol *find_offered(const rn_interface *interface, rn_symbol_kind kind,
                                     const char *name) {
  const rn_symbol *symbol = name ? rn_interface_find(interface, name) : NULL;
  return symbol && rn_symbol_offers(symbol, kind) ? symbol : NULL;
}

rein_status rn_interface_look_up(const rn_interface *interface, rn_symbol_kind kind,
                                 const char *name, const char *owner, const rn_symbol **found) {
  if ((*found = find_offered(interface, kind, name)) ||
      (*found = find_offered(interface, kind, rn_pairs_get(&interface->lowered_names, name))))
    return REIN_OK;
  RN_AT_EXIT(search_free) search self = {0};
  REIN_TRY(search_by_cxx_name(&self, interface, kind, name));
  if (!self.meant) return fail_missing(&self, interface, kind, name, owner);
  if (self.overloads.count > 1)
    return RN_FAIL(REIN_ERROR_NOT_FOUND,
                   "\"%.200s\" is ambiguous in %s; ask for one of these, as written here: %s", name,
                   owner, finish_list(&self.overloads));
  *found = self.meant;
  return REIN_OK;
}
