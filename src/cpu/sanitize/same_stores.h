/* Threads that all store one value may each read it back with no barrier, since it makes no
 * difference whose store they see. A word has too few stamps to say which threads those were. */
#ifndef RN_CPU_SANITIZE_SAME_STORES_H
#define RN_CPU_SANITIZE_SAME_STORES_H

#include "cpu/sanitize/order.h"

/* The store `stamp`, at `host`, has turned out to write what the store `earlier` did. */
void rn_note_same_store(rn_order *order, rn_stamp earlier, rn_stamp stamp, uintptr_t host);

/* Whether the read finds what such a store wrote, of its own thread or from before a barrier. */
bool rn_reads_same_store(const rn_order *order, rn_stamp stamp, uintptr_t host);

#endif
