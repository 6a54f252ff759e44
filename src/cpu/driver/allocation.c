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

rein_status rn_sw_allocate(const void *owner, rn_cpu_memory_kind kind, size_t size,
                           rn_cu_address *address) {
  *address = rn_cpu_memory_allocate(owner, kind, size, 256);
  if (!*address) return rn_sw_fail_memory();
  /* A module's variable that was here may have left a record. */
  if (rn_sw_allocation_find(*address)) rn_sw_allocation_end(*address, size);
  if (kind == RN_CPU_MEMORY_DEVICE) rn_cpu_mark_unwritten(*address, size);
  return REIN_OK;
}

rein_status rn_sw_allocate_recorded(const void *owner, rn_cpu_memory_kind kind, size_t size,
                                    rn_cu_address *address, rn_sw_allocation **record) {
  REIN_TRY(rn_sw_allocate(owner, kind, size, address));
  if ((*record = rn_sw_allocation_record(*address))) return REIN_OK;
  rn_sw_free_now(*address);
  *address = 0;
  return rn_sw_fail_memory();
}

void rn_sw_free_now(uint64_t base) {
  rn_cpu_region region;
  if (rn_cpu_memory_nearest(base, &region)) rn_sw_allocation_end(region.base, region.size);
  rn_cpu_memory_free(base);
}
