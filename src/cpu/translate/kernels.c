#include "cpu/translate/kernels.h"

#include <stdlib.h>

#include "base/alloc.h"

#define LEAST_GAP 256

/* The call graph, with shared variables as its leaves. */
typedef struct graph {
  rn_loader *loader;
  rn_entity *entities;
  rn_reference **callers; /* by id */
  uint32_t *visited;      /* by id: the last walk to get there */
  uint32_t *queue;
  uint32_t walk;
} graph;

static void free_graph(graph *g) {
  rn_free(g->callers);
  rn_free(g->visited);
  rn_free(g->queue);
}

static bool add_reference(rn_arena *arena, rn_reference **list, uint32_t id) {
  rn_reference *reference = rn_arena_copy(arena, &(rn_reference){id, *list}, sizeof *reference);
  if (reference) *list = reference;
  return reference;
}

/* Lists the functions that a call through a pointer might reach. Unsupported ones do not spread
 * that way: such a call is refused when it is made. */
static bool find_callers(graph *g) {
  rn_loader *loader = g->loader;
  uint32_t count = loader->program->entity_count;
  rn_ir_function *any = g->entities[count].function;
  for (const rn_ptx_symbol *symbol = loader->module.symbols; symbol; symbol = symbol->next)
    if (symbol->kind == RN_SYMBOL_FUNCTION && rn_entity_of(loader, symbol)->address_taken &&
        !add_reference(&loader->program->arena, &any->references,
                       (uint32_t)(rn_entity_of(loader, symbol) - g->entities)))
      return false;
  for (uint32_t id = 0; id <= count; id++) {
    rn_ir_function *function = g->entities[id].function;
    for (const rn_reference *r = function ? function->references : NULL; r; r = r->next) {
      function->reaches_shared |= !g->entities[r->id].function;
      if (!add_reference(&loader->scratch, &g->callers[r->id], id)) return false;
    }
  }
  return true;
}

/* These two pass a property from a callee to its caller, and return whether the caller changed. */
static bool inherit_unsupported(rn_ir_function *caller, const rn_ir_function *callee) {
  if (caller->unsupported || !callee->unsupported || !caller->name) return false;
  caller->unsupported = callee->unsupported;
  return true;
}

static bool inherit_shared(rn_ir_function *caller, const rn_ir_function *callee) {
  if (caller->reaches_shared || !callee->reaches_shared) return false;
  return caller->reaches_shared = true;
}

static void spread_to_callers(graph *g, bool (*inherit)(rn_ir_function *, const rn_ir_function *)) {
  for (uint32_t id = 0; id <= g->loader->program->entity_count; id++) {
    size_t count = 0;
    if (g->entities[id].function) g->queue[count++] = id;
    while (count) {
      uint32_t callee = g->queue[--count];
      for (const rn_reference *r = g->callers[callee]; r; r = r->next)
        if (inherit(g->entities[r->id].function, g->entities[callee].function))
          g->queue[count++] = r->id;
    }
  }
}

static int compare_ids(const void *a, const void *b) {
  uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
  return (x > y) - (x < y);
}

/* Leaves in the queue the ids of the shared variables that `id` reaches, in order. */
static size_t reach_shared(graph *g, uint32_t id) {
  size_t count = 0;
  g->queue[count++] = id;
  g->visited[id] = ++g->walk;
  for (size_t i = 0; i < count; i++) {
    const rn_ir_function *function = g->entities[g->queue[i]].function;
    if (!function || !function->reaches_shared) continue;
    for (const rn_reference *r = function->references; r; r = r->next) {
      if (g->visited[r->id] != g->walk) g->queue[count++] = r->id;
      g->visited[r->id] = g->walk;
    }
  }
  size_t variables = 0;
  for (size_t i = 0; i < count; i++)
    if (!g->entities[g->queue[i]].function) g->queue[variables++] = g->queue[i];
  qsort(g->queue, variables, sizeof *g->queue, compare_ids);
  return variables;
}

