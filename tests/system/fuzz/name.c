/* Symbols and C++ names, one on each line. Each is looked for among all of them. */
#include "ptx/c_params.h"
#include "ptx/cxx_name.h"
#include "ptx/lookup.h"
#include "target.h"

enum { MOST_NAMES = 16 };

static void read_params(char *list) {
  for (size_t count = rn_c_params_count(list); count > 0; count--)
    rn_c_param_pointing(&(rn_param){.size = 8, .c_type = rn_c_params_take(&list)}, true);
}

static void look_up(const rn_interface *interface, const rn_symbol *symbol) {
  RN_AT_EXIT(rn_cxx_name_free) rn_cxx_name name = {0};
  const rn_symbol *found;
  FUZZ_REQUIRE(rn_interface_look_up(interface, symbol->kind, symbol->name, "it", &found) ==
               REIN_OK);
  FUZZ_REQUIRE(found == symbol);
  fuzz_succeeded(rn_interface_look_up(interface, RN_SYMBOL_VARIABLE, symbol->name, "it", &found));
  FUZZ_REQUIRE(rn_cxx_name_read(symbol->name, &name) == REIN_OK &&
               name.name_size <= name.text.size);
  fuzz_succeeded(rn_interface_look_up(interface, symbol->kind, name.text.data, "it", &found));
  read_params(name.text.data + name.name_size);
}

void fuzz_name(rn_span input) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes copy = {0};
  RN_AT_EXIT(rn_interface_free) rn_interface interface = {0};
  FUZZ_REQUIRE(rn_span_copy(input, &copy) == REIN_OK);
  char *rest = copy.data;
  for (const char *line; interface.count < MOST_NAMES && (line = strsep(&rest, "\n"));)
    FUZZ_REQUIRE(rn_interface_add(&interface, &(rn_symbol){.name = line}) == REIN_OK);
  for (size_t i = 0; i < interface.count; i++)
    look_up(&interface, &interface.symbols[i]);
}
