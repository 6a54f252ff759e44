/* A user's host callback, in the form that the driver calls. */
#ifndef RN_RUNTIME_CALLBACK_H
#define RN_RUNTIME_CALLBACK_H

#include <rein/stream.h>

#include "runtime/tracking/resource.h"

/* A resource, so that it lasts as long as the queued work or the graph that calls it. */
rein_status rn_callback_create(rn_context *context, rein_host_callback function, void *user,
                               rn_resource **callback);

/* The driver's host function; its argument is the resource. */
void rn_callback_run(void *callback);

#endif
