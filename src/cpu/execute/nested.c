#include "cpu/execute/nested.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "cpu/execute/observer.h"
#include "ptx/cxx_name.h"

/* A GPU's children end while their parent runs, and here they wait, so far more may be pending. */
#define MAX_PENDING (1U << 20)

/* The most that CUDA lets a kernel pass to another, so that any spare buffer will do. */
#define USUAL_BUFFER_BYTES 4096

rein_status rn_queue_child(rn_run *run, const rn_cpu_launch *launch, const rn_transfer *transfer,
                           bool is_tail) {
  if (run->nest->pending >= MAX_PENDING) return REIN_ERROR_LIMIT_EXCEEDED;
  size_t param_bytes = launch ? launch->kernel->param_bytes : 0;
  rn_child *child = rn_alloc(sizeof *child + param_bytes);
  if (!child) return REIN_ERROR_OUT_OF_MEMORY;
  if (launch) {
    child->launch = *launch;
    child->launch.params = memcpy(child->params, launch->params, param_bytes);
  } else {
    child->transfer = *transfer;
  }
  child->parent = run->kernel->described.name;
  child->launch.cancelled = run->launch->cancelled;
  child->launch.context = run->launch->context;
  child->launch.queued_in = run->launch->queued_in;
  run->nest->pending++;
  RN_LOCKED(&run->lock);
  rn_list_append(is_tail ? &run->tails : &run->children, &child->link);
  return REIN_OK;
}

static bool is_in_one_region(const rn_child *child, const rn_transfer_end *end, bool writes) {
  const rn_transfer *t = &child->transfer;
  rn_cpu_region region;
  uint64_t rows, slices;
  if (!rn_cpu_memory_find_as_of(child->launch.queued_in, end->address, &region) ||
      (writes && region.read_only) || __builtin_mul_overflow(t->rows - 1, end->pitch, &rows) ||
      __builtin_mul_overflow(t->slices - 1, end->slice_pitch, &slices))
    return false;
  uint64_t room = region.base + region.size - end->address;
  return slices <= room && rows <= room - slices && t->width <= room - slices - rows;
}

static char *row_of(const rn_transfer_end *end, uint64_t slice, uint64_t row) {
  return (char *)(end->address + slice * end->slice_pitch + row * end->pitch);
}

static void transfer_row(const rn_nest *nest, const rn_transfer *t, uint64_t slice, uint64_t row) {
  char *to = row_of(&t->to, slice, row);
  if (t->fills)
    memset(to, t->value, t->width);
  else
    memmove(to, row_of(&t->from, slice, row), t->width);
  for (unsigned i = 0; i < nest->observers.count; i++)
    if (nest->observers.items[i]->filled) nest->observers.items[i]->filled((uintptr_t)to, t->width);
}

rein_status rn_run_transfer(const rn_nest *nest, const rn_child *child, rn_cpu_fault *fault) {
  const rn_transfer *t = &child->transfer;
  bool may_write = is_in_one_region(child, &t->to, true);
  if (!may_write || (!t->fills && !is_in_one_region(child, &t->from, false))) {
    *fault = (rn_cpu_fault){.address = may_write ? t->from.address : t->to.address};
    rn_format(fault->text, sizeof fault->text,
              "kernel `%.120s` queued a %s whose %s, at 0x%" PRIx64 ", is not within a buffer",
              RN_READABLE(child->parent), t->fills ? "fill" : "copy",
              may_write ? "source" : "destination", fault->address);
    return REIN_ERROR_ILLEGAL_ADDRESS;
  }
  for (uint64_t slice = 0; slice < t->slices; slice++)
    for (uint64_t row = 0; row < t->rows; row++)
      transfer_row(nest, t, slice, row);
  return REIN_OK;
}

static rn_parameter_buffer *add_buffer(const rn_run *run, uint64_t size) {
  rn_pointer_map *all = &run->nest->parameter_buffers;
  rn_parameter_buffer *buffer = rn_pointer_map_reserve(all) ? rn_alloc(sizeof *buffer) : NULL;
  if (!buffer) return NULL;
  buffer->size = RN_MAX(size, USUAL_BUFFER_BYTES);
  buffer->address =
      rn_cpu_memory_allocate(run->kernel->program->owner, RN_CPU_MEMORY_MODULE, buffer->size, 64);
  if (buffer->address) return rn_pointer_map_add(all, (void *)buffer->address)->value = buffer;
  rn_free(buffer);
  return NULL;
}

rn_parameter_buffer *rn_take_parameter_buffer(const rn_run *run, uint64_t size) {
  rn_nest *nest = run->nest;
  RN_LOCKED(&nest->lock);
  rn_parameter_buffer *buffer = nest->spare;
  if (buffer && buffer->size >= size)
    nest->spare = buffer->next_spare;
  else if (!(buffer = add_buffer(run, size)))
    return NULL;
  buffer->launch = (rn_cpu_launch){.params = (const void *)buffer->address};
  buffer->in_use = true;
  return buffer;
}

rn_parameter_buffer *rn_claim_parameter_buffer(rn_nest *nest, uint64_t address) {
  RN_LOCKED(&nest->lock);
  const rn_pointer_entry *entry = rn_pointer_map_find(&nest->parameter_buffers, (void *)address);
  rn_parameter_buffer *buffer = entry ? entry->value : NULL;
  if (!buffer || !buffer->in_use) return NULL;
  buffer->in_use = false;
  return buffer;
}

void rn_give_back_parameter_buffer(rn_nest *nest, rn_parameter_buffer *buffer) {
  RN_LOCKED(&nest->lock);
  buffer->next_spare = nest->spare;
  nest->spare = buffer;
}

void rn_free_parameter_buffers(rn_nest *nest) {
  RN_POINTER_MAP_EACH(entry, &nest->parameter_buffers) {
    rn_cpu_memory_free((uintptr_t)entry->key);
    rn_free(entry->value);
  }
  rn_pointer_map_free(&nest->parameter_buffers);
}
