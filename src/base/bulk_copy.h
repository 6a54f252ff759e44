#ifndef RN_BASE_BULK_COPY_H
#define RN_BASE_BULK_COPY_H

#include <stddef.h>

/* memcpy for data that this core will not read again. It writes past the cache, which spares the
 * memory bus from first reading what is about to be overwritten. */
void rn_bulk_copy(void *to, const void *from, size_t size);

#endif
