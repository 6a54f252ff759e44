/* Picking the preprocessor's options out of a source's, in any of their spellings. */
#ifndef RN_COMPILE_SOURCE_OPTIONS_H
#define RN_COMPILE_SOURCE_OPTIONS_H

#include "base/string_list.h"
#include "image/span.h"

typedef enum rn_option_kind {
  RN_OPTION_OTHER, /* its value is the whole of it */
  RN_OPTION_FOLDER,
  RN_OPTION_PRE_INCLUDE,
  RN_OPTION_DEFINE,
  RN_OPTION_UNDEFINE,
} rn_option_kind;

typedef struct rn_option {
  rn_option_kind kind;
  rn_span value;
} rn_option;

/* Reads the option at `*index`, which starts at 0, and moves past it. False after the last. */
bool rn_option_next(const rn_strings *options, size_t *index, rn_option *option);

/* Whether an option of the kind RN_OPTION_OTHER is `name`, after one dash or two, with any value.
 */
bool rn_option_is(rn_option option, const char *name);
bool rn_options_have(const rn_strings *options, const char *name);

#endif
