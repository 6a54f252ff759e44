#include "cpu/ir/program.h"

#include <string.h>

#include "base/alloc.h"
#include "cpu/ir/code.h"
#include "cpu/memory/address_space.h"

static bool has_memory(const rn_entity *entity) {
  return entity->address && (entity->space == RN_SPACE_GLOBAL || entity->space == RN_SPACE_CONST);
}

void rn_cpu_program_free(rn_cpu_program *program) {
  if (!program || program->copies-- > 0) return;
  for (uint32_t id = 0; id < program->entity_count; id++)
    if (has_memory(&program->entities[id]) && !program->entities[id].borrowed)
      rn_cpu_memory_free(program->entities[id].address);
  if (program->error_texts) rn_cpu_memory_free(program->error_texts);
  rn_free(program->entities);
  rn_map_free(&program->names);
  rn_arena_free(&program->arena);
  rn_cpu_program_free(program->original);
  rn_free(program);
}

const rn_cpu_kernel *rn_cpu_program_kernel(const rn_cpu_program *program, const char *name) {
  const rn_entity *entity = rn_map_get(&program->names, name, strlen(name));
  return entity && entity->kernel ? &entity->kernel->described : NULL;
}

const rn_cpu_kernel *rn_cpu_program_next(const rn_cpu_program *program, size_t *cursor) {
  while (*cursor < program->entity_count) {
    const rn_kernel *kernel = program->entities[(*cursor)++].kernel;
    if (kernel) return &kernel->described;
  }
  return NULL;
}

bool rn_cpu_program_variable(const rn_cpu_program *program, const char *name, uint64_t *address,
                             uint64_t *size) {
  const rn_entity *entity = rn_map_get(&program->names, name, strlen(name));
  if (!entity || !has_memory(entity)) return false;
  *address = entity->address;
  *size = entity->size;
  return true;
}

const rn_cpu_kernel *rn_kernel_at(const rn_cpu_program *program, uint64_t address) {
  uint64_t id = (address - RN_CODE_START) / RN_CODE_SPACING;
  if (id >= program->entity_count || address % RN_CODE_SPACING) return NULL;
  return program->entities[id].kernel ? &program->entities[id].kernel->described : NULL;
}

uint64_t rn_whole_constant_address(const rn_cpu_program *program, uint64_t address) {
  if (address >> 33) return address;
  for (rn_entity *const *variable = program->constants; *variable; variable++) {
    uint32_t offset = (uint32_t)(address - (*variable)->address);
    if (offset <= (*variable)->size) return (*variable)->address + offset;
  }
  return address;
}
