/* What a capture keeps alive: the resources that its work uses. */
#ifndef RN_RUNTIME_TRACKING_RECORDING_H
#define RN_RUNTIME_TRACKING_RECORDING_H

#include "runtime/tracking/graph_references.h"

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

/* What the stream's next node would follow. Only one kernel can have a programmatic edge to it. */
typedef enum rn_predecessor {
  RN_AFTER_OTHER_WORK, /* or after anything, if the driver has no such edges */
  RN_AFTER_KERNEL,
  RN_AFTER_EARLY_KERNEL,
} rn_predecessor;
rein_status rn_recording_find_predecessor(const rn_recording *recording, rn_context *context,
                                          rn_cu_stream stream, rn_predecessor *predecessor);

/* Notes that rein has let the stream's latest node start early. */
rein_status rn_recording_note_early_start(const rn_recording *recording, rn_context *context,
                                          rn_cu_stream stream);

/* Collects what rn_recording_keep() is given for one capture. */
typedef struct rn_recorder {
  rn_link link;
  const rn_context *context;
  uint64_t id;
  rn_graph_references references;
  rn_pointer_map early_starts; /* a set of nodes */
} rn_recorder;

/* For a capture that rein has just begun on `stream`. Close it even if this fails. */
rein_status rn_recorder_open(rn_recorder *recorder, rn_context *context, rn_cu_stream stream);

/* Afterwards, `references` and `early_starts` are the caller's. */
void rn_recorder_close(rn_recorder *recorder);

#endif
