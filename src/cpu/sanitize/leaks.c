#include "cpu/sanitize/leaks.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "cpu/execute/observer.h"
#include "cpu/sanitize/checks.h"
#include "cpu/sanitize/deed.h"
#include "cpu/sanitize/journal.h"

/* A place in the code that allocates. It lasts as long as the process. */
typedef struct site {
  rn_key key;
  rn_stack stack;        /* on the host */
  rn_witness *in_kernel; /* or in its place, the first thread to call malloc there */
  uint64_t leaked, leaked_bytes;
} site;

typedef struct allocation {
  const void *owner;
  uint64_t size;
  site *site;
} allocation;

static struct {
  rn_mutex lock;
  rn_map sites;
  rn_pointer_map allocations;
  atomic_bool is_used;
} ledger = {.lock = RN_MUTEX_INIT};

static site *site_of(rn_key key) {
  site *found = rn_map_get(&ledger.sites, (const char *)&key, sizeof key);
  if (found || !rn_map_reserve(&ledger.sites, ledger.sites.count + 1)) return found;
  if (!(found = rn_alloc(sizeof *found))) return NULL;
  found->key = key;
  return *rn_map_place(&ledger.sites, (const char *)&found->key, sizeof key) = found;
}

/* With no memory for its record, an allocation goes unwatched. */
static void watch(uint64_t base, allocation record) {
  ledger.is_used = true;
  rn_pointer_entry *entry =
      record.site ? rn_pointer_map_add(&ledger.allocations, (void *)base) : NULL;
  if (!entry) return;
  rn_free(entry->value);
  if (!(entry->value = rn_memdup(&record, sizeof record)))
    rn_map_remove(&ledger.allocations, entry);
}

void rn_cpu_note_allocated(const void *owner, uint64_t base, uint64_t size) {
  if (!rn_check_is_on(RN_CHECK_LEAKS)) return;
  rn_stack stack;
  rn_key key = {0};
  rn_stack_capture(&stack);
  rn_key_add(&key, &stack, sizeof stack);
  RN_LOCKED(&ledger.lock);
  site *from = site_of(key);
  if (from) from->stack = stack;
  watch(base, (allocation){owner, size, from});
}

void rn_cpu_note_freed(uint64_t base) {
  if (!ledger.is_used) return;
  RN_LOCKED(&ledger.lock);
  rn_pointer_entry *entry = rn_pointer_map_find(&ledger.allocations, (const void *)base);
  if (!entry) return;
  rn_free(entry->value);
  rn_map_remove(&ledger.allocations, entry);
}

static void describe(const site *from, rn_witness *witness) {
  if (from->in_kernel) {
    *witness = *from->in_kernel;
    return;
  }
  *witness = (rn_witness){.action = "allocation", .work = "the host"};
  witness->line_count = rn_stack_describe(&from->stack, witness->lines, RN_COUNT(witness->lines));
}

void rn_recall_allocation(uint64_t base, rn_witness *witness) {
  RN_LOCKED(&ledger.lock);
  const rn_pointer_entry *entry = rn_pointer_map_find(&ledger.allocations, (const void *)base);
  if (entry) describe(((const allocation *)entry->value)->site, witness);
}

static void report(const site *from) {
  rn_account *account = rn_alloc(sizeof *account);
  if (!account) return;
  account->check = rn_check_name(RN_CHECK_LEAKS);
  account->remedy = from->in_kernel ? "Call free() on it in a kernel."
                                    : "Free it before the program or its context ends.";
  rn_format(account->problem, sizeof account->problem,
            "leak of %" PRIu64 " bytes in %" PRIu64 " allocation%s", from->leaked_bytes,
            from->leaked, from->leaked == 1 ? "" : "s");
  describe(from, account->witnesses);
  /* Addresses differ between processes, and lines do not. */
  rn_key key = {0};
  rn_key_add_string(&key, account->problem);
  for (size_t i = 0; i < account->witnesses->line_count; i++) {
    const rn_source_line *at = &account->witnesses->lines[i];
    rn_key_add_string(&key, at->file);
    rn_key_add_string(&key, at->function);
    rn_key_add_number(&key, at->line);
  }
  rn_key_add_string(&key, account->witnesses->kernel);
  rn_journal_enter(key, account, 1, true);
  rn_free(account);
}

/* Forgets the allocations of `owner`, or all if that is NULL, and reports them by site. */
static void settle(const void *owner, bool excused) {
  if (!ledger.is_used) return;
  RN_LOCKED(&ledger.lock);
  rn_pointer_map old = ledger.allocations;
  ledger.allocations = (rn_pointer_map){0};
  RN_POINTER_MAP_EACH(entry, &old) {
    allocation *record = entry->value;
    if (owner && record->owner != owner) {
      watch((uintptr_t)entry->key, *record);
    } else if (!excused) {
      record->site->leaked++;
      record->site->leaked_bytes += record->size;
    }
    rn_free(record);
  }
  rn_pointer_map_free(&old);
  for (const rn_map_entry *entry = NULL; (entry = rn_map_next(&ledger.sites, entry));) {
    site *from = entry->value;
    if (from->leaked) report(from);
    from->leaked = from->leaked_bytes = 0;
  }
}

void rn_cpu_end_allocations(const void *owner, bool excused) {
  settle(owner, excused);
}

void rn_report_leaks(void) {
  settle(NULL, false);
}

static void *attach(const rn_observer *self, rn_block *block) {
  (void)self;
  return block;
}

static void storage(void *state, const rn_storage_event *event) {
  const rn_block *block = state;
  if (event->space != RN_SPACE_GLOBAL) return;
  if (event->kind == RN_STORAGE_FREED) {
    rn_cpu_note_freed(event->address);
    return;
  }
  const rn_deed deed = rn_thread_deed(block->run->launch, block->index,
                                      rn_mask_next(event->threads, 0), event->op, "allocation", 0);
  const rn_key key = rn_deed_key(&deed);
  RN_LOCKED(&ledger.lock);
  site *from = site_of(key);
  if (from && !from->in_kernel && (from->in_kernel = rn_alloc(sizeof *from->in_kernel)))
    rn_witness_of(&deed, block->frame, from->in_kernel);
  watch(event->address, (allocation){deed.kernel->program->owner, event->size, from});
}

const rn_observer rn_leak_check = {.attach = attach, .storage = storage};
