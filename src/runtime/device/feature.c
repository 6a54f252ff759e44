#include "runtime/device/feature.h"

#include "base/error.h"

typedef struct feature_row {
  const char *words;
  int driver_version, target;
  rein_device_attribute_id attribute;
} feature_row;

static const feature_row features[] = {
#define ROW(name, number, ...) [number] = {__VA_ARGS__},
    REIN_FEATURES(ROW)
#undef ROW
};
_Static_assert(RN_COUNT(features) <= 64, "a set of features is 64 bits");

/* The optional entry points that features call. */
#define NEEDS(feature, entry)                                                                      \
  { REIN_FEATURE_##feature, #entry }
static const struct {
  rein_feature feature;
  const char *entry;
} needs[] = {
    NEEDS(CONDITIONAL_NODES, cuGraphAddNode),
    NEEDS(CONDITIONAL_NODES, cuGraphConditionalHandleCreate),
    NEEDS(SWITCH_NODES, cuGraphAddNode),
    NEEDS(SWITCH_NODES, cuGraphConditionalHandleCreate),
    NEEDS(GREEN_CONTEXTS, cuDeviceGetDevResource),
    NEEDS(GREEN_CONTEXTS, cuDevSmResourceSplitByCount),
    NEEDS(GREEN_CONTEXTS, cuDevResourceGenerateDesc),
    NEEDS(GREEN_CONTEXTS, cuGreenCtxCreate),
    NEEDS(GREEN_CONTEXTS, cuGreenCtxDestroy),
    NEEDS(GREEN_CONTEXTS, cuGreenCtxStreamCreate),
    NEEDS(OPENGL, cuGraphicsGLRegisterBuffer),
    NEEDS(OPENGL, cuGraphicsGLRegisterImage),
    NEEDS(OPENGL, cuGraphicsUnregisterResource),
    NEEDS(OPENGL, cuGraphicsMapResources),
    NEEDS(OPENGL, cuGraphicsUnmapResources),
    NEEDS(OPENGL, cuGraphicsResourceGetMappedPointer),
    NEEDS(OPENGL, cuGraphicsSubResourceGetMappedArray),
};

static const char *missing_entry(const rn_driver *driver, rein_feature feature) {
  for (size_t i = 0; i < RN_COUNT(needs); i++)
    if (needs[i].feature == feature && !rn_driver_has(driver, needs[i].entry))
      return needs[i].entry;
  return NULL;
}

static bool is_feature(rein_feature feature) {
  return (size_t)feature < RN_COUNT(features) && features[feature].words;
}

typedef enum obstacle { NO_OBSTACLE, NOT_IMPLEMENTED, OLD_DEVICE, OLD_DRIVER } obstacle;

/* Those that a new driver would not remove come first. */
static obstacle find_obstacle(const rn_device *device, rein_feature feature) {
  const feature_row *row = &features[feature];
  if (device->driver->capabilities.lacks & RN_FEATURE_BIT(feature)) return NOT_IMPLEMENTED;
  if (device->target < row->target) return OLD_DEVICE;
  if (device->driver->capabilities.driver_version < row->driver_version) return OLD_DRIVER;
  return missing_entry(device->driver, feature) ? OLD_DRIVER : NO_OBSTACLE;
}

rein_status rn_features_read(rn_device *device) {
  for (rein_feature feature = 0; feature < (rein_feature)RN_COUNT(features); feature++) {
    if (!is_feature(feature) || find_obstacle(device, feature) != NO_OBSTACLE) continue;
    int present = 1;
    if (features[feature].attribute)
      REIN_TRY(RN_DEVICE_CALL(device, cuDeviceGetAttribute, &present, features[feature].attribute,
                              device->raw));
    if (present) device->features |= RN_FEATURE_BIT(feature);
  }
  return REIN_OK;
}

void rn_explain_unsupported(const rn_device *device, rein_feature feature) {
  const feature_row *row = &features[feature];
  const char *missing = missing_entry(device->driver, feature);
  rn_error_set(REIN_ERROR_NOT_SUPPORTED, "%s (%s) does not support %s: ", device->name,
               device->model, row->words);
  switch (find_obstacle(device, feature)) {
  case OLD_DRIVER:
    rn_error_append("that needs a driver for CUDA %d.%d, and this one is for %d.%d%s%s; upgrade it",
                    RN_VERSION_PARTS(row->driver_version),
                    RN_VERSION_PARTS(device->driver->capabilities.driver_version),
                    missing ? " and lacks " : "", missing ? missing : "");
    return;
  case OLD_DEVICE:
    rn_error_append("that needs sm_%d, and it is sm_%d", row->target, device->target);
    break;
  case NOT_IMPLEMENTED: rn_error_append("its driver does not implement that"); break;
  case NO_OBSTACLE: rn_error_append("its attribute %d is 0", row->attribute); break;
  }
  rn_error_append("; use another device, or ask rein_device_supports first");
}

rein_status rn_feature_check(rein_feature feature) {
  if (is_feature(feature)) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%d is not a REIN_FEATURE_* constant of this version",
                 feature);
}
