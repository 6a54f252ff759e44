/* Borrowed bytes, and reading them without leaving their bounds. */
#ifndef RN_IMAGE_SPAN_H
#define RN_IMAGE_SPAN_H

#include <inttypes.h>

#include "base/bulk.h"
#include "base/error.h"

typedef struct rn_span {
  const char *data;
  size_t size;
} rn_span;

static inline rn_span rn_span_of(rn_bytes bytes) {
  return (rn_span){bytes.data, bytes.size};
}

static inline rn_span rn_span_of_string(const char *string) {
  return (rn_span){string, strlen(string)};
}

static inline rn_span rn_span_from(rn_span span, size_t offset) {
  return (rn_span){span.data + offset, span.size - offset};
}

static inline bool rn_span_starts(rn_span span, const char *prefix) {
  size_t size = strlen(prefix);
  return span.size >= size && memcmp(span.data, prefix, size) == 0;
}

static inline bool rn_span_contains(rn_span span, const char *words) {
  return span.size && memmem(span.data, span.size, words, strlen(words));
}

static inline rein_status rn_span_copy(rn_span span, rn_bytes *copy) {
  if (!rn_bytes_alloc_bulk(copy, span.size)) return rn_fail_memory();
  if (span.size) memcpy(copy->data, span.data, span.size);
  return REIN_OK;
}

/* The `size` bytes at `offset`, or a failure that calls the whole `name`. */
static inline rein_status rn_span_part(rn_span whole, uint64_t offset, uint64_t size,
                                       const char *name, rn_span *part) {
  *part = (rn_span){whole.data, 0};
  if (offset > whole.size || size > whole.size - offset)
    return RN_FAIL(REIN_ERROR_INVALID_IMAGE,
                   "\"%s\" is truncated: it has %zu bytes, but its headers describe %" PRIu64
                   "; copy or build it again",
                   name, whole.size, size > UINT64_MAX - offset ? UINT64_MAX : offset + size);
  *part = (rn_span){whole.data + offset, (size_t)size};
  return REIN_OK;
}

/* Copies out a header, which need not be aligned. These formats are little-endian, as hosts are. */
#define RN_SPAN_READ(whole, offset, name, header)                                                  \
  rn_span_read(whole, offset, name, header, sizeof *(header))
static inline rein_status rn_span_read(rn_span whole, uint64_t offset, const char *name,
                                       void *header, size_t size) {
  rn_span part;
  REIN_TRY(rn_span_part(whole, offset, size, name, &part));
  memcpy(header, part.data, size);
  return REIN_OK;
}

#define rn_fail_damaged(name, cause)                                                               \
  RN_FAIL(REIN_ERROR_INVALID_IMAGE, "\"%s\" is damaged: %s; copy or build it again", name, cause)

#endif
