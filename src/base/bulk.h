/* Memory that is about to be filled from end to end. Taking its page faults one at a time would
 * cost several times more than the filling. */
#ifndef RN_BASE_BULK_H
#define RN_BASE_BULK_H

#include "base/alloc.h"

/* `size` bytes that are not zeroed, and a NUL after them. False when memory runs out. */
bool rn_bytes_alloc_bulk(rn_bytes *bytes, size_t size);

#endif
