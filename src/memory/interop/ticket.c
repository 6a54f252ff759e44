#include "memory/interop/ticket.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/process.h"

/* Seeds the checksum. Change it with the layout. */
#define LAYOUT_VERSION 1

typedef struct contents {
  rn_shared shared;
  uint64_t exporter;
  int32_t device_kind;
  uint32_t is_event;
  uint64_t unused[3];
  uint64_t checksum;
} contents;

_Static_assert(sizeof(contents) == sizeof(rein_ticket), "one is the other");

/* Process ids repeat across containers, so a process is known by when it first asked. */
static uint64_t this_process(void) {
  static _Atomic uint64_t identity;
  uint64_t none = 0, now = rn_now_ns();
  atomic_compare_exchange_strong(&identity, &none, XXH64(&now, sizeof now, (uintptr_t)&identity));
  return atomic_load(&identity);
}

static uint64_t checksum_of(const contents *inside) {
  return XXH64(inside, offsetof(contents, checksum), LAYOUT_VERSION);
}

void rn_ticket_write(const rn_device *device, rn_kind kind, const rn_shared *shared,
                     rein_ticket *ticket) {
  contents inside = {.shared = *shared,
                     .exporter = this_process(),
                     .device_kind = device->id.kind,
                     .is_event = kind == RN_KIND_event};
  inside.checksum = checksum_of(&inside);
  memcpy(ticket, &inside, sizeof *ticket);
}

rein_status rn_ticket_read(const rn_device *device, rn_kind kind, const rein_ticket *ticket,
                           rn_shared *shared) {
  contents inside;
  memcpy(&inside, ticket, sizeof inside);
  const char *theirs = rn_kind_name(inside.is_event ? RN_KIND_event : RN_KIND_buffer);
  if (inside.checksum != checksum_of(&inside))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the ticket is damaged; pass all %zu bytes that rein_%s_export gave",
                   sizeof *ticket, rn_kind_name(kind));
  if (inside.is_event != (kind == RN_KIND_event))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the ticket is from rein_%s_export; use rein_%s_import", theirs, theirs);
  if (inside.device_kind != device->id.kind)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the ticket is from another kind of device than %s; import it on that kind",
                   device->name);
  if (inside.exporter == this_process())
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the ticket is from this process, which cannot import it; use rein_%s_clone",
                   theirs);
  *shared = inside.shared;
  return REIN_OK;
}
