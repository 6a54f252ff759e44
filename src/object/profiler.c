/* Ranges and marks, for rein's own trace and as the program's side of NVTX 3. NVTX has no library
 * to call: a tool names one of its own in the environment, and that library writes its functions
 * into tables that the program hands it. */
#include "object/profiler.h"

#include <rein/profiler.h>

#include "base/environment.h"
#include "base/library.h"
#include "base/log.h"
#include "base/process.h"
#include "base/thread.h"
#include "trace/trace.h"

enum { NVTX_VERSION = 3, EXPORT_CALLBACKS = 1, EXPORT_VERSION = 3 };
enum { MODULE_CORE = 1, MODULE_CUDA = 2, MODULE_COUNT = 7, MOST_SLOTS = 16 };
enum { CORE_MARK = 2, CORE_PUSH = 9, CORE_POP = 11 };
static const unsigned cuda_namers[RN_KIND_COUNT] = {
    [RN_KIND_context] = 3, [RN_KIND_stream] = 5, [RN_KIND_event] = 7};

/* Tools expect every module, though rein calls into only two. Slot 0 of each is unused. */
static const unsigned slot_counts[MODULE_COUNT] = {0, 16, 9, 15, 7, 16, 7};
static rn_symbol_address slots[MODULE_COUNT][MOST_SLOTS];
static rn_symbol_address *slot_addresses[MODULE_COUNT][MOST_SLOTS + 1];

static int get_module_table(int module, rn_symbol_address ***table, unsigned *count) {
  if (module < MODULE_CORE || module >= MODULE_COUNT) return 0;
  for (unsigned i = 1; i < slot_counts[module]; i++)
    slot_addresses[module][i] = &slots[module][i];
  RN_SET(table, slot_addresses[module]);
  RN_SET(count, slot_counts[module]);
  return 1;
}

static void accept_tool_version(uint32_t version) {
  (void)version;
}

static const void *get_export_table(uint32_t id) {
  static const struct {
    size_t size;
    int (*get_module_table)(int, rn_symbol_address ***, unsigned *);
  } callbacks = {sizeof callbacks, get_module_table};
  static const struct {
    size_t size;
    uint32_t version, reserved;
    void (*set_tool_version)(uint32_t);
  } version = {sizeof version, NVTX_VERSION, 0, accept_tool_version};
  if (id == EXPORT_CALLBACKS) return &callbacks;
  return id == EXPORT_VERSION ? &version : NULL;
}

static bool load_tool(rn_text *problem) {
  const char *path = rn_env("NVTX_INJECTION64_PATH");
  void *library = path ? rn_library_open(path, problem) : NULL;
  if (!library) return false;
  typedef int initializer(const void *(*)(uint32_t));
  initializer *initialize = (initializer *)rn_library_symbol(library, "InitializeInjectionNvtx2");
  if (initialize && initialize(get_export_table)) return true;
  rn_text_printf(problem, "%s %s", path, initialize ? "declined" : "is not an NVTX tool");
  return false;
}

enum { UNTRIED, ABSENT, ATTACHED };
static atomic_int state;

static RN_COLD bool attach(void) {
  static rn_mutex lock = RN_MUTEX_INIT;
  if (rn_process_forked()) return false; /* the parent may have held the lock */
  RN_AT_EXIT(rn_text_free) rn_text problem = {0};
  rn_lock(&lock);
  if (state == UNTRIED) state = load_tool(&problem) ? ATTACHED : ABSENT;
  rn_unlock(&lock);
  if (problem.size)
    rn_log(REIN_LOG_WARNING, "NVTX_INJECTION64_PATH attached no profiler: %s", problem.data);
  return state == ATTACHED;
}

static bool has_tool(void) {
  int seen = atomic_load_explicit(&state, memory_order_acquire);
  if (RN_LIKELY(seen == ABSENT)) return false;
  return seen == ATTACHED || attach();
}

bool rein_profiler_attached(void) {
  return has_tool() || rn_tracing();
}

/* NULL if there is no tool, or it has no use for the call. */
static rn_symbol_address tool_function(int module, unsigned slot) {
  return has_tool() ? slots[module][slot] : NULL;
}

void rein_profiler_push(const char *name) {
  int (*push)(const char *) = (int (*)(const char *))tool_function(MODULE_CORE, CORE_PUSH);
  if (push) push(name ? name : "");
  if (rn_tracing()) rn_trace_push(name ? name : "");
}

void rein_profiler_pop(void) {
  int (*pop)(void) = (int (*)(void))tool_function(MODULE_CORE, CORE_POP);
  if (pop) pop();
  if (rn_tracing()) rn_trace_pop();
}

static void mark_for_tool(const char *name) {
  void (*mark)(const char *) = (void (*)(const char *))tool_function(MODULE_CORE, CORE_MARK);
  if (mark) mark(name);
}

void rein_profiler_mark(const char *name) {
  mark_for_tool(name ? name : "");
  if (rn_tracing()) rn_trace_mark(name ? name : "");
}

void rein_profiler_flush(void) {
  if (rn_tracing() && !rn_in_callback) rn_trace_flush();
}

static void name_driver_handle(rn_object *object, const char *label) {
  void *raw = object->type->profiled_handle ? object->type->profiled_handle(object) : NULL;
  void (*name)(void *, const char *) =
      (void (*)(void *, const char *))tool_function(MODULE_CUDA, cuda_namers[object->type->kind]);
  if (raw && name) name(raw, label);
}

void rn_profiler_note_label(rn_object *object, const char *label) {
  if (!label || !*label) return;
  if (object->type->label_track && rn_tracing()) object->type->label_track(object, label);
  if (!has_tool()) return;
  name_driver_handle(object, label);
  RN_AT_EXIT(rn_text_free) rn_text description = {0};
  rn_object_describe(object, &description);
  if (!description.failed) mark_for_tool(description.data);
}
