#include "cpu/translate/translate.h"

#include "base/alloc.h"
#include "base/text.h"
#include "cpu/translate/allocate.h"
#include "cpu/translate/decoder.h"
#include "cpu/translate/kernels.h"
#include "cpu/translate/optimize.h"
#include "cpu/translate/order.h"
#include "cpu/translate/variables.h"

static bool split_name(rn_decoder *d) {
  memcpy(d->words, d->instruction->name, strlen(d->instruction->name) + 1);
  d->modifier_count = 0;
  for (char *dot = d->words; (dot = strchr(dot, '.'));) {
    if (d->modifier_count == RN_MAX_MODIFIERS) return false;
    *dot++ = '\0';
    d->modifiers[d->modifier_count++] = dot;
  }
  return true;
}

static bool try_entry(rn_decoder *d, const rn_instruction *entry) {
  d->attempt = (rn_attempt){.guard = d->instruction->guard};
  d->draft.op_count = d->first_op;
  return entry->decode(d) && rn_bit_count(d->attempt.taken) == d->modifier_count;
}

static bool decode(rn_decoder *d) {
  if (!split_name(d)) return false;
  for (const rn_family *const *family = d->loader->instruction_set->families; *family; family++)
    for (size_t i = 0; i < (*family)->count; i++) {
      const rn_instruction *entry = &(*family)->instructions[i];
      if (entry->opcode[0] == d->words[0] && rn_is(d, entry->opcode) && try_entry(d, entry))
        return true;
    }
  return false;
}

static void note_unsupported(rn_decoder *d, const char *feature) {
  char text[400];
  d->draft.op_count = d->first_op;
  if (d->function->unsupported) return;
  rn_format(text, sizeof text, "`%s`%s%s on line %u", d->instruction->name, feature ? " with " : "",
            feature ? feature : "", d->instruction->line);
  char *kept = rn_alloc_in_program(d, strlen(text) + 1);
  if (kept) d->function->unsupported = memcpy(kept, text, strlen(text) + 1);
}

static void begin(rn_decoder *d, const rn_ptx_instruction *instruction) {
  d->instruction = instruction;
  d->first_op = d->draft.op_count;
  d->first_value = d->draft.value_count;
  d->attempt = (rn_attempt){0};
  d->words[0] = '\0';
}

static rein_status translate_instruction(rn_decoder *d, const rn_ptx_instruction *instruction) {
  const rn_ptx_module *module = &d->loader->module;
  const rn_attempt *attempt = &d->attempt;
  begin(d, instruction);
  bool known = decode(d);
  if (d->failure) return d->failure;
  if (known && attempt->operands_used < instruction->operand_count)
    rn_invalid(d, &instruction->operands[attempt->operands_used], "`%s` takes only %u operand%s",
               instruction->name, attempt->operands_used, attempt->operands_used == 1 ? "" : "s");
  if (!known || attempt->unsupported)
    note_unsupported(d, known ? attempt->unsupported : NULL);
  else if (attempt->invalid_at && module->target >= 100) /* later GPUs gave old opcodes new forms */
    note_unsupported(d, "these operands");
  else if (attempt->invalid_at)
    return RN_PTX_FAIL(&module->source, attempt->invalid_at, REIN_ERROR_INVALID_PTX, "%s",
                       d->invalid);
  else
    rn_finish_instruction(d);
  return d->failure;
}

static void mark_labels(const rn_ptx_function *body, bool *is_target) {
  for (uint32_t i = 0; i < body->instruction_count; i++) {
    const rn_ptx_instruction *instruction = &body->instructions[i];
    for (uint32_t k = 0; k < instruction->operand_count; k++) {
      const rn_ptx_operand *operand = &instruction->operands[k];
      if (operand->kind == RN_OPERAND_LABEL) is_target[operand->index] = true;
      for (uint32_t n = 0; operand->kind == RN_OPERAND_TARGETS && n < operand->index; n++)
        if (operand->items[n].kind == RN_OPERAND_LABEL) is_target[operand->items[n].index] = true;
    }
  }
}

