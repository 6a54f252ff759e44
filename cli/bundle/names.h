/* Turning C++ names into identifiers that are free in both C and C++. */
#ifndef CLI_BUNDLE_NAMES_H
#define CLI_BUNDLE_NAMES_H

#include "pool.h"

/* Bytes above ASCII are letters to the compilers. */
bool bundle_is_word_character(char c);

/* The last part of a path. */
const char *bundle_file_name(const char *path);

/* A symbol as its source spells it, such as "lib::put<int, 7>(int*)". */
char *bundle_readable(bundle_pool *pool, const char *symbol);

/* The length of such a name without its parameters. */
size_t bundle_length_before_params(const char *name);

/* "lib_put_int_7" for "lib::put<int, 7>". It may be empty, or begin with a digit. */
char *bundle_identifier(bundle_pool *pool, const char *name);

char *bundle_upper(bundle_pool *pool, const char *name);

/* A scope is a list of the names that are taken in it. This takes `wanted`, with a number after it
 * if need be. */
const char *bundle_claim(bundle_list *scope, const char *wanted);
bool bundle_is_taken(const bundle_list *scope, const char *name);

/* `name` for a parameter or a member, changed if it is a keyword or a well-known macro, or could
 * hide a name of rein's or of the bundle called `prefix`. */
const char *bundle_safe_name(bundle_pool *pool, const char *name, const char *prefix);

#endif
