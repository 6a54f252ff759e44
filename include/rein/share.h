/** @file
 * Sharing buffers and events with other processes. For Vulkan, see external.h too.
 */
#ifndef REIN_SHARE_H
#define REIN_SHARE_H

#include "handle.h"

/** Names a buffer or an event to the other processes of this machine. It is plain bytes and owns
 * nothing: send it through a pipe, a file or MPI.
 */
typedef struct rein_ticket {
  uint8_t bytes[128];
} rein_ticket;

/** The ticket of a buffer created with REIN_BUFFER_SHAREABLE, or of a view of one; any other buffer
 * is REIN_ERROR_INVALID_VALUE. rein cannot see the other processes, so keep the buffer until they
 * have released theirs. The ticket of a view opens all of its parent to them.
 */
REIN_CHECKED rein_status rein_buffer_export(rein_buffer buffer, rein_ticket *ticket);

/** A buffer over the memory that another process exported, with the same size. Needs
 * REIN_FEATURE_SHARING. A ticket that is damaged, is an event's, or comes from this process or from
 * another kind of device is REIN_ERROR_INVALID_VALUE.
 *
 * The release is put off while the context has work queued; rein_context_synchronize() after it
 * makes sure that this process has let go.
 */
REIN_CHECKED rein_status rein_buffer_import(rein_context context, const rein_ticket *ticket,
                                            rein_buffer *buffer);

/** The ticket of an event created with REIN_EVENT_INTERPROCESS; any other event is
 * REIN_ERROR_INVALID_VALUE. Keep the event until the other processes have released theirs. Needs
 * REIN_FEATURE_SHARING.
 */
REIN_CHECKED rein_status rein_event_export(rein_event event, rein_ticket *ticket);

/** The event that another process exported. Either may record it or wait for it, and a wait covers
 * the latest record made before it. Errors as rein_buffer_import().
 */
REIN_CHECKED rein_status rein_event_import(rein_context context, const rein_ticket *ticket,
                                           rein_event *event);

typedef uint32_t rein_import_flags;
enum {
  REIN_IMPORT_DEFAULT = 0,
  REIN_IMPORT_DEDICATED = 1, /**< The exporter made it a dedicated allocation. */
  /** It is from rein_buffer_export_fd() or cuMemExportToShareableHandle, and the buffer is to be
   * mappable. `size` must round up to that of its pages. This needs REIN_FEATURE_SHARING_BY_FD in
   * place of the other feature. */
  REIN_IMPORT_MAPPABLE = 2,
};

/** A device buffer over the memory behind a file descriptor; `size` is that of the whole
 * allocation. A GPU takes an opaque descriptor, as Vulkan exports, and the CPU device any that can
 * be mapped for writing, such as a memfd. `fd` stays yours, and may be closed at once.
 *
 * Needs REIN_FEATURE_EXTERNAL_MEMORY. A descriptor that is not open, or size 0, is
 * REIN_ERROR_INVALID_VALUE; one that the device refuses gives the driver's status.
 */
REIN_CHECKED rein_status rein_buffer_import_fd(rein_context context, int32_t fd, size_t size,
                                               rein_import_flags flags, rein_buffer *buffer);

#endif
