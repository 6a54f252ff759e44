/* Packing a function's values into few registers, so that a block's registers stay in the cache,
 * and finishing its ops. A value is live from its first op to its last, widened to whole loops. */
#ifndef RN_CPU_TRANSLATE_ALLOCATE_H
#define RN_CPU_TRANSLATE_ALLOCATE_H

#include "cpu/translate/translation.h"

/* Gives `function` its ops and registers, in `arena`. Returns false if memory runs out. */
bool rn_allocate(rn_draft *draft, rn_ir_function *function, rn_arena *arena);

#endif
