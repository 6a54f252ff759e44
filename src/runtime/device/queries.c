/* Finding a device, and what can be asked of one with no context. */
#include <ctype.h>
#include <strings.h>

#include "base/environment.h"
#include "base/log.h"
#include "object/object.h"
#include "runtime/device/backend.h"
#include "runtime/device/feature.h"

/* "", or ":" and a number of at most six digits. */
static bool parse_index(const char *text, size_t size, int32_t *index) {
  *index = 0;
  if (size == 0) return true;
  if (text[0] != ':' || size < 2 || size > 7) return false;
  for (size_t i = 1; i < size; i++) {
    if (!isdigit((unsigned char)text[i])) return false;
    *index = *index * 10 + (text[i] - '0');
  }
  return true;
}

static bool parse_name(const char *name, size_t size, rein_device *id) {
  for (id->kind = REIN_GPU; rn_backend_name(id->kind); id->kind++) {
    size_t prefix = strlen(rn_backend_name(id->kind));
    if (size >= prefix && strncasecmp(name, rn_backend_name(id->kind), prefix) == 0)
      return parse_index(name + prefix, size - prefix, &id->index);
  }
  return false;
}

static rein_device best_device(void) {
  rein_device gpu = {REIN_GPU, 0};
  rn_device *found;
  RN_DIVERTED(attempt);
  if (rn_device_get(gpu, &found) == REIN_OK) return gpu;
  rn_log(REIN_LOG_INFO, "\"auto\" found no GPU: %s", attempt.record.message);
  return (rein_device){REIN_CPU, 0};
}

rein_status rein_device_find(const char *name, rein_device *device) {
  RN_OUTPUT(device);
  const char *origin = name ? "" : " (from REIN_DEVICE)";
  if (!name) name = rn_env("REIN_DEVICE");
  if (!name) name = "gpu";

  /* A variable set by a script saved on Windows ends in a carriage return. */
  while (isspace((unsigned char)*name))
    name++;
  size_t size = strlen(name);
  while (size > 0 && isspace((unsigned char)name[size - 1]))
    size--;

  rein_device id;
  if (size == 4 && strncasecmp(name, "auto", size) == 0)
    id = best_device();
  else if (!parse_name(name, size, &id))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "\"%.80s\"%s is not a device; use gpu, gpu:N, cpu, cpu:N or auto", name, origin);
  RN_DEVICE(found, id);
  *device = found->id;
  return REIN_OK;
}

static rein_status read_uuid(const rn_device *device, rein_uuid *uuid) {
  rn_cu_uuid raw;
  REIN_TRY(RN_DEVICE_CALL(device, cuDeviceGetUuid_v2, &raw, device->raw));
  memcpy(uuid, &raw, sizeof *uuid);
  return REIN_OK;
}

rein_status rein_device_uuid(rein_device device, rein_uuid *uuid) {
  RN_OUTPUT(uuid);
  RN_DEVICE(self, device);
  return read_uuid(self, uuid);
}

/* Leaves `*device` alone if none of that kind has the UUID. */
static rein_status search_for_uuid(rein_device_kind kind, const rein_uuid *uuid,
                                   rein_device *device) {
  rn_device *devices;
  int count;
  REIN_TRY(rn_backend_devices(kind, &devices, &count));
  for (int i = 0; i < count && !device->kind; i++) {
    rein_uuid its;
    REIN_TRY(read_uuid(&devices[i], &its));
    if (memcmp(&its, uuid, sizeof its) == 0) *device = devices[i].id;
  }
  return REIN_OK;
}

/* The CPU comes first, since it needs no driver, and so that a GPU's failure is the last word. */
rein_status rein_device_find_uuid(const rein_uuid *uuid, rein_device *device) {
  RN_OUTPUT(device);
  RN_REQUIRE(uuid);
  rein_status status = search_for_uuid(REIN_CPU, uuid, device);
  bool has_no_cpu_device = status == REIN_ERROR_NO_DEVICE;
  if (has_no_cpu_device || (status == REIN_OK && !device->kind))
    status = search_for_uuid(REIN_GPU, uuid, device);
  if (device->kind) return REIN_OK;
  if (status == REIN_OK)
    status =
        RN_FAIL(REIN_ERROR_NO_DEVICE, "the other API may be using another maker's GPU, a software "
                                      "renderer, or a GPU that CUDA_VISIBLE_DEVICES hides");
  char hex[2 * sizeof uuid->bytes + 1];
  for (size_t i = 0; i < sizeof uuid->bytes; i++)
    rn_format(&hex[2 * i], 3, "%02x", uuid->bytes[i]);
  rn_error_prefix("no device has the UUID %.8s-%.4s-%.4s-%.4s-%s: ", hex, hex + 8, hex + 12,
                  hex + 16, hex + 20);
  return status;
}

rein_status rein_device_count(rein_device_kind kind, int32_t *count) {
  RN_OUTPUT(count);
  rn_device *devices;
  return rn_backend_devices(kind, &devices, count);
}

rein_status rein_device_name(rein_device device, const char **name) {
  RN_OUTPUT(name);
  RN_DEVICE(self, device);
  *name = self->model;
  return REIN_OK;
}

rein_status rein_device_describe(rein_device device, char *text, size_t capacity, size_t *length) {
  REIN_TRY(rn_text_output("", text, capacity, length));
  RN_DEVICE(self, device);
  char line[256];
  rn_format(line, sizeof line, "%s (%s, sm_%d, %zu MiB)", self->name, self->model, self->target,
            self->total_bytes / RN_MIB);
  return rn_text_output(line, text, capacity, length);
}

rein_status rein_device_attribute(rein_device device, rein_device_attribute_id id, int32_t *value) {
  RN_OUTPUT(value);
  RN_DEVICE(self, device);
  rein_status status = RN_DEVICE_CALL(self, cuDeviceGetAttribute, value, id, self->raw);
  if (status == REIN_ERROR_INVALID_VALUE) rn_error_prefix("there is no device attribute %d: ", id);
  return status;
}

rein_status rein_device_driver_version(rein_device device, int32_t *version) {
  RN_OUTPUT(version);
  RN_DEVICE(self, device);
  *version = self->driver->capabilities.driver_version;
  return REIN_OK;
}

rein_status rein_device_raw(rein_device device, int32_t *raw) {
  RN_OUTPUT(raw);
  RN_DEVICE(self, device);
  *raw = self->raw;
  return REIN_OK;
}

rein_status rein_device_supports(rein_device device, rein_feature feature, bool *supported) {
  RN_OUTPUT(supported);
  RN_DEVICE(self, device);
  REIN_TRY(rn_feature_check(feature));
  *supported = rn_device_has(self, feature);
  return REIN_OK;
}

rein_status rein_device_require(rein_device device, rein_feature feature) {
  RN_DEVICE(self, device);
  REIN_TRY(rn_feature_check(feature));
  return rn_require_feature(self, feature);
}
