/* The pages come into being where they are mapped, which is all that a pool needs. */
#include "base/page_store.h"
#include "base/pages.h"

const bool rn_page_store_remaps = false;

bool rn_page_store_take(uint64_t size, rn_stored_pages *pages) {
  *pages = (rn_stored_pages){.size = size};
  return true;
}

bool rn_page_store_take_exportable(uint64_t size, rn_stored_pages *pages) {
  (void)size, (void)pages;
  return false;
}

int rn_page_store_export(rn_stored_pages pages) {
  (void)pages;
  return -1;
}

bool rn_page_store_import(int file, rn_stored_pages *pages) {
  (void)file, (void)pages;
  return false;
}

void rn_page_store_return(rn_stored_pages pages) {
  (void)pages;
}

bool rn_page_store_map(rn_stored_pages pages, void *address) {
  return rn_pages_blank(address, pages.size);
}
