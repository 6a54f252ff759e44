/* Loading a program, and finding things in it. */
#include "base/alloc.h"
#include "cpu/address_space.h"
#include "cpu/execute/settings.h"
#include "cpu/translate/translation.h"

static void free_loader(rn_loader *loader) {
  rn_cpu_program_free(loader->program);
  rn_ptx_module_free(&loader->module);
  rn_arena_free(&loader->scratch);
  rn_map_free(&loader->literals);
}

static rein_status keep_files(rn_cpu_program *program, const rn_ptx_module *module) {
  program->files =
      rn_arena_alloc(&program->arena, (module->file_count + 1) * sizeof *program->files);
  if (!program->files) return rn_fail_memory();
  for (size_t i = 0; i < module->file_count; i++) {
    const char *quoted = module->files[i].quoted_path;
    const char *path = rn_arena_copy(&program->arena, quoted + 1, strlen(quoted) - 2);
    if (!path) return rn_fail_memory();
    program->files[program->file_count++] = (rn_source_file){module->files[i].index, path};
  }
  return REIN_OK;
}

rein_status rn_cpu_program_load(const void *owner, const char *text, size_t size,
                                rn_cpu_program **loaded) {
  *loaded = NULL;
  RN_AT_EXIT(free_loader) rn_loader loader = {.program = rn_alloc(sizeof(rn_cpu_program))};
  rn_cpu_program *program = loader.program;
  const rn_ptx_module *module = &loader.module;
  if (!program) return rn_fail_memory();
  program->owner = owner;
  REIN_TRY(rn_choose_vectors(&program->vectors));
  REIN_TRY(rn_ptx_parse((rn_ptx_source){NULL, text, size}, RN_PTX_BODIES, &loader.module));
  REIN_TRY(keep_files(program, module));
  program->entities = rn_alloc_array(module->symbol_count + 1, sizeof *program->entities);
  if (!program->entities) return rn_fail_memory();
  program->entity_count = module->symbol_count;
  REIN_TRY(rn_place_variables(&loader));
  for (const rn_ptx_symbol *symbol = module->symbols; symbol; symbol = symbol->next)
    if (symbol->kind != RN_SYMBOL_VARIABLE && symbol->defined && !symbol->alias_of)
      REIN_TRY(rn_translate(&loader, symbol));
  REIN_TRY(rn_describe_kernels(&loader));
  *loaded = program;
  loader.program = NULL;
  return REIN_OK;
}

static bool has_memory(const rn_entity *entity) {
  return entity->address && (entity->space == RN_SPACE_GLOBAL || entity->space == RN_SPACE_CONST);
}

void rn_cpu_program_free(rn_cpu_program *program) {
  if (!program) return;
  for (uint32_t id = 0; id < program->entity_count; id++)
    if (has_memory(&program->entities[id])) rn_cpu_memory_free(program->entities[id].address);
  rn_free(program->entities);
  rn_map_free(&program->names);
  rn_arena_free(&program->arena);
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
