/* The steps that all users of the driver's virtual memory share. The context is entered. */
#ifndef RN_MEMORY_POOL_MAPPING_H
#define RN_MEMORY_POOL_MAPPING_H

#include <rein/virtual_memory.h>

#include "runtime/context/failure.h"

/* Ordinary memory on the context's device. */
rn_cu_physical_properties rn_physical_properties(const rn_context *context);

/* What a reserved or mappable buffer of `size` bytes takes up, if that is not absurd. */
rein_status rn_whole_pages(size_t size, size_t *rounded);

/* Maps `memory` for the context's device to read and write. A failure leaves nothing mapped. */
rein_status rn_map_physical(rn_context *context, rn_cu_address address, size_t size,
                            rn_cu_physical memory);

/* As RN_DISPOSE. Virtual memory and pools belong to no context, so they need freeing even when that
 * is lost.
 */
#define RN_DISPOSE_VIRTUAL(context, entry, ...)                                                    \
  rn_virtual_disposal_result(context, (context)->driver->entry(__VA_ARGS__), #entry)
rein_status rn_virtual_disposal_result(rn_context *context, rein_status status, const char *entry);

#endif
