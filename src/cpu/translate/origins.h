/* Which shared variable or kernel parameter each address is computed from, so that running out of
 * one array is caught even where another begins. It follows registers alone, whatever the order of
 * their writes: a pointer that has been through memory or a call has no known origin. */
#ifndef RN_CPU_TRANSLATE_ORIGINS_H
#define RN_CPU_TRANSLATE_ORIGINS_H

#include "cpu/translate/translation.h"

/* Sets the function's `origins`. Returns those of each instruction, as in rn_site, and then a 0; or
 * NULL when memory runs out. */
uint32_t *rn_find_origins(rn_decoder *d);

#endif
