#include "cpu/execute/fault.h"

#include <string.h>

#include "ptx/cxx_name.h"

rn_thread_location rn_locate_thread(const rn_run *run, uint32_t thread, rn_site site) {
  const rn_cpu_program *program = run->kernel->program;
  const uint32_t *size = run->launch->block;
  char source[160] = "";
  for (size_t i = 0; i < program->file_count && site.source_line; i++) {
    if (program->files[i].index != site.source_file) continue;
    const char *path = program->files[i].path;
    size_t cut = RN_MAX(strlen(path), 100) - 100;
    while ((path[cut] & 0xc0) == 0x80) /* not in the middle of a UTF-8 character */
      cut++;
    rn_format(source, sizeof source, " (%s%s:%u)", cut ? "..." : "", path + cut, site.source_line);
  }
  rn_thread_location where;
  rn_format(where.text, sizeof where.text, "thread (%u,%u,%u) at PTX line %u%s", thread % size[0],
            thread / size[0] % size[1], thread / size[0] / size[1], site.line, source);
  return where;
}

void rn_fault(rn_block *block, rn_fault_info info, const char *format, ...) {
  rn_run *run = block->run;
  block->faulted = true;
  RN_LOCKED(&run->lock);
  /* The lowest block's fault is kept, so that the report does not depend on timing. */
  if (run->status != REIN_OK && run->failed_block <= block->index) return;
  run->failed_block = block->index;
  run->status = info.status;
  char cause[sizeof run->fault->text];
  va_list arguments;
  va_start(arguments, format);
  rn_vformat(cause, sizeof cause, format, arguments);
  va_end(arguments);
  *run->fault = (rn_cpu_fault){.address = info.address, .region = info.region};
  rn_format(run->fault->text, sizeof run->fault->text, "kernel `%.120s`, block (%u,%u,%u), %s: %s",
            RN_READABLE(run->kernel->described.name), block->id[0], block->id[1], block->id[2],
            rn_locate_thread(run, info.thread, info.op->site).text, cause);
}

void rn_fault_memory(rn_block *block, const rn_op *op) {
  rn_fault(block,
           (rn_fault_info){REIN_ERROR_OUT_OF_MEMORY, op, rn_mask_next(&block->active, 0), 0, 0},
           "the host is out of memory");
}
