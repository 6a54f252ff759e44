#include "cpu/texture/texture.h"

#include "base/pointer_map.h"
#include "base/thread.h"

static rn_mutex lock = RN_MUTEX_INIT;
static rn_pointer_map published;

bool rn_cpu_texture_publish(uint64_t handle, rn_cpu_texture *texture) {
  RN_LOCKED(&lock);
  rn_pointer_entry *entry = rn_pointer_map_add(&published, (void *)handle);
  if (entry) entry->value = texture;
  return entry;
}

void rn_cpu_texture_withdraw(uint64_t handle) {
  RN_LOCKED(&lock);
  rn_pointer_entry *entry = rn_pointer_map_find(&published, (void *)handle);
  if (entry) rn_map_remove(&published, entry);
}

bool rn_cpu_texture_find(uint64_t handle, rn_cpu_texture *texture) {
  RN_LOCKED(&lock);
  const rn_pointer_entry *entry = rn_pointer_map_find(&published, (void *)handle);
  if (entry) *texture = *(const rn_cpu_texture *)entry->value;
  return entry;
}
