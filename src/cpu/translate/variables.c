#include "cpu/translate/variables.h"

#include <inttypes.h>

#include "base/text.h"
#include "cpu/memory/address_space.h"

static rein_status fail_undefined(const rn_loader *loader, const rn_ptx_symbol *symbol) {
  return RN_PTX_FAIL(&loader->module.source, symbol->used_at, REIN_ERROR_UNDEFINED_SYMBOL,
                     "`%s` is not defined; link the module with the one that defines it",
                     symbol->name);
}

static rein_status place_in_memory(rn_loader *loader, const rn_ptx_symbol *symbol) {
  const rn_ptx_variable *variable = &symbol->variable;
  rn_entity *entity = rn_entity_of(loader, symbol);
  if (!symbol->defined) return symbol->used_at ? fail_undefined(loader, symbol) : REIN_OK;
  if (variable->space == RN_SPACE_CONST && variable->size > rn_cpu_model.constant_bytes)
    return RN_PTX_FAIL(&loader->module.source, symbol->at, REIN_ERROR_LIMIT_EXCEEDED,
                       "`%s` has %" PRIu64 " bytes, and the limit for constant memory is %u",
                       symbol->name, variable->size, rn_cpu_model.constant_bytes);
  const rn_cpu_program *original = loader->program->original;
  entity->borrowed = variable->managed && original;
  if (entity->borrowed) {
    entity->address = original->entities[symbol->id].address;
    return REIN_OK;
  }
  entity->address = rn_cpu_memory_allocate(
      loader->program->owner, variable->managed ? RN_CPU_MEMORY_MANAGED : RN_CPU_MEMORY_MODULE,
      RN_MAX(variable->size, 1), variable->alignment);
  if (!entity->address)
    return RN_PTX_FAIL(&loader->module.source, symbol->at, REIN_ERROR_OUT_OF_MEMORY,
                       "the device has no room for the %" PRIu64 " bytes of `%s`", variable->size,
                       symbol->name);

  return REIN_OK;
}

static rein_status place_in_frame(rn_loader *loader, const rn_ptx_symbol *symbol, uint64_t size,
                                  uint32_t alignment, rn_ir_function *function, uint64_t *offset) {
  *offset = rn_align_up(function->frame_bytes, alignment);
  if (*offset + size > rn_cpu_model.thread.local_bytes ||
      alignment > rn_cpu_model.thread.local_bytes)
    return RN_PTX_FAIL(&loader->module.source, symbol->at, REIN_ERROR_LIMIT_EXCEEDED,
                       "`%s` needs more than the limit of %u bytes of local memory", function->name,
                       rn_cpu_model.thread.local_bytes);
  function->frame_bytes = (uint32_t)(*offset + size);
  function->frame_alignment = RN_MAX(function->frame_alignment, alignment);
  return REIN_OK;
}

/* Old PTX may declare local variables at module level. All of a thread's calls share them. */
static rein_status place_below_stack(rn_loader *loader, const rn_ptx_symbol *symbol) {
  rn_entity *entity = rn_entity_of(loader, symbol);
  uint32_t *stack_start = &loader->program->stack_start;
  uint64_t address = rn_align_up(*stack_start, entity->alignment);
  if (address + entity->size - RN_LOCAL_START > rn_cpu_model.thread.local_bytes)
    return RN_PTX_FAIL(&loader->module.source, symbol->at, REIN_ERROR_LIMIT_EXCEEDED,
                       "`%s` needs more than the limit of %u bytes of local memory", symbol->name,
                       rn_cpu_model.thread.local_bytes);
  entity->space = RN_SPACE_LOCAL;
  entity->address = address;
  *stack_start = (uint32_t)(address + entity->size);
  return REIN_OK;
}

/* `function` is NULL at module level. */
static rein_status place_variable(rn_loader *loader, const rn_ptx_symbol *symbol,
                                  rn_ir_function *function) {
  const rn_ptx_variable *variable = &symbol->variable;
  rn_entity *entity = rn_entity_of(loader, symbol);
  rn_space space = variable->space;
  entity->size = variable->size;
  entity->alignment = variable->alignment;
  entity->dynamic = !variable->size; /* ptxas gives an .extern array of stated size its room */
  if (rn_types[variable->type].kind == RN_TYPE_OPAQUE) return REIN_OK;
  if (space == RN_SPACE_GLOBAL || space == RN_SPACE_CONST) {
    entity->space = space;
    return place_in_memory(loader, symbol);
  }
  if (space == RN_SPACE_LOCAL && !function) return place_below_stack(loader, symbol);
  if (space == RN_SPACE_SHARED || (function && space != RN_SPACE_TEX)) entity->space = space;
  if (space == RN_SPACE_SHARED || !function || variable->scoped) return REIN_OK;
  if (space == RN_SPACE_PARAM && !variable->size)
    entity->size = entity->alignment = sizeof(uint32_t);
  else if (space == RN_SPACE_PARAM)
    entity->alignment = rn_ptx_argument_alignment(variable);
  return place_in_frame(loader, symbol, entity->size, entity->alignment, function,
                        &entity->address);
}

