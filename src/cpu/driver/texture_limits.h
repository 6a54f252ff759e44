/* How large arrays and textures may be, and the formats that they may have. */
#ifndef RN_CPU_DRIVER_TEXTURE_LIMITS_H
#define RN_CPU_DRIVER_TEXTURE_LIMITS_H

#include "cpu/driver/entry.h"
#include "cpu/texture/format.h"

/* The value of a device attribute about textures or surfaces, and 0 for any other. */
uint32_t rn_sw_texture_attribute(int attribute);
#define RN_SW_TEXTURE_LIMIT(name) rn_sw_texture_attribute(RN_CU_DEVICE_ATTRIBUTE_##name)

rein_status rn_sw_check_array_shape(const rn_cu_array_shape *shape, bool mipmapped);

/* `code` is an RN_CU_AD_FORMAT, or for a view an RN_CU_RES_VIEW_FORMAT. */
rein_status rn_sw_read_format(int code, unsigned channels, rn_texel_format *format);
rein_status rn_sw_read_view_format(int code, rn_texel_format *format);

#endif
