/* CUDA's first way to launch: calls store a block's shape and the arguments in the function, and
 * cuLaunchGrid then uses them. */
#include "cpu/driver/function.h"

static rein_status find_staged(rn_cu_function handle, rn_sw_staged_launch **staged) {
  RN_SW_FIND(rn_sw_function, function, handle, &rn_sw_function_class);
  if (!function->staged) function->staged = rn_alloc(sizeof *function->staged);
  *staged = function->staged;
  return *staged ? REIN_OK : rn_sw_fail_memory();
}

#define STAGED(name, handle)                                                                       \
  rn_sw_staged_launch *name;                                                                       \
  REIN_TRY(find_staged(handle, &name))

rein_status rn_sw_cuFuncSetBlockShape(rn_cu_function function, int x, int y, int z) {
  RN_SW_ENTER();
  STAGED(staged, function);
  RN_SW_CHECK(x > 0 && y > 0 && z > 0, "a block cannot be %d x %d x %d", x, y, z);
  memcpy(staged->block, (int[]){x, y, z}, sizeof staged->block);
  return REIN_OK;
}

rein_status rn_sw_cuFuncSetSharedSize(rn_cu_function function, unsigned bytes) {
  RN_SW_ENTER();
  STAGED(staged, function);
  staged->shared_bytes = bytes;
  return REIN_OK;
}

rein_status rn_sw_cuParamSetSize(rn_cu_function function, unsigned bytes) {
  RN_SW_ENTER();
  STAGED(staged, function);
  RN_SW_CHECK(bytes <= sizeof staged->params, "the arguments have at most %zu bytes, not %u",
              sizeof staged->params, bytes);
  staged->param_bytes = bytes;
  return REIN_OK;
}

rein_status rn_sw_cuParamSetv(rn_cu_function function, int offset, void *value, unsigned bytes) {
  RN_SW_ENTER();
  STAGED(staged, function);
  if (!bytes) return REIN_OK;
  RN_SW_REQUIRE(value);
  RN_SW_CHECK(offset >= 0 && (uint64_t)offset + bytes <= sizeof staged->params,
              "%u bytes at offset %d lie outside the arguments", bytes, offset);
  memcpy(staged->params + offset, value, bytes);
  return REIN_OK;
}

rein_status rn_sw_cuParamSeti(rn_cu_function function, int offset, unsigned value) {
  return rn_sw_cuParamSetv(function, offset, &value, sizeof value);
}

rein_status rn_sw_cuParamSetf(rn_cu_function function, int offset, float value) {
  return rn_sw_cuParamSetv(function, offset, &value, sizeof value);
}

static rein_status copy_staged(rn_cu_function function, rn_sw_staged_launch *copy) {
  RN_SW_ENTER();
  STAGED(staged, function);
  RN_SW_CHECK(staged->block[0], "the block has no shape; call cuFuncSetBlockShape first");
  *copy = *staged;
  return REIN_OK;
}

rein_status rn_sw_cuLaunchGridAsync(rn_cu_function function, int width, int height,
                                    rn_cu_stream stream) {
  rn_sw_staged_launch staged;
  REIN_TRY(copy_staged(function, &staged));
  void *extra[] = {RN_CU_LAUNCH_PARAM_BUFFER_POINTER, staged.params, RN_CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &staged.param_bytes, RN_CU_LAUNCH_PARAM_END};
  return rn_sw_cuLaunchKernel(function, (unsigned)width, (unsigned)height, 1, staged.block[0],
                              staged.block[1], staged.block[2], staged.shared_bytes, stream, NULL,
                              extra);
}

rein_status rn_sw_cuLaunchGrid(rn_cu_function function, int width, int height) {
  return rn_sw_cuLaunchGridAsync(function, width, height, NULL);
}

rein_status rn_sw_cuLaunch(rn_cu_function function) {
  return rn_sw_cuLaunchGrid(function, 1, 1);
}