static rein_status translate_body(rn_decoder *d) {
  const rn_ptx_function *body = &d->symbol->function;
  const rn_ptx_instruction edge = {.name = "ret", .at = d->symbol->at, .line = d->symbol->line};
  bool *is_target = rn_arena_alloc(&d->loader->scratch, body->instruction_count + 1);
  if (!is_target) return rn_fail_memory();
  mark_labels(body, is_target);
  begin(d, &edge);
  d->loader->instruction_set->emit_prologue(d);
  rn_finish_instruction(d);
  for (uint32_t i = 0; i <= body->instruction_count; i++) {
    if (is_target[i]) rn_emit_label(d, i);
    if (i < body->instruction_count) REIN_TRY(translate_instruction(d, &body->instructions[i]));
  }
  begin(d, &edge);
  d->loader->instruction_set->emit_return(d);
  return d->failure;
}

static void free_draft(rn_decoder *d) {
  rn_free(d->draft.ops);
  rn_free(d->draft.values);
}

static rein_status translate_function(rn_loader *loader, const rn_ptx_symbol *symbol) {
  const uint32_t registers = symbol->function.register_count;
  RN_AT_EXIT(free_draft)
  rn_decoder d = {
      .loader = loader,
      .symbol = symbol,
      .function = rn_entity_of(loader, symbol)->function,
      .carry = {.kind = RN_OPERAND_REGISTER, .type = RN_PRED, .index = registers},
      .stack_top = {.kind = RN_OPERAND_REGISTER, .type = RN_B32, .index = registers + 1},
  };
  rn_draft *draft = &d.draft;
  draft->label_count = symbol->function.instruction_count + 1;
  draft->value_count = draft->value_capacity = rn_value_of(&d.stack_top) + 1;
  draft->values = rn_alloc_array(draft->value_count, sizeof *draft->values);
  if (!draft->values) return rn_fail_memory();
  draft->values[0].invariant = true;
  REIN_TRY(translate_body(&d));
  if (d.function->unsupported) return REIN_OK;
  if (!rn_order(draft, loader->instruction_set->jump) || !rn_optimize(draft, rn_in_kernel(&d)) ||
      !rn_allocate(draft, d.function, &loader->program->arena))
    return rn_fail_memory();
  if (d.function->words > rn_cpu_model.thread.local_bytes / 4)
    return RN_PTX_FAIL(&loader->module.source, symbol->at, REIN_ERROR_LIMIT_EXCEEDED,
                       "`%s` keeps more than the limit of %u bytes in registers at once",
                       symbol->name, rn_cpu_model.thread.local_bytes);
  return REIN_OK;
}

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

rein_status rn_translate(const rn_instruction_set *instruction_set, const void *owner,
                         rn_cpu_program *original, const char *text, size_t size,
                         rn_cpu_program **loaded) {
  *loaded = NULL;
  RN_AT_EXIT(free_loader)
  rn_loader loader = {instruction_set, .program = rn_alloc(sizeof(rn_cpu_program))};
  rn_cpu_program *program = loader.program;
  const rn_ptx_module *module = &loader.module;
  if (!program) return rn_fail_memory();
  program->owner = owner;
  program->original = original;
  if (original) original->copies++;
  REIN_TRY(rn_choose_vector_set(&program->vector_set));
  REIN_TRY(rn_ptx_parse((rn_ptx_source){NULL, text, size}, RN_PTX_BODIES, &loader.module));
  program->target = module->target;
  REIN_TRY(keep_files(program, module));
  program->entities = rn_alloc_array(module->symbol_count + 1, sizeof *program->entities);
  if (!program->entities) return rn_fail_memory();
  program->entity_count = module->symbol_count;
  REIN_TRY(rn_place_variables(&loader));
  for (const rn_ptx_symbol *symbol = module->symbols; symbol; symbol = symbol->next)
    if (symbol->kind != RN_SYMBOL_VARIABLE && symbol->defined && !symbol->alias_of)
      REIN_TRY(translate_function(&loader, symbol));
  REIN_TRY(rn_describe_kernels(&loader));
  *loaded = program;
  loader.program = NULL;
  return REIN_OK;
}