static rein_status place_signature(rn_loader *loader, const rn_ptx_function *declared,
                                   rn_ir_function *function) {
  rn_signature *signature = &function->signature;
  for (const rn_ptx_symbol *result = declared->results; result; result = result->next)
    signature->results++;
  signature->variadic = declared->variadic;
  signature->slots =
      rn_arena_alloc(&loader->program->arena,
                     (signature->results + declared->param_count + 1) * sizeof(rn_frame_slot));
  if (!signature->slots) return rn_fail_memory();
  const rn_ptx_symbol *lists[] = {declared->results, declared->params};
  for (size_t i = 0; i < RN_COUNT(lists); i++) {
    for (const rn_ptx_symbol *param = lists[i]; param; param = param->next) {
      REIN_TRY(place_variable(loader, param, function));
      const rn_entity *entity = rn_entity_of(loader, param);
      signature->slots[signature->count++] =
          (rn_frame_slot){(uint32_t)entity->address, (uint32_t)entity->size, false};
    }
  }
  return REIN_OK;
}

static void place_kernel_params(rn_loader *loader, const rn_ptx_function *kernel) {
  for (const rn_ptx_symbol *param = kernel->params; param; param = param->next) {
    rn_entity *entity = rn_entity_of(loader, param);
    if (rn_types[param->variable.type].kind != RN_TYPE_OPAQUE)
      entity->space = param->variable.space;
    entity->address = RN_PARAM_START + param->variable.offset;
  }
}

static rein_status place_body(rn_loader *loader, const rn_ptx_symbol *symbol,
                              rn_ir_function *function) {
  const rn_ptx_function *body = &symbol->function;
  uint64_t scoped;
  REIN_TRY(place_in_frame(loader, symbol, body->scoped_bytes, RN_MAX(body->scoped_alignment, 1),
                          function, &scoped));
  for (const rn_ptx_symbol *local = body->variables; local; local = local->next) {
    REIN_TRY(place_variable(loader, local, function));
    if (local->variable.scoped)
      rn_entity_of(loader, local)->address = scoped + local->variable.offset;
  }
  return REIN_OK;
}

/* The forms for a per-thread default stream end in _ptsz, and are the same here. */
static const rn_system_call *find_call(const rn_system_call *call, const char *name,
                                       const rn_ptx_function *declared) {
  for (; call->name && !declared->variadic; call++) {
    size_t size = strlen(call->name);
    if (strncmp(name, call->name, size) == 0 && call->parameters == declared->param_count &&
        (!name[size] || strcmp(name + size, "_ptsz") == 0))
      return call;
  }
  return NULL;
}

static rein_status bind_system_call(rn_loader *loader, const rn_ptx_symbol *symbol,
                                    rn_ir_function *function) {
  const rn_instruction_set *set = loader->instruction_set;
  const char *stem = rn_device_runtime_stem(symbol->name);
  function->system = stem ? find_call(set->device_runtime, stem, &symbol->function)
                          : find_call(set->system_calls, symbol->name, &symbol->function);
  if (function->system || !symbol->used_at) return REIN_OK;
  if (!stem && !rn_is_system_call(symbol->name)) return fail_undefined(loader, symbol);
  char text[200];
  rn_format(text, sizeof text, "the system call `%.100s` declared on line %u", symbol->name,
            symbol->line);
  function->unsupported = rn_arena_copy(&loader->program->arena, text, strlen(text));
  return function->unsupported ? REIN_OK : rn_fail_memory();
}

