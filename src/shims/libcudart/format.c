#include "shims/libcudart/format.h"

#include "shims/libcudart/call.h"

/* Both number the normalized formats in this order, from the first: unsigned and then signed, 8
 * and then 16 bits, and 1, 2 and then 4 channels. */
#define FIRST_NORMALIZED_KIND 5
#define FIRST_NORMALIZED_FORMAT 0xc0
#define NORMALIZED_FORMATS 12
#define LAST_KIND 31
#define NO_KIND 3

static const struct {
  int kind, bits, format;
} plain[] = {
    {RN_RT_SIGNED, 8, RN_CU_AD_FORMAT_SIGNED_INT8},
    {RN_RT_SIGNED, 16, RN_CU_AD_FORMAT_SIGNED_INT16},
    {RN_RT_SIGNED, 32, RN_CU_AD_FORMAT_SIGNED_INT32},
    {RN_RT_UNSIGNED, 8, RN_CU_AD_FORMAT_UNSIGNED_INT8},
    {RN_RT_UNSIGNED, 16, RN_CU_AD_FORMAT_UNSIGNED_INT16},
    {RN_RT_UNSIGNED, 32, RN_CU_AD_FORMAT_UNSIGNED_INT32},
    {RN_RT_FLOAT, 16, RN_CU_AD_FORMAT_HALF},
    {RN_RT_FLOAT, 32, RN_CU_AD_FORMAT_FLOAT},
};

static rn_rt_channels repeated(int kind, int bits, unsigned count) {
  rn_rt_channels channels = {.kind = kind};
  for (unsigned i = 0; i < RN_MIN(count, 4); i++)
    channels.bits[i] = bits;
  return channels;
}

rein_status rn_rt_channels_of(int format, unsigned count, rn_rt_channels *channels) {
  int normalized = format - FIRST_NORMALIZED_FORMAT;
  if (normalized >= 0 && normalized < NORMALIZED_FORMATS) {
    *channels = repeated(FIRST_NORMALIZED_KIND + normalized, normalized % 6 < 3 ? 8 : 16,
                         1U << normalized % 3);
    return REIN_OK;
  }
  for (size_t i = 0; i < RN_COUNT(plain); i++) {
    if (plain[i].format != format) continue;
    *channels = repeated(plain[i].kind, plain[i].bits, count);
    return REIN_OK;
  }
  return RN_RT_ERROR(InvalidChannelDescriptor);
}

rein_status rn_rt_format_of(const rn_rt_channels *channels, int *format, unsigned *count) {
  RN_RT_REQUIRE(channels);
  int kind = channels->kind, normalized = kind - FIRST_NORMALIZED_KIND;
  *format = 0;
  if (normalized >= 0 && normalized < NORMALIZED_FORMATS)
    *format = FIRST_NORMALIZED_FORMAT + normalized;
  else if (kind > NO_KIND && kind <= LAST_KIND) /* video, packed and compressed formats */
    return REIN_ERROR_NOT_SUPPORTED;
  for (size_t i = 0; i < RN_COUNT(plain); i++)
    if (plain[i].kind == kind && plain[i].bits == channels->bits[0]) *format = plain[i].format;
  *count = channels->bits[2] ? 4 : channels->bits[1] ? 2 : 1;
  rn_rt_channels expected;
  REIN_TRY(rn_rt_channels_of(*format, *count, &expected));
  return memcmp(&expected, channels, sizeof expected) != 0 ? RN_RT_ERROR(InvalidChannelDescriptor)
                                                           : REIN_OK;
}

rein_status rn_rt_array_channels(rn_cu_array array, rn_rt_channels *channels) {
  rn_cu_array_shape shape;
  REIN_TRY(DRIVER->cuArray3DGetDescriptor(&shape, array));
  return rn_rt_channels_of(shape.format, shape.channels, channels);
}

rein_status rn_rt_element_bytes(rn_cu_array array, size_t *bytes) {
  rn_rt_channels channels;
  REIN_TRY(rn_rt_array_channels(array, &channels));
  const int *bits = channels.bits;
  *bytes = (size_t)(bits[0] + bits[1] + bits[2] + bits[3]) / 8;
  return REIN_OK;
}

RN_RT_API rn_rt_channels cudaCreateChannelDesc(int x, int y, int z, int w, int kind);
rn_rt_channels cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return (rn_rt_channels){{x, y, z, w}, kind};
}
