/* The C types of extern "C" kernels, whose symbols do not tell them. */
#ifndef RN_COMPILE_SOURCE_DECLARATIONS_H
#define RN_COMPILE_SOURCE_DECLARATIONS_H

#include "compile/source/includes.h"
#include "ptx/interface.h"

/* Appends a pair to `c_params` for each such kernel of `interface` that has none there, if its
 * definition in the user's files shows which parameters are pointers. It does not if a macro writes
 * the definition, or if a typedef could hide a pointer. Those kernels' names are added to
 * `undetermined`, which may be NULL. */
rein_status rn_declarations_read(const rn_includes *includes, const rn_interface *interface,
                                 rn_text *c_params, rn_strings *undetermined);

#endif
