/* Large uploads and downloads, which go through staging memory on several threads. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/process.h"
#include "base/workers.h"
#include "memory/pooled.h"
#include "memory/transfer/pipeline.h"

#define LARGE (13 * RN_MIB + 77)

static uint8_t *random_bytes(size_t size, uint64_t seed) {
  uint64_t *words = malloc(size + sizeof *words);
  assert_non_null(words);
  for (size_t i = 0; i <= size / sizeof *words; i++)
    words[i] = test_random(&seed);
  return (uint8_t *)words;
}

static void every_size_and_alignment_arrives_exactly(void **state) {
  const pooled *on = *state;
  const size_t sizes[] = {
      1, 4096, 4097, 2 * RN_MIB - 1, 2 * RN_MIB, 4 * RN_MIB + 1, 2 * RN_RING_BYTES + 12345};
  uint8_t *source = random_bytes(2 * RN_RING_BYTES + RN_MIB, 1),
          *back = random_bytes(2 * RN_RING_BYTES + RN_MIB, 2);
  for (size_t i = 0; i < RN_COUNT(sizes); i++) {
    size_t size = sizes[i], skew = 3 * i;
    rein_buffer buffer = new_pooled(on->stream, size + 6);
    fill_with(on->stream, buffer, 9);
    assert_ok(rein_upload(on->stream, buffer, 5, source + skew, size));
    memset(back, 8, size + 64);
    assert_ok(rein_download(on->stream, back + skew + 1, buffer, 4, size + 2));
    assert_memory_equal(back + skew, "\x08\x09", 2);
    assert_int_equal(memcmp(back + skew + 2, source + skew, size), 0);
    assert_memory_equal(back + skew + 2 + size, "\x09\x08", 2);
    assert_ok(rein_buffer_release(&buffer));
  }
  free(source);
  free(back);
}

/* The first two are copied in different ways. */
static void long_uploads_arrive_exactly(void **state) {
  const pooled *on = *state;
  const size_t size = RN_LONG_UPLOAD + 77;
  uint8_t *source = random_bytes(size + 1, 9), *back = malloc(size);
  assert_non_null(back);
  rein_buffer buffer = new_pooled(on->stream, size);
  for (size_t skew = 0; skew < 2; skew++) {
    assert_ok(rein_upload(on->stream, buffer, 0, source + skew, size));
    assert_ok(rein_download(on->stream, back, buffer, 0, size));
    assert_int_equal(memcmp(back, source + skew, size), 0);
  }
  assert_ok(rein_buffer_release(&buffer));
  free(source);
  free(back);
}

static void large_transfers_keep_their_place_in_the_stream(void **state) {
  const pooled *on = *state;
  rein_buffer buffer = new_pooled(on->stream, LARGE), earlier = new_pooled(on->stream, LARGE);
  uint8_t *host = random_bytes(LARGE, 3);
  fill_with(on->stream, buffer, 1);
  test_gate_open_after(test_gate_shut(on->stream), 50);
  assert_ok(rein_copy(on->stream, earlier, 0, buffer, 0, LARGE));
  assert_ok(rein_upload(on->stream, buffer, 0, memset(host, 2, LARGE), LARGE));
  memset(host, 3, LARGE);
  assert_filled_with(on->stream, earlier, 1);
  assert_filled_with(on->stream, buffer, 2);

  test_gate_open_after(test_gate_shut(on->stream), 50);
  fill_with(on->stream, buffer, 4);
  assert_filled_with(on->stream, buffer, 4);
  free(host);
  assert_ok(rein_buffer_release(&buffer));
  assert_ok(rein_buffer_release(&earlier));
}

static void a_pinned_source_may_be_reused_when_upload_returns(void **state) {
  const pooled *on = *state;
  for (size_t size = 16; size <= 4 * RN_MIB; size *= 512) {
    rein_buffer buffer = new_pooled(on->stream, size), pinned = new_pinned(on->stream, size);
    void *host;
    assert_ok(rein_buffer_host(pinned, &host));
    test_gate_open_after(test_gate_shut(on->stream), 30);
    assert_ok(rein_upload(on->stream, buffer, 0, memset(host, 1, size), size));
    memset(host, 2, size);
    assert_filled_with(on->stream, buffer, 1);
    assert_ok(rein_buffer_release(&buffer));
    assert_ok(rein_buffer_release(&pinned));
  }
}

