/* Translating one instruction into ops. A decode function takes the modifiers that it understands,
 * reads its sources, applies operations and writes its results:
 *
 *   static bool decode_neg(rn_decoder *d) {
 *     if (rn_take_type(d) != RN_S32) return false;
 *     rn_out(d, 0, RN_S32, RN_APPLY(d, &neg_32, 0, rn_in(d, 1, RN_S32)));
 *     return true;
 *   }
 *
 * If it returns false or leaves a modifier, its work is undone and the opcode's next entry is
 * tried; after the last, the instruction is unsupported. Errors in operands are remembered, so
 * nothing needs checking. Results are written together at the end, under the instruction's guard.
 */
#ifndef RN_CPU_TRANSLATE_DECODER_H
#define RN_CPU_TRANSLATE_DECODER_H

#include "cpu/translate/emit.h"
#include "cpu/translate/modifiers.h"
#include "cpu/translate/operands.h"

#endif
