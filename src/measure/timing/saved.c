#include "measure/timing/saved.h"

#include "base/alloc.h"
#include "graph/executable.h"
#include "memory/buffer.h"

/* Changes are rounded out to this, as a later run may reach a little further than the first. */
#define CHANGE_UNIT (256 * RN_KIB)

/* Warming takes a launch for each buffer, before every run. */
#define MOST_BUFFERS_WARMED 64

rein_status rn_saved_add(rn_saved *saved, const rn_probes *probes, rein_buffer buffer,
                         size_t *index) {
  RN_PIN(context, context, probes->context);
  RN_PIN(buffer, added, buffer);
  REIN_TRY(rn_buffer_check(added, context, 0, added->size, RN_READ));
  RN_SET(index, SIZE_MAX);
  if (added->read_only || !added->size) return REIN_OK;
  size_t at = 0;
  while (at < saved->count &&
         (saved->items[at].address != added->address || saved->items[at].size != added->size))
    at++;
  RN_SET(index, at);
  if (at < saved->count) return REIN_OK;
  if (!RN_RESERVE(saved->buffers, saved->buffer_capacity, at + 1) ||
      !RN_RESERVE(saved->sums, saved->sum_capacity, at + 1) ||
      !RN_RESERVE(saved->items, saved->item_capacity, at + 1))
    return rn_fail_memory();
  REIN_TRY(rein_buffer_clone(buffer, &saved->buffers[at]));
  saved->items[saved->count++] = (rn_saved_buffer){added->address, .size = added->size};
  return REIN_OK;
}

static rein_status add_graph(rn_saved *saved, const rn_probes *probes, rein_executable executable) {
  RN_AT_EXIT(rn_graph_references_clear) rn_graph_references used = {0};
  REIN_TRY(rn_executable_buffers(executable, &used));
  RN_POINTER_MAP_EACH(entry, &used.resources) {
    REIN_SCOPED(rein_buffer, buffer);
    REIN_TRY(RN_PUBLISH(RN_RETAIN((rn_buffer *)entry->value), &buffer));
    REIN_TRY(rn_saved_add(saved, probes, buffer, NULL));
  }
  return REIN_OK;
}

static const rein_struct_layout *layout_of(const rein_arg *arg) {
  return arg->kind == REIN_ARG_STRUCT && arg->value
             ? (const rein_struct_layout *)(uintptr_t)arg->extent
             : NULL;
}

size_t rn_arg_most_buffers(const rein_arg *arg) {
  const rein_struct_layout *layout = layout_of(arg);
  return layout && layout->handles
             ? RN_MIN(layout->handle_count, layout->size / sizeof(rein_buffer))
             : arg->kind == REIN_ARG_BUFFER;
}

rein_buffer rn_arg_buffer_at(const rein_arg *arg, size_t index) {
  const rein_struct_layout *layout = layout_of(arg);
  if (!layout) return (rein_buffer){arg->value};
  const rein_handle_member *member = &layout->handles[index];
  rein_buffer buffer = {0};
  if (member->kind == REIN_ARG_BUFFER && member->offset + sizeof buffer <= layout->size)
    memcpy(&buffer, (const char *)(uintptr_t)arg->value + member->offset, sizeof buffer);
  return buffer;
}

rein_status rn_saved_add_work(rn_saved *saved, const rn_probes *probes, const rein_work *work) {
  for (size_t i = 0; i < work->buffer_count; i++)
    REIN_TRY(rn_saved_add(saved, probes, work->buffers[i], NULL));
  if (work->buffers) return REIN_OK;
  for (size_t i = 0; i < work->arg_count; i++) {
    for (size_t j = 0; j < rn_arg_most_buffers(&work->args[i]); j++) {
      rein_buffer buffer = rn_arg_buffer_at(&work->args[i], j);
      if (buffer.id) REIN_TRY(rn_saved_add(saved, probes, buffer, NULL));
    }
  }
  return work->executable.id ? add_graph(saved, probes, work->executable) : REIN_OK;
}

static rein_status copy_on_device(rn_saved_buffer *item, rein_buffer buffer, rein_stream stream) {
  RN_AT_EXIT(rn_error_discard) rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = rein_buffer_create(
      stream, item->size, REIN_BUFFER(.label = "the timer's copy of a buffer"), &item->copy);
  rn_error_undivert(&attempt);
  if (status == REIN_OK) return rein_copy(stream, item->copy, 0, buffer, 0, item->size);
  return status == REIN_ERROR_OUT_OF_MEMORY ? REIN_OK : rn_error_adopt(&attempt);
}

