/* Letting one context reach another's memory. */
#ifndef RN_MEMORY_TRANSFER_PEER_H
#define RN_MEMORY_TRANSFER_PEER_H

#include "memory/buffer.h"

/* The context that the memory is in, which for a peer view is not the buffer's. */
rn_context *rn_buffer_home(const rn_buffer *buffer);

/* Lets `context` address `size` bytes at `offset`, or fails with PEER_ACCESS_UNSUPPORTED. */
rein_status rn_peer_open(rn_context *context, const rn_buffer *buffer, size_t offset, size_t size);

#endif
