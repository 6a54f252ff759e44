/* Putting a function's basic blocks in an order in which only loops branch backwards. The scheduler
 * runs the earliest op first, so threads then wait for one another wherever their paths join. A
 * compiler's own order is kept as far as it allows. */
#ifndef RN_CPU_TRANSLATE_ORDER_H
#define RN_CPU_TRANSLATE_ORDER_H

#include "cpu/translate/translation.h"

/* Adds `jump` ops where a basic block no longer falls through. False if memory runs out. */
bool rn_order(rn_draft *draft, rn_op_fn *jump);

#endif
