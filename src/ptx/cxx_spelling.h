/* One spelling for each C++ name, so that a user's can be compared with the demangler's. */
#ifndef RN_PTX_CXX_SPELLING_H
#define RN_PTX_CXX_SPELLING_H

#include "base/text.h"

bool rn_cxx_is_word_character(char c);

/* Of the identifier or number that `text` starts with; 0 if there is none. */
size_t rn_cxx_word_size(const char *text);

/* Appends `name` with no needless space, `const` after its type, built-in types in one order,
 * common typedefs resolved, and constants as plain decimals: "::f<const uint32_t *, 0x10u, true>"
 * becomes "f<unsigned int const*,16,1>". `wide` is the type of int64_t. */
void rn_cxx_respell(const char *name, const char *wide, rn_text *spelling);

#endif