static void transfers_disturb_neither_a_capture_nor_the_current_context(void **state) {
  const pooled *on = *state;
  const rn_driver *raw = on->driver;
  REIN_SCOPED(rein_context, primary);
  uint8_t *source = random_bytes(LARGE, 7), *back = random_bytes(LARGE, 8);
  rein_buffer buffer = new_pooled(on->stream, LARGE);
  void *capturing;
  rn_cu_graph graph;
  assert_ok(rein_primary_retain(on->device, &primary));
  assert_ok(rein_stream_raw(on->other, &capturing));
  assert_ok(rein_context_push(primary));
  assert_int_equal(raw->cuStreamBeginCapture(capturing, RN_CU_STREAM_CAPTURE_MODE_GLOBAL), REIN_OK);
  for (size_t size = 4; size < LARGE; size *= 4) {
    for (int i = 0; i < (size <= 64 * RN_KIB ? 300 : 1); i++)
      assert_ok(rein_upload(on->stream, buffer, 0, source + size / 4, size));
    assert_ok(rein_download(on->stream, back, buffer, 0, size));
    assert_int_equal(memcmp(back, source + size / 4, size), 0);
  }
  assert_int_equal(raw->cuStreamEndCapture(capturing, &graph), REIN_OK);
  assert_int_equal(raw->cuGraphDestroy(graph), REIN_OK);
  assert_ok(rein_context_pop());
  assert_ok(rein_buffer_release(&buffer));
  free(source);
  free(back);
}

static rein_status (*real_host_alloc)(void **, size_t, unsigned);
static _Atomic size_t pinned_bytes;

static rein_status measured_host_alloc(void **host, size_t size, unsigned flags) {
  pinned_bytes += size;
  return real_host_alloc(host, size, flags);
}

static void staging_is_pinned_once_needed_and_then_reused(void **state) {
  const pooled *on = *state;
  if (rn_cpu_allowance() < 2) skip();
  real_host_alloc = on->driver->cuMemHostAlloc;
  on->driver->cuMemHostAlloc = measured_host_alloc;
  uint8_t *host = random_bytes(LARGE, 4);
  rein_buffer buffer = new_pooled(on->stream, LARGE);
  assert_ok(rein_upload(on->stream, buffer, 0, host, 256 * RN_KIB));
  assert_int_equal(pinned_bytes, 0);

  assert_ok(rein_upload(on->stream, buffer, 0, host, LARGE));
  size_t staging = pinned_bytes;
  assert_in_range(staging, 1, 128 * RN_MIB);
  assert_ok(rein_download(on->stream, host, buffer, 0, LARGE));
  assert_int_equal(pinned_bytes, staging);
  assert_ok(rein_pool_trim(on->context));
  assert_ok(rein_download(on->stream, host, buffer, 0, LARGE));
  assert_int_equal(pinned_bytes, 2 * staging);
  free(host);
  assert_ok(rein_buffer_release(&buffer));
}

static rein_status refuse_to_pin(void **host, size_t size, unsigned flags) {
  (void)host, (void)size, (void)flags;
  return REIN_ERROR_OUT_OF_MEMORY;
}

static void without_staging_memory_the_driver_makes_the_copy(void **state) {
  const pooled *on = *state;
  on->driver->cuMemHostAlloc = refuse_to_pin;
  every_size_and_alignment_arrives_exactly(state);
}

static rein_status refuse_to_copy(rn_cu_address to, const void *from, size_t size,
                                  rn_cu_stream stream) {
  (void)to, (void)from, (void)size, (void)stream;
  return REIN_ERROR_UNKNOWN;
}

static void a_failure_in_the_pipeline_reaches_the_caller(void **state) {
  const pooled *on = *state;
  uint8_t *host = random_bytes(LARGE, 5);
  rein_buffer buffer = new_pooled(on->stream, LARGE);
  on->driver->cuMemcpyHtoDAsync = refuse_to_copy;
  assert_fails(rein_upload(on->stream, buffer, 0, host, LARGE), REIN_ERROR_UNKNOWN,
               "cuMemcpyHtoDAsync");
  fill_with(on->stream, buffer, 6);
  assert_filled_with(on->stream, buffer, 6);
  free(host);
  assert_ok(rein_buffer_release(&buffer));
}

typedef struct round_trip {
  rein_stream stream;
  rein_buffer buffer;
  uint8_t *source, *back;
  rein_status status;
} round_trip;

