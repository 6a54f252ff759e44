#include "cpu/sanitize/bounds.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "cpu/sanitize/findings.h"

typedef struct range {
  uint64_t start, size;
} range;

typedef struct bounds_check {
  rn_block *block;
  const rn_op *op; /* which was last found to be within `allowed`, as its next thread may be too */
  range allowed;
} bounds_check;

static void *attach(const rn_observer *self, rn_block *block) {
  (void)self;
  bounds_check *bounds = rn_alloc(sizeof *bounds);
  if (bounds) bounds->block = block;
  return bounds;
}

static bool holds(range r, uint64_t address, uint64_t size) {
  return address - r.start < r.size && size <= r.size - (address - r.start);
}

static bool allows(bounds_check *bounds, const rn_op *op, range r, uint64_t address,
                   uint64_t size) {
  if (!holds(r, address, size)) return false;
  bounds->op = op;
  bounds->allowed = r;
  return true;
}

static uint32_t origins_of(const rn_block *block, const rn_op *op) {
  return rn_function_has(block->frame->function, op) ? op->site.origins : 0;
}

static range shared_array(const rn_run *run, uint32_t index) {
  return (range){rn_shared_start(run, index), rn_shared_size(run, index)};
}

static bool fits_shared(bounds_check *bounds, const rn_op *op, uint64_t address, uint64_t size) {
  const rn_run *run = bounds->block->run;
  const rn_origin *origins = bounds->block->frame->function->origins;
  bool has_origin = false;
  RN_EACH_BIT (bit, origins_of(bounds->block, op)) {
    if (!origins[bit].is_shared) continue;
    has_origin = true;
    if (allows(bounds, op, shared_array(run, rn_shared_index(run->kernel, origins[bit].which)),
               address, size))
      return true;
  }
  for (uint32_t i = 0; !has_origin && i <= run->kernel->shared_count; i++)
    if (allows(bounds, op, shared_array(run, i), address, size)) return true;
  return address < RN_SHARED_START; /* the driver's own part */
}

static const rn_cu_argument *view_in(const rn_cpu_launch *launch, uint32_t param_offset) {
  for (uint32_t i = 0; i < launch->buffer_count; i++)
    if (launch->buffers[i].is_view &&
        launch->kernel->params[launch->buffers[i].index].offset == param_offset)
      return &launch->buffers[i];
  return NULL;
}

/* The view that the access has left, or NULL. Any other argument stands for its whole allocation.
 */
static const rn_cu_argument *left_view(bounds_check *bounds, const rn_op *op, uint64_t address,
                                       uint64_t size) {
  const rn_cpu_launch *launch = bounds->block->run->launch;
  const rn_origin *origins = bounds->block->frame->function->origins;
  const rn_cu_argument *left = NULL;
  rn_cpu_region region;
  if (!rn_cpu_memory_find_as_of(launch->queued_in, address, &region)) return NULL;
  const range whole = {region.base, region.size};
  RN_EACH_BIT (bit, origins_of(bounds->block, op)) {
    if (origins[bit].is_shared) continue;
    const rn_cu_argument *view = view_in(launch, origins[bit].which);
    uint64_t value;
    memcpy(&value, (const char *)launch->params + origins[bit].which, sizeof value);
    if (value - whole.start > whole.size) continue;
    if (allows(bounds, op, view ? (range){view->address, view->size} : whole, address, size))
      return NULL;
    left = view;
  }
  if (!left) allows(bounds, op, whole, address, size);
  return left;
}

static bool has_views(const rn_cpu_launch *launch) {
  for (uint32_t i = 0; i < launch->buffer_count; i++)
    if (launch->buffers[i].is_view) return true;
  return false;
}

static void report(rn_block *block, const rn_access_event *event, const rn_cu_argument *view) {
  rn_finding finding = rn_finding_at(block, event, RN_CHECK_BOUNDS);
  char place[200];
  finding.problem = "out-of-bounds";
  finding.remedy = "Keep the index within the array, or make the array larger.";
  if (view) {
    rn_format(place, sizeof place,
              "offset %" PRId64 " of the %" PRIu64 "-byte view %s%s%sin argument %u",
              (int64_t)(finding.address - view->address), view->size, *view->label ? "\"" : "",
              view->label, *view->label ? "\" " : "", view->index + 1);
    finding.place = place;
    finding.remedy = "Keep the index within the view, or pass a larger one.";
  }
  rn_report_in_block(block, &finding);
}

static void before_access(void *state, const rn_access_event *event) {
  bounds_check *bounds = state;
  const bool is_shared = event->space == RN_SPACE_SHARED;
  const uint64_t address = is_shared ? (uint32_t)event->access.address : (uintptr_t)event->host;
  if (event->op == bounds->op && holds(bounds->allowed, address, event->access.size)) return;
  if (is_shared && !fits_shared(bounds, event->op, address, event->access.size))
    report(bounds->block, event, NULL);
  if (event->space != RN_SPACE_GLOBAL || !has_views(bounds->block->run->launch)) return;
  const rn_cu_argument *view = left_view(bounds, event->op, address, event->access.size);
  if (view) report(bounds->block, event, view);
}

/* If the batch as a whole fits, so does each thread's access. */
static void before_batch(void *state, const rn_batch_event *batch) {
  bounds_check *bounds = state;
  const rn_block *block = bounds->block;
  const uint64_t size = batch->high - batch->low;
  if (batch->space == RN_SPACE_SHARED) {
    const uintptr_t first = (uintptr_t)block->shared + block->run->reserved_bytes;
    if (batch->low < first ||
        fits_shared(bounds, batch->op, RN_SHARED_START + batch->low - first, size))
      return;
  } else if (batch->space != RN_SPACE_GLOBAL || !has_views(block->run->launch) ||
             !left_view(bounds, batch->op, batch->low, size)) {
    return;
  }
  RN_EACH_THREAD (thread, batch->threads) {
    const rn_access_event event = rn_access_in_batch(block, batch, thread, NULL);
    if (!block->faulted) before_access(bounds, &event);
  }
}

const rn_observer rn_bounds_check = {
    .attach = attach,
    .detach = rn_free,
    .before_access = before_access,
    .before_batch = before_batch,
};
