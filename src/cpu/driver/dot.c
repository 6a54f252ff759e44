/* A graph in Graphviz's language. Child graphs and bodies are clusters. */
#include <stdio.h>

#include "cpu/driver/snapshot.h"

/* The CU_GRAPH_DEBUG_DOT_FLAGS of CUDA 13.0. */
#define DETAIL_FLAGS 0xffff

static void print_snapshot(FILE *file, const rn_sw_snapshot *snapshot, size_t *names_used) {
  size_t first = *names_used;
  *names_used += snapshot->count;
  for (size_t i = 0; i < snapshot->count; i++) {
    const rn_sw_step *step = &snapshot->steps[i];
    const rn_sw_command_type *type = step->command.type;
    fprintf(file, "n%zu [shape=box, label=\"%zu: %s", first + i, i, type->name);
    if (type->describe) type->describe(&step->command, file);
    fputs("\"];\n", file);
    for (size_t j = 0; j < step->after_count; j++)
      fprintf(file, "n%zu -> n%zu;\n", first + step->after[j], first + i);
    for (size_t j = 0; j < step->inner_count; j++) {
      fprintf(file, "subgraph cluster_%zu_%zu {\nlabel=\"inside node %zu\";\n", first + i, j, i);
      print_snapshot(file, step->inner[j], names_used);
      fputs("}\n", file);
    }
  }
}

static bool write_snapshot(const char *path, const rn_sw_snapshot *snapshot) {
  FILE *file = fopen(path, "we");
  if (!file) return false;
  size_t names_used = 0;
  fputs("digraph dot {\n", file);
  print_snapshot(file, snapshot, &names_used);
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
  rn_sw_snapshot *snapshot;
  REIN_TRY(rn_sw_snapshot_make(self, &snapshot));
  bool written = write_snapshot(path, snapshot);
  rn_sw_release(snapshot);
  return written ? REIN_OK : RN_SW_FAIL(REIN_ERROR_OPERATING_SYSTEM, "cannot write %s", path);
}
