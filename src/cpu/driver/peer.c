/* CPU devices share the host's memory, so each is a peer of every other. */
#include "cpu/driver/context.h"

rein_status rn_sw_cuDeviceCanAccessPeer(int *can, rn_cu_device device, rn_cu_device peer) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(can);
  REIN_TRY(rn_sw_check_device(device));
  REIN_TRY(rn_sw_check_device(peer));
  *can = device != peer;
  return REIN_OK;
}

static bool is_live(unsigned long long serial) {
  RN_LIST_EACH (rn_sw_context, context, &rn_sw_contexts, object.sibling) {
    if (context->serial == serial) return true;
  }
  return false;
}

static bool has_peer(const rn_sw_context *context, const rn_sw_context *peer) {
  for (size_t i = 0; i < RN_COUNT(context->peers); i++)
    if (context->peers[i] == peer->serial) return true;
  return false;
}

rein_status rn_sw_cuCtxEnablePeerAccess(rn_cu_context peer, unsigned flags) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(self, NULL);
  if (!peer) return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "the peer is NULL");
  RN_SW_CONTEXT(other, peer);
  REIN_TRY(rn_sw_check_flags(flags, 0));
  if (other->device == self->device)
    return RN_SW_FAIL(REIN_ERROR_PEER_ACCESS_UNSUPPORTED, "the peer is on the same device");
  if (has_peer(self, other))
    return RN_SW_FAIL(REIN_ERROR_PEER_ACCESS_ALREADY_ENABLED, "the peer is enabled already");
  for (size_t i = 0; i < RN_COUNT(self->peers); i++) {
    if (is_live(self->peers[i])) continue;
    self->peers[i] = other->serial;
    return REIN_OK;
  }
  return RN_SW_FAIL(REIN_ERROR_TOO_MANY_PEERS, "a context has at most %zu peers",
                    RN_COUNT(self->peers));
}

rein_status rn_sw_cuCtxDisablePeerAccess(rn_cu_context peer) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(self, NULL);
  if (!peer) return RN_SW_FAIL(REIN_ERROR_INVALID_CONTEXT, "the peer is NULL");
  RN_SW_CONTEXT(other, peer);
  if (!has_peer(self, other))
    return RN_SW_FAIL(REIN_ERROR_PEER_ACCESS_NOT_ENABLED, "the peer is not enabled");
  for (size_t i = 0; i < RN_COUNT(self->peers); i++)
    if (self->peers[i] == other->serial) self->peers[i] = 0;
  return REIN_OK;
}

rein_status rn_sw_cuDeviceGetP2PAttribute(int *value, int attribute, rn_cu_device from,
                                          rn_cu_device to) {
  static const int answers[] = {[RN_CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK] = 0,
                                [RN_CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED] = 1,
                                [RN_CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED] = 1,
                                [RN_CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED] = 1,
                                [RN_CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED] =
                                    0};
  RN_SW_REQUIRE(value);
  int distinct;
  REIN_TRY(rn_sw_cuDeviceCanAccessPeer(&distinct, from, to));
  if (!distinct) return RN_SW_FAIL(REIN_ERROR_INVALID_DEVICE, "a device is not its own peer");
  RN_SW_CHECK(attribute && (size_t)attribute < RN_COUNT(answers), "there is no attribute %d",
              attribute);
  *value = answers[attribute];
  return REIN_OK;
}

static rein_status check_context(rn_cu_context handle) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, handle);
  return REIN_OK;
}

rein_status rn_sw_cuMemcpyPeerAsync(rn_cu_address to, rn_cu_context to_context, rn_cu_address from,
                                    rn_cu_context from_context, size_t size, rn_cu_stream stream) {
  REIN_TRY(check_context(to_context));
  REIN_TRY(check_context(from_context));
  return rn_sw_cuMemcpyAsync(to, from, size, stream);
}