static rein_status place_function(rn_loader *loader, const rn_ptx_symbol *symbol) {
  rn_entity *entity = rn_entity_of(loader, symbol);
  rn_ir_function *function = entity->function =
      rn_arena_alloc(&loader->program->arena, sizeof *function);
  if (!function) return rn_fail_memory();
  function->name = entity->name;
  function->frame_alignment = 16;
  entity->address = RN_CODE_START + (uint64_t)symbol->id * RN_CODE_SPACING;
  if (symbol->kind == RN_SYMBOL_KERNEL)
    place_kernel_params(loader, &symbol->function);
  else
    REIN_TRY(place_signature(loader, &symbol->function, function));
  return symbol->defined ? place_body(loader, symbol, function)
                         : bind_system_call(loader, symbol, function);
}

typedef struct filling {
  rn_loader *loader;
  const rn_ptx_function *around;
  char *memory;
  unsigned bytes;
} filling;

static rein_status fill_element(void *context, const rn_ptx_element *element) {
  const filling *f = context;
  uint64_t value[2] = {element->bits, 0};
  rn_token name = element->symbol;
  if (name.size) {
    rn_entity *target =
        rn_entity_of(f->loader, rn_ptx_initial_symbol(&f->loader->module, f->around, name));
    if (!target->address || target->space == RN_SPACE_LOCAL)
      return RN_PTX_FAIL(&f->loader->module.source, name.text, REIN_ERROR_INVALID_PTX,
                         "`%.*s` has no address that is known when loading", RN_TOKEN_TEXT(name));
    value[0] += target->address;
    target->address_taken = true;
  }
  if (element->mask) value[0] = (value[0] & element->mask) >> __builtin_ctzll(element->mask);
  memcpy(f->memory + element->offset, value, f->bytes);
  return REIN_OK;
}

static rein_status fill_variable(rn_loader *loader, const rn_ptx_function *around,
                                 const rn_ptx_symbol *symbol) {
  const rn_ptx_variable *variable = &symbol->variable;
  if (!variable->initializer || !symbol->defined || rn_entity_of(loader, symbol)->borrowed)
    return REIN_OK;
  rn_lexer lexer;
  rn_lexer_start(&lexer, &loader->module.source, variable->initializer, symbol->line);
  filling f = {loader, around, (char *)rn_entity_of(loader, symbol)->address,
               rn_types[variable->type].bytes};
  return rn_ptx_read_initializer(&lexer, variable, fill_element, &f);
}

static rein_status name_entity(rn_loader *loader, const rn_ptx_symbol *symbol) {
  rn_cpu_program *program = loader->program;
  rn_entity *entity = rn_entity_of(loader, symbol);
  size_t size = strlen(symbol->name);
  entity->name = rn_arena_copy(&program->arena, symbol->name, size);
  void **place = entity->name ? rn_map_place(&program->names, entity->name, size) : NULL;
  if (!place) return rn_fail_memory();
  *place = entity;
  return REIN_OK;
}

static rein_status list_constants(rn_cpu_program *program) {
  size_t count = 0;
  for (uint32_t id = 0; id < program->entity_count; id++)
    count += program->entities[id].space == RN_SPACE_CONST;
  rn_entity **next = program->constants =
      rn_arena_alloc(&program->arena, (count + 1) * sizeof(rn_entity *));
  if (!next) return rn_fail_memory();
  for (uint32_t id = 0; id < program->entity_count; id++)
    if (program->entities[id].space == RN_SPACE_CONST) *next++ = &program->entities[id];
  return REIN_OK;
}

rein_status rn_place_variables(rn_loader *loader) {
  const rn_ptx_symbol *symbols = loader->module.symbols;
  loader->program->stack_start = RN_LOCAL_START;
  for (const rn_ptx_symbol *symbol = symbols; symbol; symbol = symbol->next) {
    if (symbol->alias_of && symbol->alias_of->alias_of)
      return RN_PTX_FAIL(&loader->module.source, symbol->at, REIN_ERROR_INVALID_PTX,
                         "`%s` is an alias of an alias", symbol->name);
    if (symbol->alias_of) continue;
    REIN_TRY(name_entity(loader, symbol));
    REIN_TRY(symbol->kind == RN_SYMBOL_VARIABLE ? place_variable(loader, symbol, NULL)
                                                : place_function(loader, symbol));
  }
  for (const rn_ptx_symbol *symbol = symbols; symbol; symbol = symbol->next) {
    if (symbol->kind == RN_SYMBOL_VARIABLE) {
      REIN_TRY(fill_variable(loader, NULL, symbol));
      continue;
    }
    for (const rn_ptx_symbol *local = symbol->function.variables; local; local = local->next)
      REIN_TRY(fill_variable(loader, &symbol->function, local));
  }
  return list_constants(loader->program);
}
