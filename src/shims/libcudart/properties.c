#include "shims/libcudart/properties.h"

#include "shims/libcudart/call.h"

static const struct member {
  size_t offset, element_size;
  int attributes[3];
} members[] = {
#define RN_PROPERTY(type, name, ...)                                                               \
  {offsetof(rn_rt_properties, name), sizeof(type), {__VA_ARGS__}},
#include "shims/libcudart/properties.def"
#undef RN_PROPERTY
};

/* An attribute that an older driver does not know reads 0. */
static void read_member(const struct member *member, int device, rn_rt_properties *properties) {
  for (size_t i = 0; i < RN_COUNT(member->attributes) && member->attributes[i]; i++) {
    int value = 0;
    DRIVER->cuDeviceGetAttribute(&value, member->attributes[i], device);
    size_t wide = (unsigned)value, size = member->element_size;
    memcpy((char *)properties + member->offset + i * size,
           size == sizeof wide ? (void *)&wide : &value, size);
  }
}

RN_RT_QUERY(cudaGetDeviceProperties, (rn_rt_properties *, properties), (int, device)) {
  RN_RT_REQUIRE(properties);
  *properties = (rn_rt_properties){0};
  REIN_TRY(DRIVER->cuDeviceGetName(properties->name, sizeof properties->name, device));
  REIN_TRY(DRIVER->cuDeviceGetUuid_v2(&properties->uuid, device));
  REIN_TRY(DRIVER->cuDeviceTotalMem(&properties->totalGlobalMem, device));
  for (size_t i = 0; i < RN_COUNT(members); i++)
    read_member(&members[i], device, properties);
  return REIN_OK;
}

#if RN_RT_VERSION < 13000
RN_RT_QUERY(cudaGetDeviceProperties_v2, (rn_rt_properties *, properties), (int, device)) {
  return cudaGetDeviceProperties(properties, device);
}
#endif

static int score(const rn_rt_properties *has, const rn_rt_properties *wanted) {
  return (strncmp(has->name, wanted->name, sizeof has->name) == 0) +
         (10L * *has->major + *has->minor >= 10L * *wanted->major + *wanted->minor) +
         (has->totalGlobalMem >= wanted->totalGlobalMem);
}

RN_RT_QUERY(cudaChooseDevice, (int *, chosen), (const rn_rt_properties *, wanted)) {
  RN_RT_REQUIRE(chosen && wanted);
  int count, best = -1;
  REIN_TRY(DRIVER->cuDeviceGetCount(&count));
  for (int device = 0; device < count; device++) {
    rn_rt_properties has = {0};
    REIN_TRY(cudaGetDeviceProperties(&has, device));
    if (score(&has, wanted) <= best) continue;
    best = score(&has, wanted);
    *chosen = device;
  }
  return REIN_OK;
}
