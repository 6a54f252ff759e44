/* Stretches of one sparse, anonymous file, since a process may open only so many. Pages that are to
 * be exported get one of their own. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/page_store.h"

#define FILE_NAME "rein-cpu-memory"

const bool rn_page_store_remaps = true;

static int common_file = -1;
static uint64_t common_size;

bool rn_page_store_take(uint64_t size, rn_stored_pages *pages) {
  if (common_file < 0) common_file = memfd_create(FILE_NAME, MFD_CLOEXEC);
  if (common_file < 0 || ftruncate(common_file, (off_t)(common_size + size)) != 0) return false;
  *pages = (rn_stored_pages){.offset = common_size, .size = size, .file = common_file};
  common_size += size;
  return true;
}

bool rn_page_store_take_exportable(uint64_t size, rn_stored_pages *pages) {
  int file = memfd_create(FILE_NAME, MFD_CLOEXEC);
  if (file < 0) return false;
  bool taken = ftruncate(file, (off_t)size) == 0 && rn_page_store_import(file, pages);
  close(file);
  return taken;
}

int rn_page_store_export(rn_stored_pages pages) {
  return pages.has_own_file ? fcntl(pages.file, F_DUPFD_CLOEXEC, 0) : -1;
}

bool rn_page_store_import(int file, rn_stored_pages *pages) {
  struct stat about;
  if (fstat(file, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0 ||
      (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDWR)
    return false;
  int copy = fcntl(file, F_DUPFD_CLOEXEC, 0);
  if (copy >= 0)
    *pages = (rn_stored_pages){.size = (uint64_t)about.st_size, .file = copy, .has_own_file = true};
  return copy >= 0;
}

void rn_page_store_return(rn_stored_pages pages) {
  if (pages.has_own_file)
    close(pages.file);
  else
    fallocate(pages.file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)pages.offset,
              (off_t)pages.size);
}

bool rn_page_store_map(rn_stored_pages pages, void *address) {
  return mmap(address, pages.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, pages.file,
              (off_t)pages.offset) != MAP_FAILED;
}
