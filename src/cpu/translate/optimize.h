/* Removing the ops whose results nothing reads, and moving those that give the same result in every
 * block to the front of a kernel, where they run once. Every pass is linear in the function's size.
 */
#ifndef RN_CPU_TRANSLATE_OPTIMIZE_H
#define RN_CPU_TRANSLATE_OPTIMIZE_H

#include "cpu/translate/translation.h"

/* Returns false if memory runs out. */
bool rn_optimize(rn_draft *draft, bool is_kernel);

#endif
