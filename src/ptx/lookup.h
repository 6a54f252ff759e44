/* Finding a kernel or a variable by the name that a user gives it. */
#ifndef RN_PTX_LOOKUP_H
#define RN_PTX_LOOKUP_H

#include "ptx/interface.h"

/* The symbol that `name` means: the symbol itself, one of the compilation's `names`, or a C++ name
 * that fits exactly one. Otherwise it is REIN_ERROR_NOT_FOUND, with a message that lists what there
 * is and calls the interface `owner`. */
rein_status rn_interface_look_up(const rn_interface *interface, rn_symbol_kind kind,
                                 const char *name, const char *owner, const rn_symbol **found);

/* Appends the first few readable names of that kind. */
void rn_list_names(const rn_interface *interface, rn_symbol_kind kind, rn_text *text);

#endif
