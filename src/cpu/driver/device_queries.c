/* Questions about a device whose answers follow from its attributes. */
#include <ctype.h>
#include <stdlib.h>

#include <rein/device.h>

#include "cpu/driver/device.h"

enum { AFFINITY_BY_MULTIPROCESSORS = 0 };

/* Reads [DOMAIN:]BUS:DEVICE[.FUNCTION], in hexadecimal, into those four numbers. */
static bool read_bus_id(const char *text, unsigned long id[4]) {
  const char *colon = strchr(text, ':');
  memset(id, 0, 4 * sizeof *id);
  for (int part = colon && strchr(colon + 1, ':') ? 0 : 1; part < 4; part++) {
    char *end;
    if (!isxdigit((unsigned char)*text)) return false;
    id[part] = strtoul(text, &end, 16);
    if (!*end) return part >= 2;
    if (*end != (part < 2 ? ':' : '.')) return false;
    text = end + 1;
  }
  return false;
}

rein_status rn_sw_cuDeviceGetByPCIBusId(rn_cu_device *device, const char *text) {
  int count;
  REIN_TRY(rn_sw_cuDeviceGetCount(&count));
  RN_SW_REQUIRE(device);
  RN_SW_REQUIRE(text);
  unsigned long wanted[4], own[4];
  RN_SW_CHECK(read_bus_id(text, wanted), "\"%s\" is not a bus id, such as 0000:01:00.0", text);
  for (int candidate = 0; candidate < count; candidate++) {
    char id[32];
    REIN_TRY(rn_sw_cuDeviceGetPCIBusId(id, sizeof id, candidate));
    if (!read_bus_id(id, own) || memcmp(own, wanted, sizeof own) != 0) continue;
    *device = candidate;
    return REIN_OK;
  }
  return RN_SW_FAIL(REIN_ERROR_INVALID_DEVICE, "no device has the bus id %s", text);
}

/* CUdevprop is these attributes, as ints. */
rein_status rn_sw_cuDeviceGetProperties(void *properties, rn_cu_device device) {
  static const int members[] = {REIN_DEVICE_MAX_THREADS_PER_BLOCK,
                                REIN_DEVICE_MAX_BLOCK_DIM_X,
                                REIN_DEVICE_MAX_BLOCK_DIM_Y,
                                REIN_DEVICE_MAX_BLOCK_DIM_Z,
                                REIN_DEVICE_MAX_GRID_DIM_X,
                                REIN_DEVICE_MAX_GRID_DIM_Y,
                                REIN_DEVICE_MAX_GRID_DIM_Z,
                                REIN_DEVICE_MAX_SHARED_MEMORY_PER_BLOCK,
                                REIN_DEVICE_TOTAL_CONSTANT_MEMORY,
                                REIN_DEVICE_WARP_SIZE,
                                RN_CU_DEVICE_ATTRIBUTE_MAX_PITCH,
                                REIN_DEVICE_MAX_REGISTERS_PER_BLOCK,
                                REIN_DEVICE_CLOCK_RATE,
                                RN_CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT};
  RN_SW_REQUIRE(properties);
  for (size_t i = 0; i < RN_COUNT(members); i++)
    REIN_TRY(rn_sw_cuDeviceGetAttribute((int *)properties + i, members[i], device));
  return REIN_OK;
}

rein_status rn_sw_cuDeviceGetExecAffinitySupport(int *supported, int type, rn_cu_device device) {
  REIN_TRY(rn_sw_check_thread());
  RN_SW_REQUIRE(supported);
  REIN_TRY(rn_sw_check_device(device));
  RN_SW_CHECK(type == AFFINITY_BY_MULTIPROCESSORS, "there is no kind of affinity %d", type);
  *supported = 0;
  return REIN_OK;
}
