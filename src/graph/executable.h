/* Executables as the layers above see them. */
#ifndef RN_GRAPH_EXECUTABLE_H
#define RN_GRAPH_EXECUTABLE_H

#include "runtime/tracking/graph_references.h"

/* Adds the buffers that its launches now use. For a view, that is the buffer that it lies in. */
rein_status rn_executable_buffers(rein_executable executable, rn_graph_references *buffers);

#endif
