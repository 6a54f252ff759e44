#include "cpu/execute/fault.h"

#include <string.h>

#include "cpu/execute/observer.h"
#include "ptx/cxx_name.h"

#define LONGEST_PATH 100
#define MOST_CALLERS 3

static const char *end_of(const char *path, size_t most) {
  size_t cut = RN_MAX(strlen(path), most) - most;
  while ((path[cut] & 0xc0) == 0x80) /* not in the middle of a UTF-8 character */
    cut++;
  return path + cut;
}

/* A message has room for the outermost callers, which are the user's, and not for their folders. */
static void append_callers(const rn_location *locations, uint32_t first, char *text, size_t room) {
  unsigned left = 0;
  for (uint32_t i = first; i; i = locations[i].caller)
    left++;
  const char *separator = left > MOST_CALLERS ? " inlined at ..., " : " inlined at ";
  for (uint32_t i = first; i; i = locations[i].caller) {
    const char *path = locations[i].path, *slash = path ? strrchr(path, '/') : NULL;
    if (left-- > MOST_CALLERS || !path) continue;
    size_t size = strlen(text);
    rn_format(text + size, room - size, "%s%s:%u", separator, end_of(slash ? slash + 1 : path, 32),
              locations[i].line);
    separator = ", ";
  }
}

rn_thread_location rn_locate_site(const rn_cpu_program *program, const uint32_t thread[3],
                                  rn_site site) {
  const rn_location *at = &program->locations[site.location];
  char source[272] = "";
  if (at->path) {
    const char *path = end_of(at->path, LONGEST_PATH);
    rn_format(source, sizeof source, " (%s%s:%u)", path == at->path ? "" : "...", path, at->line);
    append_callers(program->locations, at->caller, source, sizeof source);
  }
  rn_thread_location where;
  rn_format(where.text, sizeof where.text, "thread (%u,%u,%u) at PTX line %u%s", thread[0],
            thread[1], thread[2], site.line, source);
  return where;
}

rn_thread_location rn_locate_thread(const rn_run *run, uint32_t thread, rn_site site) {
  const uint32_t *size = run->launch->block;
  const uint32_t id[3] = {thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]};
  return rn_locate_site(run->kernel->program, id, site);
}

const char *rn_action_of(unsigned kind) {
  if (!(kind & RN_WRITES)) return "read";
  return kind & RN_READS ? "atomic update" : "write";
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
  *run->fault = (rn_cpu_fault){.address = info.address,
                               .region = info.region,
                               .launch = *run->launch,
                               .op = info.op,
                               .block = block->index,
                               .thread = info.thread};
  rn_format(run->fault->text, sizeof run->fault->text,
            "kernel `%.120s`, block (%u,%u,%u), %s: ", RN_READABLE(run->kernel->described.name),
            block->id[0], block->id[1], block->id[2],
            rn_locate_thread(run, info.thread, info.op->site).text);
  size_t size = run->fault->cause_offset = (uint32_t)strlen(run->fault->text);
  rn_format(run->fault->text + size, sizeof run->fault->text - size, "%s", cause);
}

void rn_fault_memory(rn_block *block, const rn_op *op) {
  rn_fault(block,
           (rn_fault_info){REIN_ERROR_OUT_OF_MEMORY, op, rn_mask_next(&block->active, 0), 0, 0},
           "the host is out of memory");
}
