/* The copies and fills that take no stream. Each is queued on the NULL stream and waited for. */
#include "cpu/driver/entry.h"

static rein_status then_wait(rein_status queued) {
  return queued == REIN_OK ? rn_sw_cuStreamSynchronize(NULL) : queued;
}

rein_status rn_sw_cuMemcpy(rn_cu_address to, rn_cu_address from, size_t size) {
  return then_wait(rn_sw_cuMemcpyAsync(to, from, size, NULL));
}

rein_status rn_sw_cuMemcpyHtoD(rn_cu_address to, const void *from, size_t size) {
  return then_wait(rn_sw_cuMemcpyHtoDAsync(to, from, size, NULL));
}

rein_status rn_sw_cuMemcpyDtoH(void *to, rn_cu_address from, size_t size) {
  return then_wait(rn_sw_cuMemcpyDtoHAsync(to, from, size, NULL));
}

rein_status rn_sw_cuMemcpyDtoD(rn_cu_address to, rn_cu_address from, size_t size) {
  return then_wait(rn_sw_cuMemcpyDtoDAsync(to, from, size, NULL));
}

rein_status rn_sw_cuMemcpyPeer(rn_cu_address to, rn_cu_context to_context, rn_cu_address from,
                               rn_cu_context from_context, size_t size) {
  return then_wait(rn_sw_cuMemcpyPeerAsync(to, to_context, from, from_context, size, NULL));
}

rein_status rn_sw_cuMemcpy2D(const rn_cu_copy_2d *copy) {
  return then_wait(rn_sw_cuMemcpy2DAsync(copy, NULL));
}

rein_status rn_sw_cuMemcpy3D(const rn_cu_copy_3d *copy) {
  return then_wait(rn_sw_cuMemcpy3DAsync(copy, NULL));
}

rein_status rn_sw_cuMemsetD8(rn_cu_address to, unsigned char value, size_t count) {
  return then_wait(rn_sw_cuMemsetD8Async(to, value, count, NULL));
}

rein_status rn_sw_cuMemsetD16(rn_cu_address to, unsigned short value, size_t count) {
  return then_wait(rn_sw_cuMemsetD16Async(to, value, count, NULL));
}

rein_status rn_sw_cuMemsetD32(rn_cu_address to, unsigned value, size_t count) {
  return then_wait(rn_sw_cuMemsetD32Async(to, value, count, NULL));
}

rein_status rn_sw_cuMemcpy2DUnaligned(const rn_cu_copy_2d *copy) {
  return rn_sw_cuMemcpy2D(copy);
}

rein_status rn_sw_cuMemsetD2D8(rn_cu_address to, size_t pitch, unsigned char value, size_t width,
                               size_t height) {
  return then_wait(rn_sw_cuMemsetD2D8Async(to, pitch, value, width, height, NULL));
}

rein_status rn_sw_cuMemsetD2D16(rn_cu_address to, size_t pitch, unsigned short value, size_t width,
                                size_t height) {
  return then_wait(rn_sw_cuMemsetD2D16Async(to, pitch, value, width, height, NULL));
}

rein_status rn_sw_cuMemsetD2D32(rn_cu_address to, size_t pitch, unsigned value, size_t width,
                                size_t height) {
  return then_wait(rn_sw_cuMemsetD2D32Async(to, pitch, value, width, height, NULL));
}
