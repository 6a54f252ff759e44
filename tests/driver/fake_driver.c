/* A stand-in for libcuda with two devices. $FAKE_DRIVER, read at each call, says how it misbehaves,
 * and $FAKE_VERSION which CUDA it claims to be. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/abi.h"

typedef void (*entry)(void);
rein_status cuDriverGetVersion(int *version);
rein_status cuGetProcAddress_v2(const char *name, entry *found, int version, uint64_t flags,
                                int *outcome);

static bool is(const char *behaviour) {
  const char *chosen = getenv("FAKE_DRIVER");
  return chosen && strcmp(chosen, behaviour) == 0;
}

/* Serves as every entry point that has nothing to write. */
static rein_status outcome_of_any_call(void) {
  if (is("must not be called")) _exit(EXIT_FAILURE);
  if (is("stub")) return REIN_ERROR_STUB_LIBRARY;
  return is("shut down") ? REIN_ERROR_DEINITIALIZED : REIN_OK;
}

static int own_version(void) {
  const char *chosen = getenv("FAKE_VERSION");
  return chosen ? (int)strtol(chosen, NULL, 10) : 13000;
}

rein_status cuDriverGetVersion(int *version) {
  *version = own_version();
  return outcome_of_any_call();
}

static rein_status init(unsigned flags) {
  (void)flags;
  if (is("mismatch")) return REIN_ERROR_SYSTEM_DRIVER_MISMATCH;
  return is("no device") ? REIN_ERROR_NO_DEVICE : outcome_of_any_call();
}

static rein_status count_devices(int *count) {
  *count = is("zero devices") ? 0 : 2;
  return outcome_of_any_call();
}

static rein_status get_device(rn_cu_device *device, int ordinal) {
  *device = 100 + ordinal;
  return outcome_of_any_call();
}

static rein_status get_name(char *name, int capacity, rn_cu_device device) {
  snprintf(name, (size_t)capacity, "Fake \"%d\"\\\t\xc3\xa9\xff", device);
  return outcome_of_any_call();
}

static rein_status get_attribute(int *value, int attribute, rn_cu_device device) {
  (void)attribute, (void)device;
  *value = 8;
  return outcome_of_any_call();
}

static rein_status write_number(uint64_t *number) {
  *number = 1 << 30;
  return outcome_of_any_call();
}

static rein_status write_zero(void **pointer) {
  *pointer = NULL;
  return outcome_of_any_call();
}

static rein_status get_context_id(rn_cu_context context, uint64_t *id) {
  (void)context;
  return write_number(id);
}

static const struct {
  const char *name;
  entry function;
} entries[] = {
    {"cuInit", (entry)init},
    {"cuDriverGetVersion", (entry)cuDriverGetVersion},
    {"cuDeviceGetCount", (entry)count_devices},
    {"cuDeviceGet", (entry)get_device},
    {"cuDeviceGetName", (entry)get_name},
    {"cuDeviceGetAttribute", (entry)get_attribute},
    {"cuDeviceTotalMem", (entry)write_number},
    {"cuDevicePrimaryCtxRetain", (entry)write_number},
    {"cuCtxCreate", (entry)write_number},
    {"cuCtxGetCurrent", (entry)write_zero},
    {"cuCtxGetId", (entry)get_context_id},
    {"cuEventCreate", (entry)write_number},
};

rein_status cuGetProcAddress_v2(const char *name, entry *found, int version, uint64_t flags,
                                int *outcome) {
  /* CUDA 13 gave this name another signature, so asking for the newest version is a mistake. */
  if (strcmp(name, "cuCtxSynchronize") == 0 && version >= 13000) _exit(EXIT_FAILURE);
  if (version > own_version() || flags != 0) return REIN_ERROR_INVALID_VALUE;
  *found = (entry)outcome_of_any_call;
  for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
    if (strcmp(name, entries[i].name) == 0) *found = entries[i].function;
  if (is(name)) *found = NULL;
  if (outcome) *outcome = !*found;
  return REIN_OK;
}
