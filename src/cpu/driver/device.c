#include "cpu/driver/device.h"

#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <rein/device.h>

#include "base/environment.h"
#include "base/page_store.h"
#include "base/process.h"
#include "base/text.h"
#include "cpu/driver/texture_limits.h"
#include "cpu/engine.h"
#include "cpu/memory/address_space.h"
#include "trace/trace.h"

/* CUDA 13.0 numbers its device attributes below this. Those not named below are features that the
 * device lacks, and read 0. */
#define ATTRIBUTE_LIMIT 148

static const uint32_t features[ATTRIBUTE_LIMIT] = {
    [REIN_DEVICE_INTEGRATED] = 1,
    [REIN_DEVICE_CAN_MAP_HOST_MEMORY] = 1,
    [REIN_DEVICE_CONCURRENT_KERNELS] = 1,
    [REIN_DEVICE_ASYNC_ENGINE_COUNT] = 2,
    [REIN_DEVICE_UNIFIED_ADDRESSING] = 1,
    [REIN_DEVICE_STREAM_PRIORITIES_SUPPORTED] = 1,
    [REIN_DEVICE_MANAGED_MEMORY] = 1,
    [REIN_DEVICE_CONCURRENT_MANAGED_ACCESS] = 1,
    [REIN_DEVICE_COOPERATIVE_LAUNCH] = 1,
    [REIN_DEVICE_HOST_REGISTER_SUPPORTED] = 1,
    [REIN_DEVICE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED] = 1,
    [REIN_DEVICE_READ_ONLY_HOST_REGISTER_SUPPORTED] = 1,
    [REIN_DEVICE_MEMORY_POOLS_SUPPORTED] = 1,
    [REIN_DEVICE_CAN_USE_64_BIT_STREAM_MEM_OPS] = 1,
    [RN_CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR] = 1,
    [RN_CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT] = 1,
    [RN_CU_DEVICE_ATTRIBUTE_HOST_NUMA_MEMORY_POOLS_SUPPORTED] = 1,
    [RN_CU_DEVICE_ATTRIBUTE_HOST_MEMORY_POOLS_SUPPORTED] = 1,
    /* These three are nominal. Programs divide by them, so they are not 0. */
    [REIN_DEVICE_L2_CACHE_SIZE] = RN_MIB,
    [REIN_DEVICE_MEMORY_CLOCK_RATE] = 1600000,
    [REIN_DEVICE_GLOBAL_MEMORY_BUS_WIDTH] = 128,
    [REIN_DEVICE_MAX_ACCESS_POLICY_WINDOW_SIZE] = 128 * RN_MIB, /* a window has no effect here */
    [RN_CU_DEVICE_ATTRIBUTE_GPU_OVERLAP] = 1,
    [RN_CU_DEVICE_ATTRIBUTE_MAX_PITCH] = INT_MAX,
    [RN_CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM] = 1,
};

static uint32_t model_attribute(int attribute) {
  const rn_cpu_device_model *model = &rn_cpu_model;
  switch (attribute) {
  case REIN_DEVICE_MAX_THREADS_PER_BLOCK: return model->block.threads;
  case REIN_DEVICE_MAX_BLOCK_DIM_X: return model->block.size[0];
  case REIN_DEVICE_MAX_BLOCK_DIM_Y: return model->block.size[1];
  case REIN_DEVICE_MAX_BLOCK_DIM_Z: return model->block.size[2];
  case REIN_DEVICE_MAX_GRID_DIM_X: return model->grid_size[0];
  case REIN_DEVICE_MAX_GRID_DIM_Y: return model->grid_size[1];
  case REIN_DEVICE_MAX_GRID_DIM_Z: return model->grid_size[2];
  case REIN_DEVICE_MAX_SHARED_MEMORY_PER_BLOCK: return model->block.shared_bytes;
  case REIN_DEVICE_TOTAL_CONSTANT_MEMORY: return model->constant_bytes;
  case REIN_DEVICE_WARP_SIZE: return model->warp_size;
  case REIN_DEVICE_MAX_REGISTERS_PER_BLOCK: return model->block.registers;
  case REIN_DEVICE_CLOCK_RATE: return model->clock_khz;
  case REIN_DEVICE_MAX_THREADS_PER_MULTIPROCESSOR: return model->multiprocessor.threads;
  case REIN_DEVICE_COMPUTE_CAPABILITY_MAJOR: return (uint32_t)model->target / 10;
  case REIN_DEVICE_COMPUTE_CAPABILITY_MINOR: return (uint32_t)model->target % 10;
  case REIN_DEVICE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return model->multiprocessor.shared_bytes;
  case REIN_DEVICE_MAX_REGISTERS_PER_MULTIPROCESSOR: return model->multiprocessor.registers;
  case REIN_DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return model->block.shared_bytes_opt_in;
  case REIN_DEVICE_MAX_BLOCKS_PER_MULTIPROCESSOR: return model->multiprocessor.blocks;
  case REIN_DEVICE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
  case REIN_DEVICE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED: return rn_page_store_remaps;
  default: return features[attribute] | rn_sw_texture_attribute(attribute);
  }
}

