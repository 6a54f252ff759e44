#include "cpu/driver/texture_limits.h"

#define MOST(name) RN_CU_DEVICE_ATTRIBUTE_MAXIMUM_##name

/* What textures and surfaces have in common. */
#define SHARED_LIMITS(USE)                                                                         \
  [MOST(USE##2D_WIDTH)] = 131072, [MOST(USE##2D_HEIGHT)] = 65536, [MOST(USE##3D_WIDTH)] = 16384,   \
  [MOST(USE##3D_HEIGHT)] = 16384, [MOST(USE##3D_DEPTH)] = 16384,                                   \
  [MOST(USE##1D_LAYERED_WIDTH)] = 32768, [MOST(USE##1D_LAYERED_LAYERS)] = 2048,                    \
  [MOST(USE##2D_LAYERED_WIDTH)] = 32768, [MOST(USE##2D_LAYERED_HEIGHT)] = 32768,                   \
  [MOST(USE##2D_LAYERED_LAYERS)] = 2048, [MOST(USE##CUBEMAP_WIDTH)] = 32768,                       \
  [MOST(USE##CUBEMAP_LAYERED_WIDTH)] = 32768, [MOST(USE##CUBEMAP_LAYERED_LAYERS)] = 2046

/* These are an H200's, except that the alignments are only as strict as cuMemAlloc's is here. */
static const uint32_t attributes[] = {
    SHARED_LIMITS(TEXTURE),
    SHARED_LIMITS(SURFACE),
    [RN_CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT] = 256,
    [RN_CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT] = 256,
    [RN_CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT] = 32,
    [MOST(TEXTURE1D_WIDTH)] = 131072,
    [MOST(SURFACE1D_WIDTH)] = 32768,
    [MOST(TEXTURE2D_GATHER_WIDTH)] = 32768,
    [MOST(TEXTURE2D_GATHER_HEIGHT)] = 32768,
    [MOST(TEXTURE3D_WIDTH_ALTERNATE)] = 8192,
    [MOST(TEXTURE3D_HEIGHT_ALTERNATE)] = 8192,
    [MOST(TEXTURE3D_DEPTH_ALTERNATE)] = 32768,
    [MOST(TEXTURE1D_LINEAR_WIDTH)] = 1 << 28,
    [MOST(TEXTURE2D_LINEAR_WIDTH)] = 131072,
    [MOST(TEXTURE2D_LINEAR_HEIGHT)] = 65000,
    [MOST(TEXTURE2D_LINEAR_PITCH)] = 2097120,
    [MOST(TEXTURE1D_MIPMAPPED_WIDTH)] = 32768,
    [MOST(TEXTURE2D_MIPMAPPED_WIDTH)] = 32768,
    [MOST(TEXTURE2D_MIPMAPPED_HEIGHT)] = 32768,
};

uint32_t rn_sw_texture_attribute(int attribute) {
  return (size_t)attribute < RN_COUNT(attributes) ? attributes[attribute] : 0;
}

enum {
  LAYERED = RN_CU_ARRAY_LAYERED,
  CUBEMAP = RN_CU_ARRAY_CUBEMAP,
  GATHER = RN_CU_ARRAY_TEXTURE_GATHER,
  SURFACE = RN_CU_ARRAY_SURFACE_LDST,
  MIPMAPPED = 1 << 16,
};

/* A shape is allowed if it fits a row with its flags. An axis with no attribute must be 0, and the
 * others must not. `ignored` are the flags that make no difference to the row. */
typedef struct array_kind {
  unsigned flags, ignored;
  int limits[3];
} array_kind;

#define ANY_USE (SURFACE | MIPMAPPED)
#define SIZES_2D(name) MOST(name##_WIDTH), MOST(name##_HEIGHT)
#define SQUARE(name) MOST(name##_WIDTH), MOST(name##_WIDTH)
static const array_kind kinds[] = {
    {0, 0, {MOST(TEXTURE1D_WIDTH)}},
    {SURFACE, 0, {MOST(SURFACE1D_WIDTH)}},
    {MIPMAPPED, SURFACE, {MOST(TEXTURE1D_MIPMAPPED_WIDTH)}},
    {0, SURFACE, {SIZES_2D(TEXTURE2D)}},
    {MIPMAPPED, SURFACE, {SIZES_2D(TEXTURE2D_MIPMAPPED)}},
    {GATHER, ANY_USE, {SIZES_2D(TEXTURE2D_GATHER)}},
    {0, ANY_USE, {SIZES_2D(TEXTURE3D), MOST(TEXTURE3D_DEPTH)}},
    {0,
     MIPMAPPED,
     {MOST(TEXTURE3D_WIDTH_ALTERNATE), MOST(TEXTURE3D_HEIGHT_ALTERNATE),
      MOST(TEXTURE3D_DEPTH_ALTERNATE)}},
    {LAYERED, ANY_USE, {MOST(TEXTURE1D_LAYERED_WIDTH), 0, MOST(TEXTURE1D_LAYERED_LAYERS)}},
    {LAYERED, ANY_USE, {SIZES_2D(TEXTURE2D_LAYERED), MOST(TEXTURE2D_LAYERED_LAYERS)}},
    {CUBEMAP, ANY_USE | LAYERED, {SQUARE(TEXTURECUBEMAP), MOST(TEXTURECUBEMAP_LAYERED_LAYERS)}},
};

static bool fits(const array_kind *kind, const size_t size[3], unsigned flags) {
  for (int axis = 0; axis < 3; axis++)
    if (size[axis] > attributes[kind->limits[axis]] || (kind->limits[axis] && !size[axis]))
      return false;
  return (flags & ~kind->ignored) == kind->flags;
}

rein_status rn_sw_check_array_shape(const rn_cu_array_shape *shape, bool mipmapped) {
  const size_t size[3] = {shape->width, shape->height, shape->depth};
  if (shape->flags & (RN_CU_ARRAY_SPARSE | RN_CU_ARRAY_DEFERRED_MAPPING))
    return RN_SW_LACKS("sparse or deferred arrays");
  if (shape->flags & (RN_CU_ARRAY_DEPTH_TEXTURE | RN_CU_ARRAY_VIDEO_ENCODE_DECODE))
    return RN_SW_LACKS("depth textures or video arrays");
  REIN_TRY(rn_sw_check_flags(shape->flags, LAYERED | CUBEMAP | GATHER | SURFACE));
  RN_SW_CHECK(
      !(shape->flags & CUBEMAP) ||
          (size[0] == size[1] && (shape->flags & LAYERED ? size[2] % 6 == 0 : size[2] == 6)),
      "a cube map is square, and has a depth of 6 for each layer");
  for (size_t i = 0; i < RN_COUNT(kinds); i++)
    if (fits(&kinds[i], size, shape->flags | (mipmapped ? MIPMAPPED : 0))) return REIN_OK;
  return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE,
                    "no %sarray with the flags 0x%x has the size %zu x %zu x %zu",
                    mipmapped ? "mipmapped " : "", shape->flags, size[0], size[1], size[2]);
}

#define FRACTIONS(kind, bits)                                                                      \
  [RN_CU_AD_FORMAT_##kind##_INT##bits##X1] = {RN_TEXEL_##kind, 1, bits, false},                    \
  [RN_CU_AD_FORMAT_##kind##_INT##bits##X2] = {RN_TEXEL_##kind, 2, bits, false},                    \
  [RN_CU_AD_FORMAT_##kind##_INT##bits##X4] = {RN_TEXEL_##kind, 4, bits, false}
#define INTEGERS(bits)                                                                             \
  [RN_CU_AD_FORMAT_UNSIGNED_INT##bits] = {RN_TEXEL_UNSIGNED, 0, bits, false},                      \
  [RN_CU_AD_FORMAT_SIGNED_INT##bits] = {RN_TEXEL_SIGNED, 0, bits, false}

/* Those with no channels here may have 1, 2 or 4. */
static const rn_texel_format formats[] = {
    INTEGERS(8),
    INTEGERS(16),
    INTEGERS(32),
    [RN_CU_AD_FORMAT_HALF] = {RN_TEXEL_FLOAT, 0, 16, false},
    [RN_CU_AD_FORMAT_FLOAT] = {RN_TEXEL_FLOAT, 0, 32, false},
    [RN_CU_AD_FORMAT_UNORM_INT_101010_2] = {RN_TEXEL_UNORM, 4, 10, false},
    FRACTIONS(UNORM, 8),
    FRACTIONS(UNORM, 16),
    FRACTIONS(SNORM, 8),
    FRACTIONS(SNORM, 16),
};

rein_status rn_sw_read_format(int code, unsigned channels, rn_texel_format *format) {
  if (code >= RN_CU_AD_FORMAT_BC1_UNORM && code <= RN_CU_AD_FORMAT_YUV444_16bit_SemiPlanar)
    return RN_SW_LACKS("block-compressed or video formats");
  RN_SW_CHECK((size_t)code < RN_COUNT(formats) && formats[code].bits, "there is no format %d",
              code);
  *format = formats[code];
  RN_SW_CHECK(format->channels ? channels == format->channels
                               : channels == 1 || channels == 2 || channels == 4,
              "the format 0x%x cannot have %u channels", code, channels);
  format->channels = (uint8_t)channels;
  return REIN_OK;
}

/* A view's formats are each of these with 1, 2 and 4 channels. */
rein_status rn_sw_read_view_format(int code, rn_texel_format *format) {
  static const int codes[] = {RN_CU_AD_FORMAT_UNSIGNED_INT8,  RN_CU_AD_FORMAT_SIGNED_INT8,
                              RN_CU_AD_FORMAT_UNSIGNED_INT16, RN_CU_AD_FORMAT_SIGNED_INT16,
                              RN_CU_AD_FORMAT_UNSIGNED_INT32, RN_CU_AD_FORMAT_SIGNED_INT32,
                              RN_CU_AD_FORMAT_HALF,           RN_CU_AD_FORMAT_FLOAT};
  RN_SW_CHECK(code >= RN_CU_RES_VIEW_FORMAT_UINT_1X8 && code <= RN_CU_RES_VIEW_FORMAT_UNSIGNED_BC7,
              "a view cannot have the format %d", code);
  if (code > RN_CU_RES_VIEW_FORMAT_FLOAT_4X32) return RN_SW_LACKS("block-compressed formats");
  int index = code - RN_CU_RES_VIEW_FORMAT_UINT_1X8;
  return rn_sw_read_format(codes[index / 3], 1U << index % 3, format);
}
