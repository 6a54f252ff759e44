/* A context, as every layer sees it. The runtime's top layer creates and ends it. */
#ifndef RN_RUNTIME_CONTEXT_CONTEXT_H
#define RN_RUNTIME_CONTEXT_CONTEXT_H

#include <rein/context.h>

#include "object/handle.h"
#include "runtime/device/backend.h"

typedef enum rn_origin { RN_ORIGIN_PRIMARY, RN_ORIGIN_PRIVATE, RN_ORIGIN_FOREIGN } rn_origin;

typedef struct rn_context rn_context;

/* State that a layer above keeps for each context. It holds no reference to the context. */
typedef struct rn_attachment rn_attachment;
typedef struct rn_attachment_class {
  /* Optional. Frees what a reset leaves behind. */
  void (*after_reset)(rn_attachment *attachment);
  /* Optional. The last stream is ending, and still holds the context. */
  void (*after_last_stream)(rn_attachment *attachment);
  /* Optional. Names the buffer allocated at `base`, for a fault's message. */
  bool (*name_region)(rn_attachment *attachment, rn_cu_address base, rn_name *name);
  /* Optional. Gives back memory that it keeps only for speed. The context is entered. */
  rein_status (*trim)(rn_attachment *attachment);
  /* The context is entered, or lost. */
  rein_status (*destroy)(rn_attachment *attachment);
} rn_attachment_class;
struct rn_attachment {
  const rn_attachment_class *type;
};
typedef enum rn_attachment_id {
  RN_ATTACHMENT_STAGING,
  RN_ATTACHMENT_POOLS,
  RN_ATTACHMENT_COUNT
} rn_attachment_id;

struct rn_context {
  rn_object object;
  rn_link link; /* in the device's list */

  _Alignas(RN_CACHE_LINE) rn_device *device;
  const rn_driver *driver;
  rn_cu_context raw;
  unsigned long long id; /* changes when the driver resets `raw` */
  rn_origin origin;
  _Atomic rein_status lost; /* REIN_OK, CONTEXT_IS_DESTROYED, or the first kernel fault */
  _Atomic(rn_attachment *) attachments[RN_ATTACHMENT_COUNT];

  rn_mutex fault_lock;
  char fault[sizeof((rein_error *)0)->message];
  atomic_size_t stream_count;
  atomic_uint counted_scopes; /* open scopes that could not have a hazard */
  atomic_bool resetting;      /* it is lost already, but the driver may still be running its work */
};

static inline bool rn_context_lost(const rn_context *context) {
  return atomic_load(&context->lost) != REIN_OK;
}

/* A profiler passes the handles that it is told of to NVIDIA's driver, which must know them. */
static inline bool rn_context_is_profilable(const rn_context *context) {
  return context->driver->capabilities.runs_machine_code && !rn_context_lost(context);
}

/* The last step of destroying an object: gives up its reference to the context, and returns the
 * first failure of the two. */
static inline rein_status rn_context_finish(rn_context *context, rein_status status) {
  /* A reset that overlapped the disposal has done its work for it. */
  if (RN_LIKELY(status == REIN_OK) || status == REIN_ERROR_CONTEXT_IS_DESTROYED)
    return RN_RELEASE(context);
  RN_DROP(context);
  return status;
}

/* Calls an optional hook of every attachment. */
#define RN_TELL_ATTACHMENTS(context, hook)                                                         \
  do {                                                                                             \
    for (size_t id_ = 0; id_ < RN_ATTACHMENT_COUNT; id_++) {                                       \
      rn_attachment *attachment_ = atomic_load(&(context)->attachments[id_]);                      \
      if (attachment_ && attachment_->type->hook) attachment_->type->hook(attachment_);            \
    }                                                                                              \
  } while (0)

/* Gives the caller a new handle to `context`. */
rein_status rn_context_publish(rn_context *context, rein_context *handle);

/* The attachment `id`; on first use `create` makes it, or returns NULL for want of memory. The
 * loser of a race is destroyed again, so `create` must leave the device alone. */
rein_status rn_context_attachment(rn_context *context, rn_attachment_id id,
                                  rn_attachment *(*create)(rn_context *context),
                                  rn_attachment **attachment);

/* Calls every attachment's `trim`. */
rein_status rn_context_trim_attachments(rn_context *context);

/* Checks `flags` and gives the driver's form of them. */
rein_status rn_context_flags_encode(rein_context_flags flags, unsigned *raw);
rein_context_flags rn_context_flags_decode(unsigned raw);

#endif
