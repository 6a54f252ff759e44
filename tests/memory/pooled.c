#include "memory/pooled.h"

#include <stdlib.h>

#include "memory/buffer.h"

static const rn_driver *real;
static atomic_uint costly_calls;

#define COUNTED_ENTRIES(X)                                                                         \
  X(cuMemAlloc, (rn_cu_address * a, size_t b), a, b)                                               \
  X(cuMemHostAlloc, (void **a, size_t b, unsigned c), a, b, c)                                     \
  X(cuMemCreate,                                                                                   \
    (rn_cu_physical * a, size_t b, const rn_cu_physical_properties *c, unsigned long long d), a,   \
    b, c, d)                                                                                       \
  X(cuEventCreate, (rn_cu_event * a, unsigned b), a, b)                                            \
  X(cuEventRecord, (rn_cu_event a, rn_cu_stream b), a, b)                                          \
  X(cuEventQuery, (rn_cu_event a), a)                                                              \
  X(cuStreamQuery, (rn_cu_stream a), a)

#define DEFINE_COUNTED(entry, parameters, ...)                                                     \
  static rein_status counted_##entry parameters {                                                  \
    atomic_fetch_add(&costly_calls, 1);                                                            \
    return real->entry(__VA_ARGS__);                                                               \
  }
COUNTED_ENTRIES(DEFINE_COUNTED)

unsigned costly_driver_calls(void) {
  return atomic_load(&costly_calls);
}

static rein_status watch_driver(pooled *on) {
  static rn_driver copy;
  RN_PIN(context, context, on->context);
  real = context->driver;
  copy = *real;
  copy.capabilities.shares_host_memory = false;
#define INSTALL_COUNTED(entry, ...) copy.entry = counted_##entry;
  COUNTED_ENTRIES(INSTALL_COUNTED)
  context->driver = on->driver = &copy;
  return REIN_OK;
}

int pooled_setup(void **state) {
  static pooled on;
  on = (pooled){.device = test_find_device()};
  const rein_stream_desc *independent = REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING);
  assert_ok(rein_context_create(on.device, 0, &on.context));
  assert_ok(watch_driver(&on));
  assert_ok(rein_pool_set_caching(on.context, true));
  assert_ok(rein_stream_create(on.context, independent, &on.stream));
  assert_ok(rein_stream_create(on.context, independent, &on.other));
  *state = &on;
  return 0;
}

int pooled_teardown(void **state) {
  pooled *on = *state;
  assert_ok(rein_stream_release(&on->stream));
  assert_ok(rein_stream_release(&on->other));
  assert_ok(rein_context_release(&on->context));
  return 0;
}

rein_buffer new_pooled(rein_stream stream, size_t size) {
  rein_buffer buffer;
  assert_ok(rein_buffer_create(stream, size, NULL, &buffer));
  return buffer;
}

rein_buffer new_pinned(rein_stream stream, size_t size) {
  rein_buffer buffer;
  assert_ok(rein_buffer_create(stream, size, REIN_BUFFER(.kind = REIN_MEMORY_PINNED), &buffer));
  return buffer;
}

rein_pool_stats stats_of(const pooled *on, rein_memory_kind kind) {
  rein_pool_stats stats = REIN_POOL_STATS_INIT;
  assert_ok(rein_pool_get_stats(on->context, kind, &stats));
  return stats;
}

static rein_status read_address(rein_buffer buffer, uint64_t *address) {
  RN_PIN(buffer, self, buffer);
  *address = self->address;
  return REIN_OK;
}

uint64_t peek_address(rein_buffer buffer) {
  uint64_t address = 0;
  assert_ok(read_address(buffer, &address));
  return address;
}

void fill_with(rein_stream stream, rein_buffer buffer, uint8_t byte) {
  size_t size;
  assert_ok(rein_buffer_size(buffer, &size));
  assert_ok(rein_fill(stream, buffer, 0, &byte, 1, size));
}

void assert_filled_with(rein_stream stream, rein_buffer buffer, uint8_t byte) {
  size_t size, same = 0;
  assert_ok(rein_buffer_size(buffer, &size));
  uint8_t *bytes = malloc(size + 1);
  assert_non_null(bytes);
  assert_ok(rein_download(stream, bytes, buffer, 0, size));
  while (same < size && bytes[same] == byte)
    same++;
  free(bytes);
  assert_int_equal(same, size);
}