static void make_round_trip(void *trips, unsigned index) {
  round_trip *trip = (round_trip *)trips + index;
  trip->status = rein_upload(trip->stream, trip->buffer, 0, trip->source, LARGE);
  if (trip->status == REIN_OK)
    trip->status = rein_download(trip->stream, trip->back, trip->buffer, 0, LARGE);
}

static void transfers_on_several_threads_share_the_staging_memory(void **state) {
  const pooled *on = *state;
  round_trip trips[4];
  for (unsigned i = 0; i < RN_COUNT(trips); i++) {
    rein_stream stream = i % 2 ? on->stream : on->other;
    trips[i] = (round_trip){stream, new_pooled(stream, LARGE), random_bytes(LARGE, 10 + i),
                            random_bytes(LARGE, 0), REIN_OK};
  }
  rn_parallel(RN_COUNT(trips), make_round_trip, trips);
  for (round_trip *trip = trips; trip < trips + RN_COUNT(trips); trip++) {
    assert_int_equal(trip->status, REIN_OK);
    assert_int_equal(memcmp(trip->source, trip->back, LARGE), 0);
    assert_ok(rein_buffer_release(&trip->buffer));
    free(trip->source);
    free(trip->back);
  }
}

static void registered_memory_is_a_pinned_buffer_until_released(void **state) {
  const pooled *on = *state;
  uint8_t *host = random_bytes(RN_MIB, 6);
  rein_buffer device = new_pooled(on->stream, RN_MIB), registered, again;
  assert_ok(rein_buffer_register(on->context, host, RN_MIB, REIN_REGISTER_DEFAULT, &registered));
  assert_fails(rein_buffer_register(on->context, host, RN_MIB, REIN_REGISTER_DEFAULT, &again),
               REIN_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "cannot register");
  fill_with(on->stream, device, 7);
  test_gate_open_after(test_gate_shut(on->stream), 30);
  assert_ok(rein_download_async(on->stream, registered, 0, device, 0, RN_MIB));
  assert_ok(rein_buffer_release(&registered));
  assert_int_equal(host[RN_MIB - 1], 7);
  assert_ok(rein_buffer_register(on->context, host, RN_MIB, REIN_REGISTER_DEFAULT, &again));
  assert_ok(rein_buffer_release(&again));
  assert_ok(rein_buffer_release(&device));
  free(host);
}

static void a_read_only_mapping_can_be_registered(void **state) {
  const pooled *on = *state;
  int32_t supported;
  assert_ok(
      rein_device_attribute(on->device, REIN_DEVICE_READ_ONLY_HOST_REGISTER_SUPPORTED, &supported));
  if (!supported) skip();
  FILE *file = tmpfile();
  assert_non_null(file);
  for (int i = 0; i < 8192; i++)
    fputc(5, file);
  fflush(file);
  void *mapped = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  assert_true(mapped != MAP_FAILED);

  rein_buffer device = new_pooled(on->stream, 8192), registered;
  assert_ok(rein_buffer_register(on->context, mapped, 8192, REIN_REGISTER_READ_ONLY, &registered));
  assert_ok(rein_upload_async(on->stream, device, 0, registered, 0, 8192));
  assert_filled_with(on->stream, device, 5);
  assert_fails(rein_download_async(on->stream, registered, 0, device, 0, 1),
               REIN_ERROR_NOT_PERMITTED, "read-only");
  assert_ok(rein_buffer_release(&registered));
  assert_ok(rein_buffer_release(&device));
  munmap(mapped, 8192);
  fclose(file);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      POOLED_TEST(every_size_and_alignment_arrives_exactly),
      POOLED_TEST(long_uploads_arrive_exactly),
      POOLED_TEST(large_transfers_keep_their_place_in_the_stream),
      POOLED_TEST(a_pinned_source_may_be_reused_when_upload_returns),
      POOLED_TEST(transfers_disturb_neither_a_capture_nor_the_current_context),
      POOLED_TEST(staging_is_pinned_once_needed_and_then_reused),
      POOLED_TEST(without_staging_memory_the_driver_makes_the_copy),
      POOLED_TEST(a_failure_in_the_pipeline_reaches_the_caller),
      POOLED_TEST(transfers_on_several_threads_share_the_staging_memory),
      POOLED_TEST(registered_memory_is_a_pinned_buffer_until_released),
      POOLED_TEST(a_read_only_mapping_can_be_registered),
  };
  return RUN_DEVICE_TESTS(tests);
}
