/* What a capture keeps alive: the resources that its work uses. */
#ifndef RN_RUNTIME_RECORDING_H
#define RN_RUNTIME_RECORDING_H

#include "runtime/resource.h"

/* A stream's part in a capture, whoever began it. Zero if the stream is not capturing. */
typedef struct rn_recording {
  bool active;
  uint64_t id;
  rn_cu_graph graph;
} rn_recording;

/* Asks the driver. A capture that is already broken is a failure. The context is entered. */
rein_status rn_recording_find(rn_context *context, rn_cu_stream stream, rn_recording *recording);

/* Keeps `resource` alive as long as the graph, its executables and their launches need it. */
rein_status rn_recording_keep(const rn_recording *recording, rn_resource *resource);

#endif
