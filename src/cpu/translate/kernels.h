/* Working out what each kernel needs, from the functions that it can reach: the layout of its
 * shared memory, and whether any of them is unsupported. */
#ifndef RN_CPU_TRANSLATE_KERNELS_H
#define RN_CPU_TRANSLATE_KERNELS_H

#include "cpu/translate/translation.h"

rein_status rn_describe_kernels(rn_loader *loader);

#endif
