/* The runtime's descriptions of a copy, as the driver's. */
#ifndef RN_SHIMS_LIBCUDART_COPY_H
#define RN_SHIMS_LIBCUDART_COPY_H

#include "shims/libcudart/abi.h"

rein_status rn_rt_copy_to_driver(const rn_rt_copy_3d *copy, rn_cu_copy_3d *out);
rein_status rn_rt_copy_from_driver(const rn_cu_copy_3d *copy, rn_rt_copy_3d *out);

rein_status rn_rt_flat_copy(void *to, void *from, size_t size, rn_rt_direction direction,
                            rn_cu_copy_3d *out);

/* The `size` bytes at `offset` in a variable, which is the target or the source of a copy. */
rein_status rn_rt_symbol_range(const void *symbol, size_t offset, size_t size, bool is_target,
                               rn_rt_direction direction, void **pointer);

#endif
