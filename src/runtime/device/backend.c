#include "runtime/device/backend.h"

#include "base/alloc.h"
#include "base/log.h"
#include "base/process.h"
#include "cpu/driver.h"
#include "driver/statuses.h"
#include "object/object.h"
#include "runtime/device/feature.h"
#include "trace/driver/traced_driver.h"
#include "trace/trace.h"

typedef struct backend {
  const char *name;
  rein_status (*open)(const rn_driver **driver);
  _Atomic(rn_device *) devices;
  int count;
} backend;

static rein_status open_cpu(const rn_driver **driver) {
  *driver = rn_cpu_driver();
  if (*driver) return (*driver)->cuInit(0);
  return RN_FAIL(REIN_ERROR_NO_DEVICE, "there is no CPU device, because this rein was built with "
                                       "REIN_CPU_DEVICE=OFF; build it with that on, or use a GPU");
}

static rn_mutex start_lock = RN_MUTEX_INIT;
static backend backends[] = {
    [REIN_GPU] = {.name = "gpu", .open = rn_driver_load},
    [REIN_CPU] = {.name = "cpu", .open = open_cpu},
};

const char *rn_backend_name(rein_device_kind kind) {
  return (size_t)kind < RN_COUNT(backends) ? backends[kind].name : NULL;
}

static rein_status read_limits(rn_device *device) {
  int major, minor;
  const struct {
    int *value;
    rein_device_attribute_id id;
  } wanted[] = {
      {&major, REIN_DEVICE_COMPUTE_CAPABILITY_MAJOR},
      {&minor, REIN_DEVICE_COMPUTE_CAPABILITY_MINOR},
      {&device->max_grid[0], REIN_DEVICE_MAX_GRID_DIM_X},
      {&device->max_grid[1], REIN_DEVICE_MAX_GRID_DIM_Y},
      {&device->max_grid[2], REIN_DEVICE_MAX_GRID_DIM_Z},
      {&device->max_block[0], REIN_DEVICE_MAX_BLOCK_DIM_X},
      {&device->max_block[1], REIN_DEVICE_MAX_BLOCK_DIM_Y},
      {&device->max_block[2], REIN_DEVICE_MAX_BLOCK_DIM_Z},
      {&device->max_block_threads, REIN_DEVICE_MAX_THREADS_PER_BLOCK},
      {&device->max_shared_bytes, REIN_DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
      {&device->multiprocessors, REIN_DEVICE_MULTIPROCESSOR_COUNT},
      {&device->has_virtual_memory, REIN_DEVICE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED},
      {&device->has_rdma, RN_CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED},
  };
  for (size_t i = 0; i < RN_COUNT(wanted); i++)
    REIN_TRY(
        RN_DEVICE_CALL(device, cuDeviceGetAttribute, wanted[i].value, wanted[i].id, device->raw));
  device->target = 10 * major + minor;
  return rn_features_read(device);
}

static rein_status init_device(rn_device *device, const rn_driver *driver, rein_device id) {
  *device = (rn_device){.id = id,
                        .driver = driver,
                        .lock = RN_MUTEX_INIT,
                        .closed = RN_CONDITION_INIT,
                        .reset_lock = RN_MUTEX_INIT};
  rn_list_init(&device->contexts);
  rn_format(device->name, sizeof device->name, "%s:%d", rn_backend_name(id.kind), id.index);
  REIN_TRY(RN_DEVICE_CALL(device, cuDeviceGet, &device->raw, id.index));
  REIN_TRY(RN_DEVICE_CALL(device, cuDeviceGetName, device->model, (int)sizeof device->model - 1,
                          device->raw));
  REIN_TRY(RN_DEVICE_CALL(device, cuDeviceTotalMem, &device->total_bytes, device->raw));
  return read_limits(device);
}

static rein_status start(rein_device_kind kind, bool *started, const char **warning) {
  backend *self = &backends[kind];
  RN_LOCKED(&start_lock);
  if (atomic_load(&self->devices)) return REIN_OK;

  const rn_driver *driver;
  REIN_TRY(self->open(&driver));
  if (rn_tracing() && !driver->capabilities.traces_itself)
    driver = rn_traced_driver(driver, warning);
  int count = 0;
  rein_status status = driver->cuDeviceGetCount(&count);
  rn_cu_detail cause;
  if (status != REIN_OK && driver->detail && driver->detail(NULL, status, &cause))
    return RN_FAIL(status, "%s", cause.text);
  if (status != REIN_OK) {
    rn_error_set(status, "cuDeviceGetCount failed: %s", rein_status_meaning(status));
    rn_error_append_status(status);
    return status;
  }
  if (count < 1) return RN_FAIL(REIN_ERROR_NO_DEVICE, "the driver found no GPU");

  rn_device *devices = rn_alloc_array((size_t)count, sizeof *devices);
  if (!devices) return rn_fail_memory();
  for (int i = 0; i < count && status == REIN_OK; i++)
    status = init_device(&devices[i], driver, (rein_device){kind, i});
  if (status != REIN_OK) {
    rn_free(devices);
    return status;
  }
  self->count = count;
  atomic_store(&self->devices, devices);
  *started = true;
  return REIN_OK;
}

rein_status rn_backend_devices(rein_device_kind kind, rn_device **devices, int *count) {
  REIN_TRY(rn_process_use());
  if (rn_in_callback) return rn_fail_in_callback();
  if (!rn_backend_name(kind))
    return RN_FAIL(
        REIN_ERROR_INVALID_DEVICE,
        "the device's kind is %d, not REIN_GPU or REIN_CPU; get a device from rein_device_find",
        kind);

  backend *self = &backends[kind];
  bool started = false;
  const char *warning = NULL;
  if (rn_trace_problem()) return RN_FAIL(REIN_ERROR_OPERATING_SYSTEM, "%s", rn_trace_problem());
  rein_status status = atomic_load(&self->devices) ? REIN_OK : start(kind, &started, &warning);
  if (warning) rn_log(REIN_LOG_WARNING, "%s", warning);
  if (status != REIN_OK) {
    if (kind == REIN_GPU && rn_cpu_driver())
      rn_error_append("; to run on the CPU instead, set REIN_DEVICE=cpu");
    return status;
  }
  *devices = atomic_load(&self->devices);
  *count = self->count;
  for (int i = 0; started && i < self->count; i++)
    rn_log(REIN_LOG_INFO, "found %s, %s", (*devices)[i].name, (*devices)[i].model);
  return REIN_OK;
}

rein_status rn_device_get(rein_device id, rn_device **device) {
  rn_device *devices;
  int count;
  REIN_TRY(rn_backend_devices(id.kind, &devices, &count));
  if (id.index < 0 || id.index >= count)
    return RN_FAIL(REIN_ERROR_INVALID_DEVICE, "there is no %s:%d; the last is %s",
                   rn_backend_name(id.kind), id.index, devices[count - 1].name);
  *device = &devices[id.index];
  return REIN_OK;
}
