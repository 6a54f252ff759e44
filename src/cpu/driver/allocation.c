#include "cpu/driver/allocation.h"

#include "base/pointer_map.h"
#include "cpu/engine.h"

static rn_pointer_map records;

rn_sw_allocation *rn_sw_allocation_find(uint64_t base) {
  const rn_pointer_entry *entry = rn_pointer_map_find(&records, (const void *)base);
  return entry ? entry->value : NULL;
}

rn_sw_allocation *rn_sw_allocation_record(uint64_t base) {
  static unsigned long long ids;
  rn_sw_allocation *record = rn_sw_allocation_find(base);
  if (record) return record;
  record = rn_pointer_map_reserve(&records) ? rn_alloc(sizeof *record) : NULL;
  if (!record) return NULL;
  record->id = ++ids;
  rn_pointer_map_add(&records, (void *)base)->value = record;
  return record;
}

void *rn_sw_allocation_owner(uint64_t base, const rn_sw_class *type) {
  const rn_sw_allocation *record = rn_sw_allocation_find(base);
  return record && record->owner && record->owner->type == type ? record->owner : NULL;
}

void rn_sw_allocation_end(uint64_t base, uint64_t size) {
  rn_cpu_mark_written(base, size);
  rn_pointer_entry *entry = rn_pointer_map_find(&records, (const void *)base);
  if (!entry) return;
  rn_sw_allocation *record = entry->value;
  rn_map_remove(&records, entry);
  rn_free(record->pages);
  rn_free(record);
}
