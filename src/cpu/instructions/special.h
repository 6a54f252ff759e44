/* The special registers, such as %tid and %clock. */
#ifndef RN_CPU_INSTRUCTIONS_SPECIAL_H
#define RN_CPU_INSTRUCTIONS_SPECIAL_H

#include "cpu/translate/instruction_set.h"

/* Returns false if there is none of that name. */
bool rn_read_special(rn_decoder *d, const char *name, rn_value *value);

/* Lists them, for the manual. NULL follows the last. */
const char *rn_special_register_name(size_t index);

#endif
