#include "toolkit/tool_load.h"

#include "base/thread.h"

typedef struct loaded_tool {
  struct loaded_tool *next;
  rn_key path;
  max_align_t table[];
} loaded_tool;

static rn_mutex lock = RN_MUTEX_INIT;
static loaded_tool *loaded;

rein_status rn_tool_bind(void *library, const rn_tool *tool, const char *symbol, void *slot) {
  rn_symbol_address address = rn_library_symbol(library, symbol);
  memcpy(slot, &address, sizeof address);
  if (address) return REIN_OK;
  return RN_FAIL(REIN_ERROR_NO_COMPILER, "\"%s\" lacks the function %s; install it again",
                 tool->path, symbol);
}

rein_status rn_tool_load(const rn_tool *tool, rn_tool_binder *bind, size_t table_size,
                         const void **table) {
  rn_key path = {0};
  rn_key_add_string(&path, tool->path);
  RN_LOCKED(&lock);
  for (loaded_tool *known = loaded; known; known = known->next) {
    *table = known->table;
    if (rn_key_equal(known->path, path)) return REIN_OK;
  }

  RN_AT_EXIT(rn_text_free) rn_text reason = {0};
  void *library = rn_library_open(tool->path, &reason);
  if (!library)
    return RN_FAIL(REIN_ERROR_NO_COMPILER, "cannot load %s; install it again",
                   rn_text_string(&reason));
  loaded_tool *added = rn_alloc(sizeof *added + table_size);
  if (!added) return rn_fail_memory();
  rein_status status = bind(library, tool, added->table);
  if (status != REIN_OK) {
    rn_free(added);
    return status;
  }
  added->path = path;
  added->next = loaded;
  loaded = added;
  *table = added->table;
  return REIN_OK;
}

rein_status rn_tool_bind_output(void *library, const rn_tool *tool, const char *name,
                                const char *suffix, rn_tool_output *output) {
  char symbol[96];
  rn_format(symbol, sizeof symbol, "%sSize%s", name, suffix);
  REIN_TRY(rn_tool_bind(library, tool, symbol, &output->get_size));
  rn_format(symbol, sizeof symbol, "%s%s", name, suffix);
  return rn_tool_bind(library, tool, symbol, &output->get);
}

rein_status rn_tool_read(const rn_tool_output *output, void *handle, rn_bytes *bytes) {
  size_t size = 0;
  if (output->get_size(handle, &size)) size = 0;
  *bytes = (rn_bytes){rn_alloc(size + 1), 0};
  if (!bytes->data) return rn_fail_memory();
  if (size && output->get(handle, bytes->data) == 0) bytes->size = size;
  return REIN_OK;
}

rein_status rn_tool_read_text(const rn_tool_output *output, void *handle, rn_bytes *text) {
  REIN_TRY(rn_tool_read(output, handle, text));
  text->size = strlen(text->data);
  return REIN_OK;
}
