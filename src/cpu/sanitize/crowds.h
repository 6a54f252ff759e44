/* Global memory that two blocks of a grid have read, as they do a matrix or a table. If nothing can
 * order its blocks, any write there races with one of the two, so further reads need no stamps.
 * Most reads of such kernels end here, with no lock taken. */
#ifndef RN_CPU_SANITIZE_CROWDS_H
#define RN_CPU_SANITIZE_CROWDS_H

#include "cpu/sanitize/order.h"

/* Whether all the bytes from `low` up to `high` are so. */
bool rn_is_crowded(const rn_work *work, uintptr_t low, uintptr_t high);

/* Follows the visit of an aligned, weak read to the locked page. */
void rn_note_crowd(const rn_order *order, rn_page *page, uintptr_t host, uint32_t size);

#endif