rein_status rn_saved_take(rn_saved *saved, const rn_probes *probes, bool also_on_host) {
  REIN_TRY(rn_probes_checksum(probes, saved->buffers, saved->count, saved->sums));
  for (size_t i = 0; i < saved->count; i++) {
    rn_saved_buffer *item = &saved->items[i];
    item->first_sum = saved->sums[i];
    REIN_TRY(copy_on_device(item, saved->buffers[i], probes->stream));
    if (item->copy.id && !also_on_host) continue;
    if (!(item->host_copy = rn_realloc(NULL, item->size))) return rn_fail_memory();
    REIN_TRY(rein_download(probes->stream, item->host_copy, saved->buffers[i], 0, item->size));
  }
  return REIN_OK;
}

rein_status rn_saved_scan(rn_saved *saved, const rn_probes *probes) {
  return rn_probes_checksum(probes, saved->buffers, saved->count, saved->sums);
}

rein_status rn_saved_note_changes(rn_saved *saved, const rn_probes *probes) {
  REIN_TRY(rn_saved_scan(saved, probes));
  for (size_t i = 0; i < saved->count; i++) {
    rn_saved_buffer *item = &saved->items[i];
    size_t start = 0, end = item->size;
    if (saved->sums[i] == item->first_sum) continue;
    if (item->copy.id && item->size > CHANGE_UNIT)
      REIN_TRY(rn_probes_find_difference(probes, saved->buffers[i], item->copy, &start, &end));
    start -= start % CHANGE_UNIT;
    item->changed_start = item->changed_end ? RN_MIN(item->changed_start, start) : start;
    item->changed_end =
        RN_MAX(item->changed_end, RN_MIN(rn_align_up(end, CHANGE_UNIT), item->size));
  }
  return REIN_OK;
}

static rein_status copy_back(const rn_saved *saved, size_t index, size_t start, size_t end,
                             rein_stream stream) {
  const rn_saved_buffer *item = &saved->items[index];
  rein_buffer buffer = saved->buffers[index];
  return item->copy.id ? rein_copy(stream, buffer, start, item->copy, start, end - start)
                       : rein_upload(stream, buffer, start, item->host_copy + start, end - start);
}

rein_status rn_saved_restore(const rn_saved *saved, const rn_probes *probes, bool warms_l2) {
  size_t bytes = 0, restored = 0;
  for (size_t i = 0; i < saved->count; i++) {
    const rn_saved_buffer *item = &saved->items[i];
    bytes += item->size;
    restored += item->changed_end - item->changed_start;
    if (item->changed_end)
      REIN_TRY(copy_back(saved, i, item->changed_start, item->changed_end, probes->stream));
  }
  warms_l2 &= restored > 0 && bytes <= probes->l2_bytes && saved->count <= MOST_BUFFERS_WARMED;
  for (size_t i = 0; warms_l2 && i < saved->count; i++)
    REIN_TRY(rn_probes_bring_into_l2(probes, saved->buffers[i]));
  return REIN_OK;
}

rein_status rn_saved_reset(rn_saved *saved, const rn_probes *probes) {
  REIN_TRY(rn_saved_restore(saved, probes, false));
  REIN_TRY(rn_saved_scan(saved, probes));
  for (size_t i = 0; i < saved->count; i++) {
    rn_saved_buffer *item = &saved->items[i];
    item->changed_start = item->changed_end = 0;
    if (saved->sums[i] == item->first_sum) continue;
    /* Either the first run did not change that part, or the work has strayed into the copy. */
    if (item->copy.id && item->host_copy)
      REIN_TRY(rein_upload(probes->stream, item->copy, 0, item->host_copy, item->size));
    REIN_TRY(copy_back(saved, i, 0, item->size, probes->stream));
  }
  return rein_stream_synchronize(probes->stream);
}

void rn_saved_free(rn_saved *saved) {
  for (size_t i = 0; i < saved->count; i++) {
    rein_scope_exit(&saved->buffers[i]);
    rein_scope_exit(&saved->items[i].copy);
    rn_free(saved->items[i].host_copy);
  }
  rn_free(saved->buffers);
  rn_free(saved->sums);
  rn_free(saved->items);
  *saved = (rn_saved){0};
}
