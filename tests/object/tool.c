/* A profiler as NVTX sees one. It notes each call as a line of `tool_notes`. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

char tool_notes[4096];

static void note(const char *call, const void *handle, const char *name) {
  size_t used = strlen(tool_notes);
  snprintf(tool_notes + used, sizeof tool_notes - used, "%s %llx %s\n", call,
           (unsigned long long)(uintptr_t)handle, name);
}

static void mark(const char *name) {
  note("mark", NULL, name);
}

static int push(const char *name) {
  note("push", NULL, name);
  return 0;
}

static int pop(void) {
  note("pop", NULL, "");
  return 0;
}

static void name_context(void *handle, const char *name) {
  note("context", handle, name);
}

static void name_stream(void *handle, const char *name) {
  note("stream", handle, name);
}

static void name_event(void *handle, const char *name) {
  note("event", handle, name);
}

typedef void (*function)(void);
typedef struct callbacks {
  size_t size;
  int (*get_table)(int module, function ***table, unsigned *count);
} callbacks;

int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t));
int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t)) {
  const callbacks *program = get_export_table(1);
  function **core, **cuda;
  unsigned core_count, cuda_count;
  if (program->size < sizeof *program || !program->get_table(1, &core, &core_count) ||
      !program->get_table(2, &cuda, &cuda_count) || core_count <= 11 || cuda_count <= 7)
    return 0;
  *core[2] = (function)mark;
  *core[9] = (function)push;
  *core[11] = (function)pop;
  *cuda[3] = (function)name_context;
  *cuda[5] = (function)name_stream;
  *cuda[7] = (function)name_event;
  return 1;
}
