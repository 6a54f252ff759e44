#include "runtime/tracking/graph_references.h"

rein_status rn_graph_references_add(rn_graph_references *references, rn_resource *resource) {
  rn_pointer_entry *entry = rn_pointer_map_add(&references->resources, resource);
  if (!entry) return rn_fail_memory();
  if (!entry->value) entry->value = RN_RETAIN(resource);
  return REIN_OK;
}

rein_status rn_graph_references_claim(rn_graph_references *references, rn_resource *resource) {
  REIN_TRY(rn_usage_wait(resource->context, resource->inherited));
  return rn_graph_references_add(references, resource);
}

rein_status rn_graph_references_merge(rn_graph_references *references,
                                      const rn_graph_references *from, rn_kind kind) {
  RN_POINTER_MAP_EACH(entry, &from->resources) {
    rn_resource *resource = entry->value;
    if (kind == RN_KIND_NONE || kind == resource->object.type->kind)
      REIN_TRY(rn_graph_references_add(references, resource));
  }
  return REIN_OK;
}

void rn_graph_references_stamp(const rn_graph_references *references, rn_usage usage, bool unseen) {
  RN_POINTER_MAP_EACH(entry, &references->resources) {
    rn_resource_stamp(entry->value, usage);
    if (unseen) rn_resource_declare(entry->value, RN_CONTEXT_TIMELINE);
  }
}

void rn_graph_references_clear(rn_graph_references *references) {
  RN_POINTER_MAP_EACH(entry, &references->resources) {
    RN_DROP(entry->value);
  }
  rn_pointer_map_free(&references->resources);
}
