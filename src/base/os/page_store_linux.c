/* Stretches of one sparse, anonymous file. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/page_store.h"

const bool rn_page_store_remaps = true;

static int file = -1;
static uint64_t file_size;

bool rn_page_store_take(uint64_t size, rn_stored_pages *pages) {
  if (file < 0) file = memfd_create("rein-cpu-memory", MFD_CLOEXEC);
  if (file < 0 || ftruncate(file, (off_t)(file_size + size)) != 0) return false;
  *pages = (rn_stored_pages){file_size, size};
  file_size += size;
  return true;
}

void rn_page_store_return(rn_stored_pages pages) {
  fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)pages.offset,
            (off_t)pages.size);
}

bool rn_page_store_map(rn_stored_pages pages, void *address) {
  return mmap(address, pages.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
              (off_t)pages.offset) != MAP_FAILED;
}
