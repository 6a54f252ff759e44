/* Users' text in a trace. The library links no JSON library, since programs that link it statically
 * name its dependencies themselves. */
#ifndef RN_TRACE_JSON_STRING_H
#define RN_TRACE_JSON_STRING_H

#include "base/text.h"

/* Appends `string` in quotes. A byte that is not part of valid UTF-8 becomes U+FFFD. */
void rn_json_append_string(rn_text *json, const char *string);

#endif