static rein_status lay_out_shared(graph *g, const rn_ptx_symbol *symbol, rn_kernel *kernel) {
  size_t count = reach_shared(g, symbol->id);
  kernel->shared = rn_arena_alloc(&g->loader->program->arena, (count + 1) * sizeof *kernel->shared);
  if (!kernel->shared) return rn_fail_memory();
  uint64_t end = RN_SHARED_START, dynamic_alignment = 16;
  kernel->shared_gap = LEAST_GAP;
  for (size_t i = 0; i < count; i++) {
    const rn_entity *variable = &g->entities[g->queue[i]];
    kernel->shared_gap = RN_MAX(kernel->shared_gap, variable->alignment);
    if (variable->dynamic) {
      dynamic_alignment = RN_MAX(dynamic_alignment, variable->alignment);
      continue;
    }
    end = rn_align_up(end, variable->alignment);
    kernel->shared[kernel->shared_count++] = (rn_shared_variable){g->queue[i], (uint32_t)end};
    end += variable->size;
    if (end - RN_SHARED_START > rn_cpu_model.block.shared_bytes)
      return RN_PTX_FAIL(&g->loader->module.source, symbol->at, REIN_ERROR_LIMIT_EXCEEDED,
                         "`%s` declares more than the limit of %u bytes of shared memory; use "
                         "dynamic shared memory for more",
                         symbol->name, rn_cpu_model.block.shared_bytes);
  }
  kernel->described.static_shared_bytes = (uint32_t)(end - RN_SHARED_START);
  kernel->dynamic_shared_start = (uint32_t)rn_align_up(end, dynamic_alignment);
  return REIN_OK;
}

static uint32_t limit_threads(uint32_t limit, const uint32_t size[3]) {
  uint64_t threads = RN_MIN((uint64_t)size[0] * size[1], UINT32_MAX) * size[2];
  return threads ? (uint32_t)RN_MIN(threads, limit) : limit;
}

/* A GPU's compiler would spill until the largest block fits, so no kernel reports more than that.
 */
static uint32_t reported_registers(const rn_ir_function *function) {
  return RN_MIN(RN_MAX(function->words, 8),
                rn_cpu_model.block.registers / rn_cpu_model.block.threads);
}

static rein_status describe(graph *g, const rn_ptx_symbol *symbol, uint32_t constant_bytes) {
  rn_cpu_program *program = g->loader->program;
  const rn_ptx_function *declared = &symbol->function;
  rn_entity *entity = &g->entities[symbol->id];
  const rn_ir_function *function = entity->function;
  rn_kernel *kernel = entity->kernel = rn_arena_alloc(&program->arena, sizeof *kernel);
  const rn_param *params = rn_ptx_describe_params(declared, &program->arena);
  if (!kernel || !params) return rn_fail_memory();
  kernel->program = program;
  kernel->function = function;
  kernel->described = (rn_cpu_kernel){
      .name = entity->name,
      .params = params,
      .param_count = declared->param_count,
      .param_bytes = declared->param_bytes,
      .local_bytes = function->frame_bytes,
      .constant_bytes = constant_bytes,
      .registers = reported_registers(function),
      .max_block_threads = limit_threads(
          limit_threads(rn_cpu_model.block.threads, declared->max_block), declared->required_block),
      .unsupported = declared->uses_clusters ? "a cluster of blocks" : function->unsupported,
  };
  memcpy(kernel->described.required_block, declared->required_block,
         sizeof declared->required_block);
  return lay_out_shared(g, symbol, kernel);
}

rein_status rn_describe_kernels(rn_loader *loader) {
  rn_cpu_program *program = loader->program;
  size_t count = program->entity_count + 1;
  RN_AT_EXIT(free_graph)
  graph g = {loader,
             program->entities,
             rn_alloc_array(count, sizeof(rn_reference *)),
             rn_alloc_array(count, sizeof *g.visited),
             rn_alloc_array(count + 1, sizeof *g.queue),
             0};
  rn_ir_function *any = g.entities[count - 1].function =
      rn_arena_alloc(&program->arena, sizeof *any);
  if (!any || !g.callers || !g.visited || !g.queue || !find_callers(&g)) return rn_fail_memory();
  spread_to_callers(&g, inherit_unsupported);
  spread_to_callers(&g, inherit_shared);
  uint32_t constant_bytes = 0;
  for (size_t id = 0; id < count; id++)
    if (g.entities[id].space == RN_SPACE_CONST) constant_bytes += (uint32_t)g.entities[id].size;
  for (const rn_ptx_symbol *symbol = loader->module.symbols; symbol; symbol = symbol->next)
    if (symbol->kind == RN_SYMBOL_KERNEL && symbol->defined)
      REIN_TRY(describe(&g, symbol, constant_bytes));
  return REIN_OK;
}
