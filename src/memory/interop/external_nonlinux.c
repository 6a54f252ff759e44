/* Only Linux passes memory between APIs as file descriptors: here no device has the feature. */
#include <rein/share.h>

#include "memory/buffer.h"
#include "runtime/device/feature.h"

rein_status rein_buffer_import_fd(rein_context context, int32_t fd, size_t size,
                                  rein_import_flags flags, rein_buffer *buffer) {
  (void)fd, (void)size, (void)flags;
  RN_OUTPUT(buffer);
  RN_PIN(context, owner, context);
  return rn_require_feature(owner->device, REIN_FEATURE_EXTERNAL_MEMORY);
}
