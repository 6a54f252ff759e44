#include "runtime/context/context.h"

#define KNOWN_FLAGS (RN_CU_CTX_SCHED_MASK | RN_CU_CTX_MAP_HOST | RN_CU_CTX_LMEM_RESIZE_TO_MAX)

rein_status rn_context_flags_encode(rein_context_flags flags, unsigned *raw) {
  if (flags & ~(unsigned)KNOWN_FLAGS)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "0x%x is not a context flag",
                   flags & ~(unsigned)KNOWN_FLAGS);
  if (__builtin_popcount(flags & RN_CU_CTX_SCHED_MASK) > 1)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the context flags name more than one scheduler:%s%s%s; choose one",
                   flags & REIN_CONTEXT_SCHEDULE_SPIN ? " SPIN" : "",
                   flags & REIN_CONTEXT_SCHEDULE_YIELD ? " YIELD" : "",
                   flags & REIN_CONTEXT_SCHEDULE_BLOCKING_SYNC ? " BLOCKING_SYNC" : "");
  /* Mapping is always on, and the driver refuses the flag for a primary context. */
  *raw = flags & ~(unsigned)REIN_CONTEXT_MAP_HOST;
  return REIN_OK;
}

rein_context_flags rn_context_flags_decode(unsigned raw) {
  return raw & KNOWN_FLAGS & ~(unsigned)REIN_CONTEXT_MAP_HOST;
}

rein_status rn_context_publish(rn_context *context, rein_context *handle) {
  return RN_PUBLISH(RN_RETAIN(context), handle);
}

rein_status rn_context_attachment(rn_context *context, rn_attachment_id id,
                                  rn_attachment *(*create)(rn_context *context),
                                  rn_attachment **attachment) {
  *attachment = atomic_load(&context->attachments[id]);
  if (RN_LIKELY(*attachment)) return REIN_OK;
  rn_attachment *made = create(context);
  if (!made) return rn_fail_memory();
  if (!atomic_compare_exchange_strong(&context->attachments[id], attachment, made))
    return made->type->destroy(made);
  *attachment = made;
  return REIN_OK;
}

rein_status rn_context_trim_attachments(rn_context *context) {
  for (size_t i = 0; i < RN_ATTACHMENT_COUNT; i++) {
    rn_attachment *attachment = atomic_load(&context->attachments[i]);
    if (attachment && attachment->type->trim) REIN_TRY(attachment->type->trim(attachment));
  }
  return REIN_OK;
}
