/* Reserved addresses, physical memory, and the mappings between them. */
#ifndef RN_CPU_DRIVER_VIRTUAL_MEMORY_H
#define RN_CPU_DRIVER_VIRTUAL_MEMORY_H

#include "cpu/memory/address_space.h"

/* Whether `address` is in a range from cuMemAddressReserve. If so, sets `range`'s base and size,
 * and its device where memory is mapped. */
bool rn_sw_find_reservation(uint64_t address, rn_cpu_region *range);

/* The same, for the range of one call to cuMemMap. */
bool rn_sw_find_mapping(uint64_t address, rn_cpu_region *range);

#endif
