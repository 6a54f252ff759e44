/* Access policies for the L2 cache. */
#include <rein/l2.h>

#include "memory/buffer.h"
#include "object/descriptor.h"
#include "runtime/device/feature.h"

#define INVALID(...) RN_FAIL(REIN_ERROR_INVALID_VALUE, __VA_ARGS__)

static rein_status read_properties(const rein_l2_policy_desc *policy,
                                   rn_cu_attribute_value *value) {
  static const int properties[] = {[REIN_L2_NORMAL] = RN_CU_ACCESS_PROPERTY_NORMAL,
                                   [REIN_L2_STREAMING] = RN_CU_ACCESS_PROPERTY_STREAMING,
                                   [REIN_L2_PERSISTING] = RN_CU_ACCESS_PROPERTY_PERSISTING};
  if (!(policy->hit_ratio >= 0 && policy->hit_ratio <= 1))
    return INVALID("`hit_ratio` is %g, but must be from 0 to 1", (double)policy->hit_ratio);
  if (policy->hit < 0 || policy->hit > REIN_L2_PERSISTING)
    return INVALID("`hit` is %d; set it to a REIN_L2_* constant", policy->hit);
  if (policy->miss < 0 || policy->miss > REIN_L2_STREAMING)
    return INVALID("`miss` is %d; set it to REIN_L2_NORMAL or REIN_L2_STREAMING", policy->miss);
  value->window.hit_ratio = policy->hit_ratio > 0 ? policy->hit_ratio : 1;
  value->window.hit = properties[policy->hit ? policy->hit : REIN_L2_PERSISTING];
  value->window.miss = properties[policy->miss ? policy->miss : REIN_L2_STREAMING];
  return REIN_OK;
}

static rein_status read_policy(const rein_l2_policy_desc *desc, const rn_stream *stream,
                               rn_cu_attribute_value *value) {
  RN_DESCRIPTOR(rein_l2_policy_desc, policy, desc);
  REIN_TRY(read_properties(&policy, value));
  RN_PIN(buffer, window, policy.buffer);
  REIN_TRY(rn_buffer_check(window, stream->context, 0, 0, RN_READ));
  const rn_device *device = stream->context->device;
  int largest;
  REIN_TRY(RN_DEVICE_CALL(device, cuDeviceGetAttribute, &largest,
                          REIN_DEVICE_MAX_ACCESS_POLICY_WINDOW_SIZE, device->raw));
  value->window.base = (void *)(uintptr_t)window->address;
  value->window.size = window->size;
  if (value->window.size > (size_t)largest)
    return INVALID("%s has %zu bytes, but an L2 policy on %s covers at most %d; give it a view",
                   RN_NAME(window), value->window.size, device->name, largest);
  /* A batch's graphs are built node by node, and so know nothing of their stream. */
  if (stream->tracked.batch)
    return RN_FAIL(REIN_ERROR_NOT_SUPPORTED,
                   "%s is batched, and its kernels would not get an L2 policy; use a plain stream",
                   RN_NAME(stream));
  return REIN_OK;
}

rein_status rein_stream_set_l2_policy(rein_stream stream, const rein_l2_policy_desc *desc) {
  RN_PIN(stream, self, stream);
  REIN_TRY(rn_context_check(self->context));
  REIN_TRY(rn_require_feature(self->context->device, REIN_FEATURE_L2_POLICIES));
  rn_cu_attribute_value value = {.words = {0}};
  if (desc) REIN_TRY(read_policy(desc, self, &value));
  RN_WORK(work, self);
  REIN_TRY(
      rn_work_refuse_capture(&work, "setting an L2 policy", "set it before the capture begins"));
  return RN_CALL(self->context, cuStreamSetAttribute, self->raw,
                 RN_CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value);
}

rein_status rein_context_reset_persisting_l2(rein_context context) {
  RN_PIN(context, self, context);
  RN_ENTER(self);
  REIN_TRY(rn_require_feature(self->device, REIN_FEATURE_L2_POLICIES));
  REIN_TRY(rn_context_refuse_capture(self, "resetting the L2 cache of", "end the capture first"));
  return rn_context_result(self, self->driver->cuCtxResetPersistingL2Cache(),
                           "cuCtxResetPersistingL2Cache");
}
