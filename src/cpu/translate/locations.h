/* The source lines of a module, kept for reports. */
#ifndef RN_CPU_TRANSLATE_LOCATIONS_H
#define RN_CPU_TRANSLATE_LOCATIONS_H

#include "cpu/ir/code.h"
#include "ptx/syntax.h"

rein_status rn_keep_locations(rn_cpu_program *program, const rn_ptx_module *module);

#endif
