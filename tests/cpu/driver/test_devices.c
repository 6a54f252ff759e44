#include <stdlib.h>

#include <rein/device.h>

#include "cpu/driver/raw.h"

static void statuses_have_names_and_meanings(void **state) {
  (void)state;
  const char *name = "", *meaning = "", *other = "";
  succeeds(cuGetErrorName(REIN_OK, &name));
  assert_string_equal(name, "CUDA_SUCCESS");
  succeeds(cuGetErrorName(REIN_ERROR_NOT_READY, &name));
  assert_string_equal(name, "CUDA_ERROR_NOT_READY");
  succeeds(cuGetErrorString(REIN_ERROR_OUT_OF_MEMORY, &meaning));
  succeeds(cuGetErrorString(REIN_ERROR_NOT_READY, &other));
  assert_contains(meaning, "memory");
  assert_string_not_equal(meaning, other);
  answers(cuGetErrorName(REIN_ERROR_ARGUMENT_MISMATCH, &name), INVALID_VALUE);
  answers(cuGetErrorString(REIN_ERROR_ARGUMENT_MISMATCH, &meaning), INVALID_VALUE);
  expect_equal(name, NULL);
  expect_equal(meaning, NULL);
}

static void a_device_agrees_with_itself(void **state) {
  (void)state;
  int version = 0, major = 0, minor = -1;
  size_t total = 0, free_bytes = 0, in_context = 0;
  char name[256] = "";
  succeeds(cuDriverGetVersion(&version));
  expect_equal(version, cu->capabilities.driver_version);
  succeeds(cuDeviceGetName(name, sizeof name, 0));
  expect_equal(strlen(name) > 0, true);
  succeeds(cuDeviceComputeCapability(&major, &minor, 0));
  expect_equal(major, device_attribute(REIN_DEVICE_COMPUTE_CAPABILITY_MAJOR));
  expect_equal(minor, device_attribute(REIN_DEVICE_COMPUTE_CAPABILITY_MINOR));
  succeeds(cuDeviceTotalMem(&total, 0));
  succeeds(cuMemGetInfo(&free_bytes, &in_context));
  expect_equal(free_bytes > 0 && free_bytes <= total, true);
  expect_equal(device_attribute(RN_CU_DEVICE_ATTRIBUTE_MAX_PITCH) > 0, true);
}

typedef struct identity {
  rn_cu_uuid first_uuid, uuid;
  char bus[32];
} identity;

static identity identity_of(rn_cu_device device) {
  static const int parts[] = {REIN_DEVICE_PCI_DOMAIN_ID, REIN_DEVICE_PCI_BUS_ID,
                              REIN_DEVICE_PCI_DEVICE_ID};
  static const rn_cu_uuid zero;
  identity it = {0};
  succeeds(cuDeviceGetUuid(&it.first_uuid, device));
  succeeds(cuDeviceGetUuid_v2(&it.uuid, device));
  assert_memory_not_equal(&it.first_uuid, &zero, sizeof zero);
  succeeds(cuDeviceGetPCIBusId(it.bus, sizeof it.bus, device));
  char *rest = it.bus;
  for (size_t i = 0; i < 3; i++, rest++) {
    int number = -1;
    succeeds(cuDeviceGetAttribute(&number, parts[i], device));
    expect_equal(strtol(rest, &rest, 16), number);
  }
  return it;
}

static void each_device_has_its_own_identity(void **state) {
  (void)state;
  int count = 0;
  succeeds(cuDeviceGetCount(&count));
  identity first = identity_of(0);
  for (int device = 1; device < count; device++) {
    identity other = identity_of(device);
    assert_memory_not_equal(&other.uuid, &first.uuid, sizeof first.uuid);
    assert_string_not_equal(other.bus, first.bus);
  }
  answers(cuDeviceGetPCIBusId(first.bus, sizeof first.bus, count), INVALID_DEVICE);
}

static void a_peer_is_enabled_once(void **state) {
  (void)state;
  int count = 0, can = -1;
  rn_cu_context peer;
  succeeds(cuDeviceGetCount(&count));
  answers(cuDeviceCanAccessPeer(&can, 0, count), INVALID_DEVICE);
  if (count < 2) return;
  succeeds(cuDeviceCanAccessPeer(&can, 0, 1));
  succeeds(cuDevicePrimaryCtxRetain(&peer, 1));
  if (can) {
    answers(cuCtxEnablePeerAccess(peer, 1), INVALID_VALUE);
    succeeds(cuCtxEnablePeerAccess(peer, 0));
    answers(cuCtxEnablePeerAccess(peer, 0), PEER_ACCESS_ALREADY_ENABLED);
    succeeds(cuDeviceGetP2PAttribute(&can, RN_CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 1));
    expect_equal(can, 1);
    succeeds(cuCtxDisablePeerAccess(peer));
    answers(cuCtxDisablePeerAccess(peer), PEER_ACCESS_NOT_ENABLED);
  } else {
    answers(cuCtxEnablePeerAccess(peer, 0), PEER_ACCESS_UNSUPPORTED);
  }
  succeeds(cuDevicePrimaryCtxRelease(1));
}

static void a_context_and_its_streams_know_their_device(void **state) {
  (void)state;
  int count = 0;
  rn_cu_device found = -1;
  rn_cu_context last;
  SKIP_WITHOUT(cuCtxGetDevice_v2);
  succeeds(cuDeviceGetCount(&count));
  succeeds(cuCtxCreate(&last, 0, count - 1));
  succeeds(cuCtxGetDevice(&found));
  expect_equal(found, count - 1);
  succeeds(cuCtxGetDevice_v2(&found, primary));
  expect_equal(found, 0);
  succeeds(cuStreamGetDevice(NULL, &found));
  expect_equal(found, count - 1);
  succeeds(cuStreamGetDevice(stream, &found));
  expect_equal(found, 0);
  succeeds(cuCtxDestroy(last));
}

int main(void) {
  setenv("REIN_CPU_DEVICES", "2", 1);
  const struct CMUnitTest tests[] = {
      RAW_TEST(statuses_have_names_and_meanings),
      RAW_TEST(a_device_agrees_with_itself),
      RAW_TEST(each_device_has_its_own_identity),
      RAW_TEST(a_peer_is_enabled_once),
      RAW_TEST(a_context_and_its_streams_know_their_device),
  };
  return RUN_RAW_TESTS(tests);
}
