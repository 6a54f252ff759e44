/* Parsing the declarations of variables and parameters. */
#ifndef RN_PTX_VARIABLES_H
#define RN_PTX_VARIABLES_H

#include "ptx/parser.h"

/* A variable's declaration comes in three parts: space, attributes and type; then, for each of its
 * names, the name and dimensions; and the initialiser, if any. */
rein_status rn_parse_variable_type(rn_parser *parser, rn_ptx_variable *type);
rein_status rn_parse_variable_name(rn_parser *parser, const rn_ptx_variable *type,
                                   rn_ptx_symbol **symbol);
rein_status rn_parse_initializer(rn_parser *parser, const rn_ptx_function *around,
                                 rn_ptx_symbol *symbol);

/* Like rn_parse_variable_name(), but `name<count>` gives a list of that many. */
rein_status rn_parse_variable_names(rn_parser *parser, const rn_ptx_variable *type,
                                    rn_ptx_symbol **list);

#endif
