#include "measure/timing/gate.h"

#include "base/host.h"
#include "base/thread.h"

/* The host function may run after its gate has gone, so it gets a ticket and not a pointer. */
static rn_mutex lock = RN_MUTEX_INIT;
static rn_condition opened = RN_CONDITION_INIT;
static rn_link shut_gates = {&shut_gates, &shut_gates};

static rn_gate *find_shut(uintptr_t ticket) {
  RN_LIST_EACH (rn_gate, gate, &shut_gates, link) {
    if (gate->ticket == ticket) return gate;
  }
  return NULL;
}

static void hold_stream(void *ticket) {
  RN_LOCKED(&lock);
  for (rn_gate *gate; (gate = find_shut((uintptr_t)ticket));) {
    uint64_t now = rn_now_ns();
    if (now >= gate->deadline_ns)
      gate->ticket = 0;
    else
      rn_wait_for(&opened, &lock, gate->deadline_ns - now);
  }
}

rein_status rn_gate_shut(rn_gate *gate, rein_stream stream, uint64_t patience_ns) {
  static uintptr_t tickets;
  rn_lock(&lock);
  uintptr_t ticket = gate->ticket = ++tickets;
  gate->deadline_ns = rn_now_ns() + patience_ns;
  rn_list_append(&shut_gates, &gate->link);
  rn_unlock(&lock);
  rein_status status = rein_stream_callback(stream, hold_stream, (void *)ticket);
  if (status != REIN_OK) rn_gate_open(gate);
  return status;
}

bool rn_gate_open(rn_gate *gate) {
  RN_LOCKED(&lock);
  rn_list_remove(&gate->link);
  rn_wake_all(&opened);
  return gate->ticket != 0;
}
