/* A graph in Graphviz's language. Child graphs and bodies are clusters. */
#include <inttypes.h>
#include <stdio.h>

#include "cpu/driver/graph.h"
#include "cpu/driver/module.h"

/* The CU_GRAPH_DEBUG_DOT_FLAGS of CUDA 13.0. */
#define DETAIL_FLAGS 0xffff

static void print_label(FILE *file, const rn_sw_command *command) {
#define WORD(name, driver_name, word) [RN_SW_##name] = word,
  static const char *const words[] = {RN_SW_NODE_KINDS(WORD)};
  fputs(words[command->kind], file);
  if (command->kind == RN_SW_COPY)
    fprintf(file, "\\n%" PRIu64 " bytes",
            command->copy.width * command->copy.rows * command->copy.slices);
  if (command->kind == RN_SW_FILL)
    fprintf(file, "\\n%" PRIu64 " bytes", command->fill.width * command->fill.rows);
  if (command->kind == RN_SW_CONDITIONAL)
    fputs(command->conditional.loops ? "\\nwhile" : "\\nif", file);
  if (command->kind != RN_SW_KERNEL || !rn_sw_find(command->kernel.function, &rn_sw_function_class))
    return;
  /* A PTX name has no character that would need escaping. */
  const rn_cpu_launch *launch = &command->kernel.launch;
  fprintf(file, "\\n%s\\ngrid %u x %u x %u\\nblock %u x %u x %u", launch->kernel->name,
          launch->grid[0], launch->grid[1], launch->grid[2], launch->block[0], launch->block[1],
          launch->block[2]);
}

static void print_plan(FILE *file, const rn_sw_plan *plan, size_t *names_used) {
  size_t first = *names_used;
  *names_used += plan->count;
  for (size_t i = 0; i < plan->count; i++) {
    const rn_sw_step *step = &plan->steps[i];
    fprintf(file, "n%zu [shape=box, label=\"%zu: ", first + i, i);
    print_label(file, &step->command);
    fputs("\"];\n", file);
    for (size_t j = 0; j < step->after_count; j++)
      fprintf(file, "n%zu -> n%zu;\n", first + step->after[j], first + i);
    if (!step->inner) continue;
    fprintf(file, "subgraph cluster_%zu {\nlabel=\"inside node %zu\";\n", first + i, i);
    print_plan(file, step->inner, names_used);
    fputs("}\n", file);
  }
}

static bool write_plan(const char *path, const rn_sw_plan *plan) {
  FILE *file = fopen(path, "we");
  if (!file) return false;
  size_t names_used = 0;
  fputs("digraph dot {\n", file);
  print_plan(file, plan, &names_used);
  fputs("}\n", file);
  bool written = !ferror(file);
  return fclose(file) == 0 && written;
}

/* The flags ask for details of each kind of node. Those that the device has are always printed. */
rein_status rn_sw_cuGraphDebugDotPrint(rn_cu_graph graph, const char *path, unsigned flags) {
  RN_SW_ENTER();
  RN_SW_GRAPH(self, graph);
  RN_SW_REQUIRE(path);
  REIN_TRY(rn_sw_check_flags(flags, DETAIL_FLAGS));
  rn_sw_plan *plan;
  REIN_TRY(rn_sw_plan_make(self, &plan));
  bool written = write_plan(path, plan);
  rn_sw_release(plan);
  return written ? REIN_OK : RN_SW_FAIL(REIN_ERROR_OPERATING_SYSTEM, "cannot write %s", path);
}