/* Read once, as a device must not vanish. */
static rein_status count_devices(int *count) {
  static atomic_int known;
  if ((*count = known)) return REIN_OK;
  const char *setting = rn_env("REIN_CPU_DEVICES");
  char *end = NULL;
  long number = setting ? strtol(setting, &end, 10) : 1;
  RN_SW_CHECK(!setting ||
                  (!end[strspn(end, " \t\r\n")] && number >= 1 && number <= RN_SW_MOST_DEVICES),
              "REIN_CPU_DEVICES is \"%.40s\"; set it to a number from 1 to %d", setting,
              RN_SW_MOST_DEVICES);
  known = *count = (int)number;
  return REIN_OK;
}

rein_status rn_sw_check_device(rn_cu_device device) {
  int count;
  REIN_TRY(count_devices(&count));
  if (device >= 0 && device < count) return REIN_OK;
  return RN_SW_FAIL(REIN_ERROR_INVALID_DEVICE, "there is no device %d", device);
}

static bool parse_size(const char *text, uint64_t *bytes) {
  static const char suffixes[] = "KkMmGg";
  if (*text < '0' || *text > '9') return false;
  char *end;
  uint64_t number = strtoull(text, &end, 10);
  const char *suffix = *end ? strchr(suffixes, *end) : NULL;
  int shift = suffix ? 10 * (int)((suffix - suffixes) / 2 + 1) : 0;
  *bytes = number > UINT64_MAX >> shift ? UINT64_MAX : number << shift;
  return !end[suffix != NULL];
}

rein_status rn_sw_device_memory(uint64_t *bytes) {
  const char *setting = rn_env("REIN_CPU_MEMORY");
  uint64_t limit = UINT64_MAX, host = rn_host_memory();
  RN_SW_CHECK(!setting || parse_size(setting, &limit),
              "REIN_CPU_MEMORY is \"%s\"; set it to a number of bytes, such as 65536, 512M or 2G",
              setting);
  *bytes = RN_MIN(limit, host);
  return REIN_OK;
}

uint64_t rn_sw_physical_bytes;

uint64_t rn_sw_free_bytes(uint64_t total) {
  uint64_t used = rn_cpu_memory_used() + rn_sw_physical_bytes;
  return used < total ? total - used : 0;
}

rein_status rn_sw_check_room(uint64_t size, uint64_t total) {
  if (size <= rn_sw_free_bytes(total)) return REIN_OK;
  return RN_SW_FAIL(REIN_ERROR_OUT_OF_MEMORY,
                    "%" PRIu64 " bytes do not fit: the device has %" PRIu64 " free of %" PRIu64,
                    size, rn_sw_free_bytes(total), total);
}

unsigned rn_sw_resident_blocks(unsigned threads, uint64_t shared_bytes) {
  uint64_t blocks =
      rn_cpu_model.multiprocessor.threads / rn_align_up(threads, rn_cpu_model.warp_size);
  if (shared_bytes) blocks = RN_MIN(blocks, rn_cpu_model.block.shared_bytes_opt_in / shared_bytes);
  return (unsigned)RN_MIN(blocks, rn_cpu_model.multiprocessor.blocks);
}

