/* The part of CUPTI's binary interface that rein uses, which is the same in CUDA 12 and 13. The
 * tests hold it against cupti.h. Every call returns 0 on success. */
#ifndef RN_TRACE_DRIVER_CUPTI_ABI_H
#define RN_TRACE_DRIVER_CUPTI_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { RN_CUPTI_COPY = 1, RN_CUPTI_FILL = 2, RN_CUPTI_KERNEL = 10, RN_CUPTI_PEER_COPY = 22 };
enum { RN_CUPTI_HOST_TO_DEVICE = 1, RN_CUPTI_DEVICE_TO_HOST = 2 };
enum { RN_CUPTI_HOST_TO_ARRAY = 3, RN_CUPTI_ARRAY_TO_HOST = 4 };
enum { RN_CUPTI_FLUSH_FORCED = 1 };

/* How a record of any of those kinds begins. */
typedef struct rn_cupti_record {
  int32_t kind;
  uint8_t direction, unused[3]; /* of a copy */
  uint64_t bytes;               /* of a copy or a fill */
  uint64_t start, end;          /* 0 for work that has not finished */
} rn_cupti_record;

typedef struct rn_cupti_place {
  uint32_t device, context, stream;
} rn_cupti_place;

/* Or a fill. */
typedef struct rn_cupti_copy {
  rn_cupti_record record;
  rn_cupti_place place;
} rn_cupti_copy;

typedef struct rn_cupti_kernel {
  rn_cupti_record record;
  uint64_t completed;
  rn_cupti_place place;
  uint32_t grid[3], block[3], unused[7];
  const char *symbol;
} rn_cupti_kernel;

typedef void rn_cupti_lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void rn_cupti_return_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                    size_t used);
typedef void rn_cupti_callback(void *user, int domain, uint32_t id, const void *data);

/* X(name, parameters) */
#define RN_CUPTI_CALLS(X)                                                                          \
  X(cuptiGetResultString, (int result, const char **text))                                         \
  X(cuptiGetTimestamp, (uint64_t * ns))                                                            \
  X(cuptiGetStreamIdEx, (void *context, void *stream, uint8_t is_per_thread, uint32_t *id))        \
  X(cuptiSubscribe, (void **subscriber, rn_cupti_callback *callback, void *user))                  \
  X(cuptiUnsubscribe, (void *subscriber))                                                          \
  X(cuptiActivityRegisterCallbacks, (rn_cupti_lend_buffer * lend, rn_cupti_return_buffer * take))  \
  X(cuptiActivityEnable, (int kind))                                                               \
  X(cuptiActivityDisable, (int kind))                                                              \
  X(cuptiActivityFlushAll, (uint32_t flags))                                                       \
  X(cuptiActivityGetNextRecord, (uint8_t * buffer, size_t used, rn_cupti_record * *record))        \
  X(cuptiActivityGetNumDroppedRecords, (void *context, uint32_t stream, size_t *count))

#endif
