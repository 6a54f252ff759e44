/* rein_copy_batch(): many independent copies in few calls to the driver. */
#include <rein/copy.h>

#include <stdlib.h>

#include "base/alloc.h"
#include "memory/transfer/copy.h"

#define MOST_COPIES (UINT64_C(1) << 32)

/* Drivers are reported to crash on tens of thousands at once. */
#define MOST_COPIES_IN_A_CALL 1024

typedef struct checked_copy {
  rn_buffer *to, *from; /* references */
  const rein_copy_item *item;
} checked_copy;

/* The copies that are not empty. */
typedef struct copy_list {
  checked_copy *copies;
  size_t count;
} copy_list;

static void free_list(copy_list *list) {
  for (size_t i = 0; i < list->count; i++) {
    RN_DROP(list->copies[i].to);
    RN_DROP(list->copies[i].from);
  }
  rn_free(list->copies);
}

static rein_status add_copy(copy_list *list, rn_context *context, const rein_copy_item *item) {
  RN_PIN(buffer, to, item->to);
  RN_PIN(buffer, from, item->from);
  REIN_TRY(rn_copy_check(context, to, item->to_offset, from, item->from_offset, item->size));
  if (item->size)
    list->copies[list->count++] = (checked_copy){RN_RETAIN(to), RN_RETAIN(from), item};
  return REIN_OK;
}

static rein_status read_copies(copy_list *list, rn_context *context, const rein_copy_item *copies,
                               size_t count) {
  if (!count) return REIN_OK;
  RN_REQUIRE(copies);
  if (count > MOST_COPIES)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "a batch has at most 2^32 copies, not %zu", count);
  if (!(list->copies = rn_alloc_array(count, sizeof *list->copies))) return rn_fail_memory();
  for (size_t i = 0; i < count; i++) {
    rein_status status = add_copy(list, context, &copies[i]);
    if (status == REIN_OK) continue;
    rn_error_prefix("copies[%zu]: ", i);
    return status;
  }
  return REIN_OK;
}

typedef struct copy_end {
  rn_cu_address start, end;
  const rein_copy_item *item;
  bool is_written;
} copy_end;

static int by_start(const void *first, const void *second) {
  const copy_end *a = first, *b = second;
  return (a->start > b->start) - (a->start < b->start);
}

/* In order of address, a range can overlap an earlier one only if it overlaps the one that reaches
 * furthest. */
static rein_status check_sorted_ends(const copy_end *ends, size_t count,
                                     const rein_copy_item *first) {
  const copy_end *furthest = NULL, *furthest_written = NULL;
  for (const copy_end *next = ends; next < ends + count; next++) {
    const copy_end *rival = next->is_written ? furthest : furthest_written;
    if (rival && rival->end > next->start)
      return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                     "copies[%td] writes bytes that copies[%td] also uses, but a batch runs in any "
                     "order; put the two in separate calls",
                     (next->is_written ? next : rival)->item - first,
                     (next->is_written ? rival : next)->item - first);
    if (!furthest || next->end > furthest->end) furthest = next;
    if (next->is_written) furthest_written = next;
  }
  return REIN_OK;
}

static rein_status check_independent(const copy_list *list, const rein_copy_item *first) {
  if (list->count < 2) return REIN_OK;
  copy_end *ends = rn_alloc_array(2 * list->count, sizeof *ends);
  if (!ends) return rn_fail_memory();
  for (size_t i = 0; i < list->count; i++) {
    const rein_copy_item *item = list->copies[i].item;
    rn_cu_address to = list->copies[i].to->address + item->to_offset,
                  from = list->copies[i].from->address + item->from_offset;
    ends[2 * i] = (copy_end){to, to + item->size, item, true};
    ends[2 * i + 1] = (copy_end){from, from + item->size, item, false};
  }
  qsort(ends, 2 * list->count, sizeof *ends, by_start);
  rein_status status = check_sorted_ends(ends, 2 * list->count, first);
  rn_free(ends);
  return status;
}

static rein_status queue_one_by_one(rn_work *work, const copy_list *list) {
  for (const checked_copy *copy = list->copies; copy < list->copies + list->count; copy++)
    REIN_TRY(rn_copy_queue(work, copy->to, copy->item->to_offset, copy->from,
                           copy->item->from_offset, copy->item->size));
  return REIN_OK;
}

static rein_status submit(const rn_stream *stream, const copy_list *list) {
  rn_cu_address *to = rn_alloc_array(list->count, 2 * sizeof *to + sizeof(size_t));
  if (!to) return rn_fail_memory();
  rn_cu_address *from = to + list->count;
  size_t *sizes = (size_t *)(from + list->count);
  for (size_t i = 0; i < list->count; i++) {
    const checked_copy *copy = &list->copies[i];
    to[i] = copy->to->address + copy->item->to_offset;
    from[i] = copy->from->address + copy->item->from_offset;
    sizes[i] = copy->item->size;
  }
  rn_cu_copy_attributes attributes = {.source_order = RN_CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
  size_t start = 0, failed;
  rein_status status = RN_CALL(stream->context, cuMemcpyBatchAsync, to, from, sizes, list->count,
                               &attributes, &start, 1, &failed, stream->raw);
  rn_free(to);
  return status;
}

static rein_status queue_together(rn_work *work, const copy_list *list) {
  for (size_t i = 0; i < list->count; i++) {
    REIN_TRY(rn_work_claim(work, list->copies[i].to->owner));
    REIN_TRY(rn_work_claim(work, list->copies[i].from->owner));
  }
  /* A driver that fails may have queued some of them. */
  rein_status status = REIN_OK;
  for (size_t done = 0; status == REIN_OK && done < list->count; done += MOST_COPIES_IN_A_CALL)
    status = submit(work->stream, &(copy_list){list->copies + done,
                                               RN_MIN(list->count - done, MOST_COPIES_IN_A_CALL)});
  for (size_t i = 0; i < list->count; i++) {
    rn_work_stamp(work, list->copies[i].to->owner);
    rn_work_stamp(work, list->copies[i].from->owner);
  }
  return status;
}

rein_status rein_copy_batch(rein_stream stream, const rein_copy_item *copies, size_t count) {
  RN_PIN(stream, queue, stream);
  RN_AT_EXIT(free_list) copy_list list = {0};
  REIN_TRY(rn_context_check(queue->context));
  REIN_TRY(read_copies(&list, queue->context, copies, count));
  if (!list.count) return REIN_OK;
  REIN_TRY(check_independent(&list, copies));
  RN_WORK(work, queue);
  bool has_batches = queue->context->driver->cuMemcpyBatchAsync && !rn_stream_is_special(queue) &&
                     !work.recording.active;
  return has_batches ? queue_together(&work, &list) : queue_one_by_one(&work, &list);
}
