/* Translating a module of PTX into a program. */
#ifndef RN_CPU_TRANSLATE_TRANSLATE_H
#define RN_CPU_TRANSLATE_TRANSLATE_H

#include "cpu/translate/instruction_set.h"

/* As rn_cpu_program_load_copy(), with the instructions that the module may use. */
rein_status rn_translate(const rn_instruction_set *instruction_set, const void *owner,
                         rn_cpu_program *original, const char *text, size_t size,
                         rn_cpu_program **loaded);

#endif
