#include "cpu/sanitize/stream_races.h"

#include "cpu/sanitize/history.h"

#define ONE_THREAD 63 /* as a run's shift */

/* A page that only whole copies and fills have touched needs just two stamps. */
static bool visit_whole_page(const rn_visit *visit, rn_page *page, rn_stamp stamp) {
  if (page->planes.count || !rn_precedes(visit->order, page->whole[0], 0) ||
      !rn_precedes(visit->order, page->whole[1], 0))
    return false;
  page->whole[!(stamp & RN_STAMP_WRITES)] = stamp | RN_STAMP_BYTES;
  return true;
}

/* With no memory for a page's stamps, it goes unchecked. */
static void visit_part(rn_visit *visit, rn_stamp stamp, uint64_t address, uint64_t size) {
  rn_page *page = rn_lock_page(address);
  const size_t word = address % RN_SHADOW_PAGE / RN_WORD;
  if (page && !(size == RN_SHADOW_PAGE && visit_whole_page(visit, page, stamp)) &&
      rn_spread_page(page) &&
      ((address | size) % RN_WORD ||
       !rn_visit_run(visit, &page->planes, word, (unsigned)(size / RN_WORD), stamp, ONE_THREAD)))
    rn_visit_bytes(visit, &page->planes, word, stamp, address, size, NULL);
  rn_unlock_page(page);
}

static void visit_box(rn_visit *visit, rn_stamp stamp, const rn_cpu_box *box) {
  for (uint64_t slice = 0; box->address && slice < box->slices; slice++)
    for (uint64_t row = 0; row < box->rows; row++) {
      const uint64_t start = box->address + slice * box->slice_pitch + row * box->pitch;
      for (uint64_t at = start, next; at < start + box->width; at = next) {
        next = RN_MIN(rn_align_up(at + 1, RN_SHADOW_PAGE), start + box->width);
        visit_part(visit, stamp, at, next - at);
      }
    }
}

static rein_status report(const rn_visit *visit, rn_cpu_fault *fault) {
  const rn_work *work = visit->order->work;
  const char *action = rn_action_of(visit->stamp & RN_STAMP_WRITES ? RN_WRITES : RN_READS);
  rn_finding finding = {.deed = {.action = action, .work = work->name},
                        .space = RN_SPACE_GLOBAL,
                        .address = visit->host};
  return rn_report_race(work, &finding, visit->conflict, NULL, fault);
}

rein_status rn_cpu_check_transfer(const rn_cpu_position *position, const char *work,
                                  const rn_cpu_box *to, const rn_cpu_box *from,
                                  rn_cpu_fault *fault) {
  rn_thread_order alone = {0};
  rn_order order = {.work = rn_begin_work(position, NULL, work), .threads = &alone};
  if (!order.work) return REIN_OK;
  rn_order_start(&order, 0);
  rn_visit visit = {.order = &order, .floor = order.work->floor, .dead = order.work->dead};
  visit_box(&visit, order.now, from);
  visit_box(&visit, order.now | RN_STAMP_WRITES, to);
  rein_status status = visit.conflict ? report(&visit, fault) : REIN_OK;
  rn_end_work(order.work);
  return status;
}

void rn_cpu_forget_accesses(uint64_t base, uint64_t size) {
  rn_clear_shadow(base, size);
}

void rn_cpu_forget_program(const rn_cpu_program *program) {
  rn_forget_kernels(program);
}
