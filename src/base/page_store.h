/* Memory that has no address until it is mapped into a range from base/pages.h. Callers provide the
 * locking.
 */
#ifndef RN_BASE_PAGE_STORE_H
#define RN_BASE_PAGE_STORE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct rn_stored_pages {
  uint64_t offset, size;
  int file;
  bool has_own_file; /* which is what lets another process have them */
} rn_stored_pages;

/* Whether pages keep their contents from one mapping to another. If not, map them only once. */
extern const bool rn_page_store_remaps;

bool rn_page_store_take(uint64_t size, rn_stored_pages *pages);

/* Pages that can be exported, as a new file descriptor or -1. Importing leaves `file` open, and
 * takes all of it. These fail unless `rn_page_store_remaps`. */
bool rn_page_store_take_exportable(uint64_t size, rn_stored_pages *pages);
int rn_page_store_export(rn_stored_pages pages);
bool rn_page_store_import(int file, rn_stored_pages *pages);

void rn_page_store_return(rn_stored_pages pages);
bool rn_page_store_map(rn_stored_pages pages, void *address);

#endif
