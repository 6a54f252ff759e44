/* Loads whose value cannot do harm, as the next few instructions show. The checks pass over them.
 */
#ifndef RN_CPU_INSTRUCTIONS_LOAD_PURPOSE_H
#define RN_CPU_INSTRUCTIONS_LOAD_PURPOSE_H

#include "cpu/translate/decoder.h"

/* RN_OP_GUESSES, RN_OP_PASSES_ON or 0, for the weak load of `bytes` that is being decoded. */
uint16_t rn_load_purpose(const rn_decoder *d, unsigned bytes);

#endif
