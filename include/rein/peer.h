/** @file
 * Several devices: copying between contexts, and letting one reach another's memory.
 *
 * REIN_CPU_DEVICES=N gives N CPU devices, which are all peers of each other.
 */
#ifndef REIN_PEER_H
#define REIN_PEER_H

#include "device.h"
#include "handle.h"

/** Whether kernels on `device` can address the memory of `peer`. A device is its own peer; a GPU
 * and a CPU device never are. Makes no context.
 */
REIN_CHECKED rein_status rein_device_can_access_peer(rein_device device, rein_device peer,
                                                     bool *can);

/** Copies between buffers of any two contexts, each given with a stream of its own. The copy
 * follows the work that is queued on both streams, and later work on both follows it.
 *
 * Between two GPUs or two CPU devices it is queued: over the direct path, which it turns on, if
 * they are peers, and otherwise staged by the driver. Between a GPU and a CPU device it goes
 * through the host, and blocks until the source has been read. If either stream is capturing it is
 * REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED. Other errors are as for rein_copy().
 */
REIN_CHECKED rein_status rein_copy_peer(rein_stream to_stream, rein_buffer to, size_t to_offset,
                                        rein_stream from_stream, rein_buffer from,
                                        size_t from_offset, size_t size);

/** A buffer in `context` over the memory of another context's buffer, which it keeps alive. Launch,
 * copy and capture with it like any other; order the two contexts' work with rein_stream_wait().
 *
 * It turns peer access on, for good, and may wait for earlier users of recycled memory. The release
 * that ends the view waits for the work that uses it. Release it before the memory's own context is
 * reset. Where the device cannot reach the memory, it is REIN_ERROR_PEER_ACCESS_UNSUPPORTED.
 */
REIN_CHECKED rein_status rein_buffer_peer_view(rein_buffer buffer, rein_context context,
                                               rein_buffer *view);

#endif
