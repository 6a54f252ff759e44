/* Every instruction, special register and system call that the engine has. */
#ifndef RN_CPU_INSTRUCTIONS_FAMILIES_H
#define RN_CPU_INSTRUCTIONS_FAMILIES_H

#include "cpu/translate/instruction_set.h"

extern const rn_instruction_set rn_ptx_instruction_set;

#endif
