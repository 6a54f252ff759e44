#include "runtime/context/stall.h"

#include "base/alloc.h"
#include "base/pages.h"

/* The driver cannot know which kernels use pinned memory, so it waits for all before it unpins. */
rein_status rn_stall(rn_context *context) {
  void *page = rn_alloc_aligned(rn_page_size(), rn_page_size());
  if (!page) return rn_fail_memory();
  rein_status status = RN_CALL(context, cuMemHostRegister, page, rn_page_size(), 0);
  if (status == REIN_OK) status = RN_CALL(context, cuMemHostUnregister, page);
  rn_free(page);
  if (status != REIN_OK && !rn_context_lost(context))
    rn_error_prefix("cannot wait for queued work while a stream is capturing: ");
  return status;
}
