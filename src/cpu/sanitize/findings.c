#include "cpu/sanitize/findings.h"

#include "cpu/execute/access.h"

static const rein_status statuses[RN_CHECK_COUNT] = {
#define RN_CHECK(id, name, status, observer) REIN_ERROR_##status,
#include "cpu/sanitize/checks.def"
#undef RN_CHECK
};

const char *rn_action_of(unsigned kind) {
  if (!(kind & RN_WRITES)) return "read";
  return kind & RN_READS ? "atomic update" : "write";
}

static void split_index(uint64_t index, const uint32_t size[3], uint32_t id[3]) {
  id[0] = (uint32_t)(index % size[0]);
  id[1] = (uint32_t)(index / size[0] % size[1]);
  id[2] = (uint32_t)(index / size[0] / size[1]);
}

rn_deed rn_thread_deed(const rn_cpu_launch *launch, uint64_t block, uint32_t thread,
                       const rn_op *op, const char *action, uint32_t size) {
  rn_deed deed = {.action = action,
                  .size = size,
                  .kernel = RN_CONTAINER(launch->kernel, const rn_kernel, described),
                  .op = op};
  split_index(block, launch->grid, deed.block);
  split_index(thread, launch->block, deed.thread);
  return deed;
}

rn_finding rn_finding_at(const rn_block *block, const rn_access_event *event, rn_check check) {
  return (rn_finding){
      .check = check,
      .deed = rn_thread_deed(block->run->launch, block->index, event->thread, event->op,
                             rn_action_of(event->access.kind), event->access.size),
      .space = event->space,
      .address = event->space == RN_SPACE_GLOBAL ? (uintptr_t)event->host
                                                 : (uint32_t)event->access.address};
}

rein_status rn_report(const rn_finding *finding, rn_cpu_fault *fault) {
  *fault = (rn_cpu_fault){.address = finding->address};
  rn_format(fault->text, sizeof fault->text, "%s with the %s at PTX line %u, %s", finding->problem,
            finding->other.action ? finding->other.action : "",
            finding->other.op ? finding->other.op->site.line : 0,
            finding->reason ? finding->reason : "");
  return statuses[finding->check];
}

bool rn_report_in_block(rn_block *block, const rn_finding *finding) {
  rn_cpu_fault fault;
  rein_status status = rn_report(finding, &fault);
  rn_fault(block, (rn_fault_info){status, finding->deed.op, finding->deed.thread[0], 0, 0}, "%s",
           fault.text);
  return false;
}
