/* The C++ names behind symbols: showing them, and finding a symbol by one. */
#ifndef RN_PTX_CXX_NAME_H
#define RN_PTX_CXX_NAME_H

#include "base/text.h"

/* A symbol as its source spells it, such as "lib::put<int, 7>(int*)". It has no return type, and
 * none of the namespaces that nobody writes: unnamed ones, and the versions of NVIDIA's libraries.
 * A symbol that is not mangled, or is too long to demangle, stays as it is. Zero is empty. */
typedef struct rn_cxx_name {
  rn_text text;
  size_t name_size; /* without the parameters */
} rn_cxx_name;

rein_status rn_cxx_name_read(const char *symbol, rn_cxx_name *name);
void rn_cxx_name_free(rn_cxx_name *name);

/* The same for a message, cut to fit. */
typedef struct rn_short_name {
  char text[160];
} rn_short_name;
rn_short_name rn_short_name_of(const char *symbol, bool with_params);
#define RN_READABLE(symbol) (rn_short_name_of(symbol, false).text)
#define RN_READABLE_WITH_PARAMS(symbol) (rn_short_name_of(symbol, true).text)

/* A name as a user wrote it, in the forms that are compared. Zero is empty. */
typedef struct rn_cxx_query {
  rn_text identifier;   /* "put" of "lib::put<int, 7>" */
  rn_text spellings[2]; /* int64_t is long to nvcc, and long long to NVRTC */
} rn_cxx_query;

rein_status rn_cxx_query_read(const char *text, rn_cxx_query *query);
void rn_cxx_query_free(rn_cxx_query *query);

typedef enum rn_cxx_match {
  RN_CXX_UNRELATED,
  RN_CXX_SAME_IDENTIFIER, /* the same identifier, with another namespace, arguments or parameters */
  RN_CXX_MEANT,           /* equal in all that the query gives, which may leave out arguments */
} rn_cxx_match;

rein_status rn_cxx_compare(const rn_cxx_query *query, const char *symbol, rn_cxx_match *match);

#endif