rein_status rn_sw_check_cache_preference(int preference) {
  RN_SW_CHECK(preference >= 0 && preference <= RN_CU_FUNC_CACHE_PREFER_EQUAL,
              "there is no cache preference %d", preference);
  return REIN_OK;
}

rein_status rn_sw_cuInit(unsigned flags) {
  REIN_TRY(rn_sw_check_thread());
  REIN_TRY(rn_sw_check_flags(flags, 0));
  if (rn_trace_problem()) return RN_SW_FAIL(REIN_ERROR_OPERATING_SYSTEM, "%s", rn_trace_problem());
  return rn_process_use();
}

rein_status rn_sw_cuDriverGetVersion(int *version) {
  RN_SW_REQUIRE(version);
  *version = RN_SW_VERSION;
  return REIN_OK;
}

rein_status rn_sw_cuDeviceGetCount(int *count) {
  REIN_TRY(rn_sw_check_thread());
  RN_SW_REQUIRE(count);
  return count_devices(count);
}

static rein_status check_query(const void *output, rn_cu_device device) {
  REIN_TRY(rn_sw_check_thread());
  RN_SW_REQUIRE(output);
  return rn_sw_check_device(device);
}

rein_status rn_sw_cuDeviceGet(rn_cu_device *device, int ordinal) {
  REIN_TRY(check_query(device, ordinal));
  *device = ordinal;
  return REIN_OK;
}

rein_status rn_sw_cuDeviceGetName(char *name, int capacity, rn_cu_device device) {
  REIN_TRY(check_query(name, device));
  RN_SW_CHECK(capacity > 0, "there is no room for the name");
  rn_format(name, (size_t)capacity, "rein CPU device");
  return REIN_OK;
}

static int attribute_of(rn_cu_device device, int attribute) {
  switch (attribute) {
  case REIN_DEVICE_MULTIPROCESSOR_COUNT: return (int)rn_cpu_multiprocessors();
  case REIN_DEVICE_PCI_DEVICE_ID: return device; /* Programs tell devices apart by this. */
  default: return (int)model_attribute(attribute);
  }
}

rein_status rn_sw_cuDeviceGetAttribute(int *value, int attribute, rn_cu_device device) {
  REIN_TRY(check_query(value, device));
  RN_SW_CHECK(attribute > 0 && attribute < ATTRIBUTE_LIMIT, "there is no attribute %d", attribute);
  *value = attribute_of(device, attribute);
  return REIN_OK;
}

rein_status rn_sw_cuDeviceTotalMem(size_t *bytes, rn_cu_device device) {
  REIN_TRY(check_query(bytes, device));
  uint64_t total;
  REIN_TRY(rn_sw_device_memory(&total));
  *bytes = total;
  return REIN_OK;
}

rein_status rn_sw_cuDeviceComputeCapability(int *major, int *minor, rn_cu_device device) {
  REIN_TRY(rn_sw_cuDeviceGetAttribute(major, REIN_DEVICE_COMPUTE_CAPABILITY_MAJOR, device));
  return rn_sw_cuDeviceGetAttribute(minor, REIN_DEVICE_COMPUTE_CAPABILITY_MINOR, device);
}

/* The last byte is the device's ordinal. */
rein_status rn_sw_cuDeviceGetUuid(rn_cu_uuid *uuid, rn_cu_device device) {
  REIN_TRY(check_query(uuid, device));
  *uuid = (rn_cu_uuid){"rein CPU device"};
  uuid->bytes[sizeof uuid->bytes - 1] = (char)device;
  return REIN_OK;
}

rein_status rn_sw_cuDeviceGetUuid_v2(rn_cu_uuid *uuid, rn_cu_device device) {
  return rn_sw_cuDeviceGetUuid(uuid, device);
}

rein_status rn_sw_cuDeviceGetPCIBusId(char *text, int capacity, rn_cu_device device) {
  REIN_TRY(check_query(text, device));
  RN_SW_CHECK(capacity > 0, "there is no room for the text");
  rn_format(text, (size_t)capacity, "%04x:%02x:%02x.0",
            attribute_of(device, REIN_DEVICE_PCI_DOMAIN_ID),
            attribute_of(device, REIN_DEVICE_PCI_BUS_ID),
            attribute_of(device, REIN_DEVICE_PCI_DEVICE_ID));
  return REIN_OK;
}
