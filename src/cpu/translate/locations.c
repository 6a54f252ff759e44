#include "cpu/translate/locations.h"

#include "base/error.h"

/* Compilers write a backslash twice, and a byte beyond ASCII in octal. */
static void unescape(char *path) {
  for (const char *from = path; (*path = *from++); path++) {
    if (*path != '\\') continue;
    if (*from == '\\' || *from == '"') {
      *path = *from++;
    } else if ((*from == '2' || *from == '3') && strspn(from, "01234567") >= 3) {
      *path = (char)((from[0] - '0') << 6 | (from[1] - '0') << 3 | (from[2] - '0'));
      from += 3;
    }
  }
}

rein_status rn_keep_locations(rn_cpu_program *program, const rn_ptx_module *module) {
  RN_AT_EXIT(rn_map_free) rn_map paths = {0};
  for (size_t i = 0; i < module->file_count; i++) {
    const rn_ptx_file *file = &module->files[i];
    char *path =
        rn_arena_copy(&program->arena, file->quoted_path + 1, strlen(file->quoted_path) - 2);
    void **place = rn_map_place(&paths, (const char *)&file->index, sizeof file->index);
    if (!path || !place) return rn_fail_memory();
    unescape(*place = path);
  }
  program->locations =
      rn_arena_alloc(&program->arena, (module->location_count + 1) * sizeof *program->locations);
  if (!program->locations) return rn_fail_memory();
  for (size_t i = 1; i <= module->location_count; i++) {
    const rn_ptx_location *at = &module->locations[i];
    const char *path = rn_map_get(&paths, (const char *)&at->file, sizeof at->file);
    program->locations[i] = (rn_location){at->line ? path : NULL, at->line, at->caller};
  }
  return REIN_OK;
}
