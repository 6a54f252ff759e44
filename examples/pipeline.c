/* pipeline SCALE.ptx: streams chunks of data through a kernel. Each slot has a stream of its own,
 * so one chunk's copies overlap another's kernel, and the host prepares a third meanwhile. */
#include <stdio.h>

#include <rein/rein.h>

enum { SLOTS = 3, CHUNKS = 16, CHUNK_LENGTH = 1 << 16, BLOCK = 256 };
static const size_t chunk_bytes = CHUNK_LENGTH * sizeof(float);

typedef struct slot {
  rein_stream stream;
  rein_buffer pinned, on_device;
  float *host; /* `pinned`, as the host sees it */
} slot;

static float input(int chunk, int i) {
  return (float)(chunk * CHUNK_LENGTH + i);
}

static rein_status slot_open(slot *self, rein_context context) {
  void *host;
  REIN_TRY(rein_stream_create(context, NULL, &self->stream));
  REIN_TRY(rein_buffer_create(self->stream, chunk_bytes, NULL, &self->on_device));
  REIN_TRY(rein_buffer_create(self->stream, chunk_bytes, REIN_BUFFER(.kind = REIN_MEMORY_PINNED),
                              &self->pinned));
  REIN_TRY(rein_buffer_host(self->pinned, &host));
  self->host = host;
  return REIN_OK;
}

/* Unlike a release, rein_scope_exit() keeps the error that is on its way out. */
static void slot_close(slot *self) {
  rein_scope_exit(&self->stream);
  rein_scope_exit(&self->pinned);
  rein_scope_exit(&self->on_device);
}

/* Queues a chunk's whole trip, and waits for none of it. */
static rein_status slot_send(const slot *self, rein_function scale, int chunk) {
  for (int i = 0; i < CHUNK_LENGTH; i++)
    self->host[i] = input(chunk, i);
  REIN_TRY(rein_upload_async(self->stream, self->on_device, 0, self->pinned, 0, chunk_bytes));
  REIN_TRY(
      rein_launch(self->stream, scale,
                  REIN_LAUNCH(.grid = REIN_DIM(CHUNK_LENGTH / BLOCK), .block = REIN_DIM(BLOCK)),
                  REIN_ARGS(self->on_device, 2.0F, CHUNK_LENGTH)));
  return rein_download_async(self->stream, self->pinned, 0, self->on_device, 0, chunk_bytes);
}

static rein_status slot_receive(const slot *self, int chunk, int *right) {
  REIN_TRY(rein_stream_synchronize(self->stream));
  for (int i = 0; i < CHUNK_LENGTH; i++)
    *right += self->host[i] == 2 * input(chunk, i);
  return REIN_OK;
}

static rein_status run(const char *path, slot *slots, int *right) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, scale);
  rein_device device;
  REIN_TRY(rein_device_find(NULL, &device));
  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(rein_module_load_file(context, path, NULL, &module));
  REIN_TRY(rein_module_function(module, "scale", &scale));
  for (int i = 0; i < SLOTS; i++)
    REIN_TRY(slot_open(&slots[i], context));
  for (int chunk = 0; chunk < CHUNKS + SLOTS; chunk++) {
    const slot *next = &slots[chunk % SLOTS];
    if (chunk >= SLOTS) REIN_TRY(slot_receive(next, chunk - SLOTS, right));
    if (chunk < CHUNKS) REIN_TRY(slot_send(next, scale, chunk));
  }
  return REIN_OK;
}

int main(int argc, char **argv) {
  slot slots[SLOTS] = {0};
  int right = 0;
  if (argc != 2) {
    fputs("usage: pipeline SCALE.ptx\n", stderr);
    return 2;
  }
  if (run(argv[1], slots, &right) != REIN_OK) fprintf(stderr, "%s\n", rein_last_error()->message);
  for (int i = 0; i < SLOTS; i++)
    slot_close(&slots[i]);
  printf("%d of %d results are right\n", right, CHUNKS * CHUNK_LENGTH);
  return right != CHUNKS * CHUNK_LENGTH;
}
