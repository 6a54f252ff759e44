#include "cpu/execute/observer.h"

bool rn_attach_observers(rn_block *block) {
  const rn_observers *observers = &block->run->nest->observers;
  for (unsigned i = 0; i < observers->count; i++) {
    block->observer_states[i] = observers->items[i]->attach(observers->items[i], block);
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

void rn_observe_after_access(rn_block *block, const rn_access_event *event) {
  TELL_EACH(block, after_access, event)
}

void rn_observe_sync(rn_block *block, const rn_sync_event *event) {
  TELL_EACH(block, synchronize, event)
}

void rn_observe_storage(rn_block *block, const rn_storage_event *event) {
  TELL_EACH(block, storage, event)
}
