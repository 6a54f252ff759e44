/* Memory by the page. */
#ifndef RN_BASE_PAGES_H
#define RN_BASE_PAGES_H

#include <stdbool.h>
#include <stddef.h>

size_t rn_page_size(void);

/* Hints: that all of the range is about to be written, and that its contents no longer matter. It
 * stays usable either way, and need not be aligned. */
void rn_pages_prefault(void *start, size_t size);
void rn_pages_discard(void *start, size_t size);

/* Addresses with no memory behind them, at `wanted` if that is free; NULL on failure. The functions
 * below take whole pages of such a range. */
void *rn_pages_reserve(void *wanted, size_t size, size_t alignment);
void rn_pages_unreserve(void *start, size_t size);

/* Puts memory of unknown contents there. What is there already stays usable throughout, and stays
 * if this fails. */
bool rn_pages_blank(void *start, size_t size);

#endif
