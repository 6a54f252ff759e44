#include "runtime/kept.h"

rein_status rn_kept_add(rn_kept *kept, rn_resource *resource) {
  rn_pointer_entry *entry = rn_pointer_map_add(&kept->resources, resource);
  if (!entry) return rn_fail_memory();
  if (!entry->value) entry->value = RN_RETAIN(resource);
  return REIN_OK;
}

rein_status rn_kept_claim(rn_kept *kept, rn_resource *resource) {
  REIN_TRY(rn_usage_wait(resource->context, resource->inherited));
  return rn_kept_add(kept, resource);
}

rein_status rn_kept_merge(rn_kept *kept, const rn_kept *from, rn_kind kind) {
  RN_POINTER_MAP_EACH(entry, &from->resources) {
    rn_resource *resource = entry->value;
    if (kind == RN_KIND_NONE || kind == resource->object.type->kind)
      REIN_TRY(rn_kept_add(kept, resource));
  }
  return REIN_OK;
}

void rn_kept_stamp(const rn_kept *kept, rn_usage usage, bool unseen) {
  RN_POINTER_MAP_EACH(entry, &kept->resources) {
    rn_resource_stamp(entry->value, usage);
    if (unseen) rn_resource_declare(entry->value, RN_LANE_EVERYTHING);
  }
}

void rn_kept_clear(rn_kept *kept) {
  RN_POINTER_MAP_EACH(entry, &kept->resources) {
    RN_DROP(entry->value);
  }
  rn_pointer_map_free(&kept->resources);
}
