/* The engine has no texture, surface or tensor instructions, so nothing could use these objects. */
#include "cpu/driver/entry.h"

static rein_status refuse(const char *what) {
  REIN_TRY(rn_sw_admit());
  return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the CPU device has no %s", what);
}

rein_status rn_sw_cuArray3DCreate(rn_cu_array *array, const rn_cu_array_shape *shape) {
  (void)array, (void)shape;
  return refuse("arrays");
}

rein_status rn_sw_cuArrayDestroy(rn_cu_array array) {
  (void)array;
  return refuse("arrays");
}

rein_status rn_sw_cuTexObjectCreate(rn_cu_texture *texture, const rn_cu_texture_source *source,
                                    const rn_cu_sampling *sampling, const void *view) {
  (void)texture, (void)source, (void)sampling, (void)view;
  return refuse("textures");
}

rein_status rn_sw_cuTexObjectDestroy(rn_cu_texture texture) {
  (void)texture;
  return refuse("textures");
}

rein_status rn_sw_cuSurfObjectCreate(rn_cu_texture *surface, const rn_cu_texture_source *source) {
  (void)surface, (void)source;
  return refuse("surfaces");
}

rein_status rn_sw_cuSurfObjectDestroy(rn_cu_texture surface) {
  (void)surface;
  return refuse("surfaces");
}

rein_status rn_sw_cuTensorMapEncodeTiled(rn_cu_tensor_map *map, int type, uint32_t rank,
                                         void *address, const uint64_t *shape,
                                         const uint64_t *strides, const uint32_t *box,
                                         const uint32_t *steps, int interleave, int swizzle,
                                         int promotion, int fill) {
  (void)map, (void)type, (void)rank, (void)address, (void)shape, (void)strides, (void)box;
  (void)steps, (void)interleave, (void)swizzle, (void)promotion, (void)fill;
  return refuse("tensor maps");
}
