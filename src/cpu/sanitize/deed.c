#include "cpu/sanitize/deed.h"

#include "ptx/cxx_name.h"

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

/* A loop that is unrolled has many instructions for one line, which all count as one. */
rn_key rn_deed_key(const rn_deed *deed) {
  rn_key key = {0};
  if (!deed->action) return key;
  rn_key_add_string(&key, deed->kernel ? deed->kernel->described.name
                          : deed->work ? deed->work
                                       : "");
  if (!deed->kernel || !deed->op) return key;
  const rn_location *locations = deed->kernel->program->locations;
  if (!deed->op->site.location) rn_key_add_number(&key, deed->op->site.line);
  for (uint32_t i = deed->op->site.location; i; i = locations[i].caller) {
    rn_key_add_string(&key, locations[i].path ? locations[i].path : "");
    rn_key_add_number(&key, locations[i].line);
  }
  return key;
}

/* A chain that is too long keeps its outermost line in the last place. */
static void add_lines(rn_witness *witness, const rn_location *locations, uint32_t first) {
  for (uint32_t i = first; i; i = locations[i].caller) {
    if (!locations[i].path) continue;
    witness->line_count += witness->line_count < RN_COUNT(witness->lines);
    rn_source_line *at = &witness->lines[witness->line_count - 1];
    size_t excess = RN_MAX(strlen(locations[i].path) + 1, sizeof at->file) - sizeof at->file;
    rn_format(at->file, sizeof at->file, "%s", locations[i].path + excess);
    at->line = locations[i].line;
  }
}

void rn_witness_of(const rn_deed *deed, const rn_frame *frame, rn_witness *witness) {
  if (!deed->action) return;
  rn_format(witness->action, sizeof witness->action, "%s", deed->action);
  witness->size = deed->size;
  witness->stream = deed->stream;
  if (!deed->kernel) {
    rn_format(witness->work, sizeof witness->work, "%s", deed->work ? deed->work : "");
    return;
  }
  rn_format(witness->kernel, sizeof witness->kernel, "%s",
            RN_READABLE(deed->kernel->described.name));
  if (!deed->op) return;
  witness->ptx_line = deed->op->site.line;
  memcpy(witness->block, deed->block, sizeof deed->block);
  memcpy(witness->thread, deed->thread, sizeof deed->thread);
  add_lines(witness, deed->kernel->program->locations, deed->op->site.location);
  if (!frame || !rn_function_has(frame->function, deed->op)) return;
  for (; frame->caller; frame = frame->caller)
    add_lines(witness, deed->kernel->program->locations, frame->call->site.location);
}
