/* Giving every symbol of a module its address, and variables their first values. */
#ifndef RN_CPU_TRANSLATE_VARIABLES_H
#define RN_CPU_TRANSLATE_VARIABLES_H

#include "cpu/translate/translation.h"

rein_status rn_place_variables(rn_loader *loader);

#endif
