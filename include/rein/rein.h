/** @file
 * rein: CUDA for plain C. This header includes all the others; api.h and handle.h state the rules
 * that hold throughout.
 */
#ifndef REIN_REIN_H
#define REIN_REIN_H

#include "args.h"
#include "buffer.h"
#include "cache.h"
#include "compile.h"
#include "context.h"
#include "copy.h"
#include "cxx.h"
#include "device.h"
#include "dlpack.h"
#include "elements.h"
#include "error.h"
#include "event.h"
#include "feature.h"
#include "format.h"
#include "function.h"
#include "graph.h"
#include "green_context.h"
#include "handle.h"
#include "image.h"
#include "jit.h"
#include "launch.h"
#include "library.h"
#include "limit.h"
#include "linker.h"
#include "managed.h"
#include "module.h"
#include "occupancy.h"
#include "peer.h"
#include "pitched.h"
#include "pool.h"
#include "profiler.h"
#include "share.h"
#include "stream.h"
#include "tensor_map.h"
#include "texture.h"
#include "timing.h"
#include "toolkit.h"
#include "tuner.h"
#include "version.h"

#endif
