#include "cpu/execute/observer.h"

#include <string.h>

#include "cpu/execute/registers.h"

bool rn_begin_observing(rn_run *run) {
  const rn_observers *observers = &run->nest->observers;
  for (unsigned i = 0; i < observers->count; i++) {
    const rn_observer *observer = observers->items[i];
    if (observer->begin_grid && !(run->observer_states[i] = observer->begin_grid(run)))
      return false;
  }
  return true;
}

void rn_end_observing(rn_run *run) {
  const rn_observers *observers = &run->nest->observers;
  for (unsigned i = 0; i < observers->count; i++)
    if (run->observer_states[i]) observers->items[i]->end_grid(run->observer_states[i]);
}

void *rn_grid_state(const rn_run *run, const rn_observer *observer) {
  unsigned i = 0;
  while (run->nest->observers.items[i] != observer)
    i++;
  return run->observer_states[i];
}

bool rn_attach_observers(rn_block *block) {
  const rn_observers *observers = &block->run->nest->observers;
  for (unsigned i = 0; i < observers->count; i++) {
    const rn_observer *observer = observers->items[i];
    block->observed_singly |=
        (observer->before_access || observer->after_access) && !observer->before_batch;
    block->observer_states[i] = observer->attach(observer, block);
    if (!block->observer_states[i]) return false;
  }
  block->observed = observers->count > 0;
  return true;
}

void rn_detach_observers(rn_block *block) {
  const rn_observers *observers = &block->run->nest->observers;
  for (unsigned i = 0; i < observers->count && block->observer_states[i]; i++)
    if (observers->items[i]->detach) observers->items[i]->detach(block->observer_states[i]);
}

#define TELL_EACH(block, function, event)                                                          \
  for (unsigned i = 0; i < (block)->run->nest->observers.count && !(block)->faulted; i++) {        \
    const rn_observer *observer = (block)->run->nest->observers.items[i];                          \
    if (observer->function) observer->function((block)->observer_states[i], event);                \
  }

void rn_observe_before_access(rn_block *block, const rn_access_event *event) {
  TELL_EACH(block, before_access, event)
}

void rn_observe_batch(rn_block *block,
                      const rn_batch_event *event){TELL_EACH(block, before_batch, event)}

rn_access_event rn_access_in_batch(const rn_block *block, const rn_batch_event *batch,
                                   uint32_t thread, char data[RN_MAX_ACCESS_BYTES]) {
  const rn_op *op = batch->op;
  const uint64_t address = rn_get(&batch->addresses, thread);
  const char *host = (const char *)(batch->bias + address + thread * batch->thread_stride);
  rn_access_event event = {op, thread, op->ordering, batch->access, batch->space, host};
  event.access.address += address;
  if (!data || batch->access.kind != RN_WRITES) return event;
  /* A store's sources are its address and then its elements. */
  for (size_t i = 1, size = batch->access.size / (op->count - 1U); i < op->count; i++)
    memcpy(data + (i - 1) * size, &(uint64_t){rn_get(&block->registers[op->values[i]], thread)},
           size);
  event.access.data = data;
  return event;
}

void rn_observe_after_access(rn_block *block, const rn_access_event *event) {
  TELL_EACH(block, after_access, event)
}

void rn_observe_sync(rn_block *block, const rn_sync_event *event) {
  TELL_EACH(block, synchronize, event)
}

void rn_observe_storage(rn_block *block, const rn_storage_event *event) {
  TELL_EACH(block, storage, event)
}

void rn_observe_copy(rn_block *block, const rn_copy_event *event) {
  TELL_EACH(block, async_copy, event)
}

void rn_observe_exchange(rn_block *block, const rn_exchange_event *event) {
  TELL_EACH(block, uneven_exchange, event)
}
