#include "system/reliability/sweep/samples.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
  uint64_t storage[2];
  bool exists;
} samples[WORLD_COUNT][SAMPLE_COUNT];
static world current_world;

static rein_status sample_context(rein_context *made) {
  return current_world == WORLD_OTHER ? rein_context_create(CPU, 0, made)
                                      : rein_primary_retain(CPU, made);
}

static rein_status make_recorded_event(rein_event *made) {
  REIN_TRY(rein_event_create(THE(context), 0, made));
  REIN_TRY(rein_event_record(*made, THE(stream)));
  return rein_event_synchronize(*made);
}

static rein_status make_filled_buffer(rein_memory_kind kind, rein_buffer *made) {
  REIN_TRY(rein_buffer_create(THE(stream), SAMPLE_BYTES, REIN_BUFFER(.kind = kind), made));
  REIN_TRY(rein_fill(THE(stream), *made, 0, "", 1, SAMPLE_BYTES));
  return rein_stream_synchronize(THE(stream));
}

static rein_status make_linker_with_input(rein_linker *made) {
  static const char spare[] = TEST_PTX_HEADER ".visible .entry spare() { ret; }\n";
  REIN_TRY(rein_linker_create(THE(context), REIN_LINKER(.no_cache = 1), made));
  return rein_linker_add_ptx(*made, spare, sizeof spare, NULL);
}

/* A private context can have none, so the other world's is of the primary context too. */
static rein_status make_share_of_primary(rein_green_context *made) {
  REIN_SCOPED(rein_context, primary);
  REIN_TRY(rein_primary_retain(CPU, &primary));
  return rein_green_context_create(primary, &(int32_t){8}, 1, made);
}

static rein_status make_capture_with_node(rein_capture *made) {
  REIN_TRY(rein_capture_begin(THE(captured), made));
  return rein_fill(THE(captured), THE(buffer), 0, "", 1, 4);
}

int memory_file(void) {
  static int file = -1;
  if (file >= 0) return file;
  file = memfd_create("sample", MFD_CLOEXEC);
  assert_int_equal(ftruncate(file, REIN_MAPPING_GRANULARITY), 0);
  return file;
}

static rein_status make_half_mapped(rein_buffer *made) {
  REIN_TRY(rein_buffer_create(THE(stream), 2 * REIN_MAPPING_GRANULARITY,
                              REIN_BUFFER(.flags = REIN_BUFFER_RESERVED), made));
  return rein_buffer_map(*made, 0, THE(mappable));
}

static rein_status make_mapped_gl_buffer(rein_gl_resource *made) {
  REIN_SCOPED(rein_buffer, buffer);
  REIN_TRY(rein_gl_register(THE(context), REIN_GL(.name = PRETENDED_GL_BUFFER), made));
  return rein_gl_map_buffer(*made, THE(stream), &buffer);
}

static rein_status search_with_new_tuner(rein_tuner *made) {
  REIN_TRY(rein_tuner_create(THE(context), TUNING, made));
  return rein_tuner_search(*made, THE(stream), NULL, REIN_ARGS(THE(buffer), 1), NULL, NULL);
}

#define HANDLE(name, kind, call) VALUE(name, rein_##kind, call)
#define VALUE(name, type, call)                                                                    \
  static rein_status make_##name(void *storage) {                                                  \
    _Static_assert(sizeof(type) <= sizeof samples[0][0].storage, #name);                           \
    type *made = storage;                                                                          \
    return call;                                                                                   \
  }
#include "system/reliability/sweep/samples.def"
#undef VALUE
#undef HANDLE

static const struct {
  rein_status (*make)(void *storage);
  bool is_handle;
} recipes[] = {
#define HANDLE(name, kind, call) {make_##name, true},
#define VALUE(name, type, call) {make_##name, false},
#include "system/reliability/sweep/samples.def"
};

void *sample_in(world where, sample_id id) {
  if (!samples[where][id].exists) {
    world outer = current_world;
    current_world = where;
    assert_ok(recipes[id].make(samples[where][id].storage));
    samples[where][id].exists = true;
    current_world = outer;
  }
  return samples[where][id].storage;
}

void *sample(sample_id id) {
  return sample_in(current_world, id);
}

bool sample_exists(sample_id id) {
  return samples[WORLD_HOME][id].exists;
}

void samples_release(void) {
  for (world where = 0; where < WORLD_COUNT; where++)
    for (sample_id id = 0; id < SAMPLE_COUNT; id++)
      if (recipes[id].is_handle) rein_scope_exit(samples[where][id].storage);
  memset(samples, 0, sizeof samples);
}
