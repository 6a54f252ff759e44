/* The runtime describes an element by its channels' bits, and the driver by a format and a count.
 */
#ifndef RN_SHIMS_LIBCUDART_FORMAT_H
#define RN_SHIMS_LIBCUDART_FORMAT_H

#include "shims/libcudart/abi.h"

enum { RN_RT_SIGNED, RN_RT_UNSIGNED, RN_RT_FLOAT };

rein_status rn_rt_format_of(const rn_rt_channels *channels, int *format, unsigned *count);
rein_status rn_rt_channels_of(int format, unsigned count, rn_rt_channels *channels);
rein_status rn_rt_array_channels(rn_cu_array array, rn_rt_channels *channels);
rein_status rn_rt_element_bytes(rn_cu_array array, size_t *bytes);

#endif
