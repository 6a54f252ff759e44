/* A record is pairs: "folder" and "file" for each of those, and then the digest of what they hold,
 * under "nvcc" or "nvrtc". */
#include "compile/source/dependencies.h"

#include <dirent.h>

#include "base/arena.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/file_system.h"
#include "base/map.h"
#include "base/pairs.h"
#include "base/path.h"
#include "compile/source/directives.h"
#include "compile/source/includes.h"
#include "compile/source/stand_ins.h"

#define FILE_SIZE_LIMIT (256 * RN_MIB)
#define UNCACHEABLE "spoilt"

void rn_dependencies_read_rule(const char *rule, rn_strings *files) {
  const char *at = strchr(rule, ':');
  for (at = at ? at + 1 : ""; *at && *at != '\n';) {
    if (*at == ' ' || (at[0] == '\\' && at[1] == '\n')) {
      at += *at == ' ' ? 1 : 2;
      continue;
    }
    RN_AT_EXIT(rn_text_free) rn_text path = {0};
    for (; *at && *at != ' ' && *at != '\n'; at++) {
      if ((at[0] == '\\' && at[1] && strchr(" \t#:", at[1])) || (at[0] == '$' && at[1] == '$'))
        at++;
      rn_text_append(&path, at, 1);
    }
    rn_strings_add(files, "%s", rn_text_string(&path));
    files->failed |= path.failed;
  }
}

void rn_dependencies_watch_neighbours(rn_dependencies *dependencies) {
  rn_strings *folders = &dependencies->folders;
  for (size_t i = 0; i < dependencies->files.count; i++) {
    const char *file = dependencies->files.items[i];
    char folder[PATH_MAX];
    rn_format(folder, sizeof folder, "%.*s.", rn_path_folder_size(file), file);
    size_t known = 0;
    while (known < folders->count && strcmp(folders->items[known], folder) != 0)
      known++;
    if (known == folders->count) rn_strings_add(folders, "%s", folder);
  }
}

/* Takes the next item from a list such as PATH's. */
static bool next_folder(const char **list, char folder[PATH_MAX]) {
  if (!*list || !**list) return false;
  size_t size = strcspn(*list, RN_PATH_LIST_SEPARATOR);
  rn_format(folder, PATH_MAX, "%.*s", (int)size, *list);
  *list += size + ((*list)[size] != '\0');
  return true;
}

static bool add_program(rn_key *key, const char *folder, const char *name) {
  char path[2 * PATH_MAX];
  rn_format(path, sizeof path, "%s/%s", folder, name);
  return rn_path_is_absolute(path) && rn_tool_add_identity(path, key);
}

/* NVCC_CCBIN names a program, its folder, or one on the PATH. */
static void add_host_compiler(rn_key *key) {
  const char *name = rn_env("NVCC_CCBIN") ? rn_env("NVCC_CCBIN") : "gcc";
  if (rn_path_is_absolute(name) && (add_program(key, "", name) || add_program(key, name, "gcc")))
    return;
  char folder[PATH_MAX];
  for (const char *list = rn_env("PATH"); next_folder(&list, folder);)
    if (add_program(key, folder, name)) return;
}

/* A header that appears in such a folder may hide another, or change what __has_include says. */
static void add_search_path(rn_key *key, const char *list) {
  for (char folder[PATH_MAX]; next_folder(&list, folder);) {
    rn_key stamp = {0};
    if (rn_path_is_absolute(folder)) rn_folder_stamp(folder, &stamp);
    rn_key_add_key(key, stamp);
  }
}

/* What decides which nvcc runs, which host compiler it starts, and where that looks for headers. */
static bool add_nvcc(rn_key *key, const rn_tool_criteria *nvcc_criteria) {
  static const char *const variables[] = {"NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                          "CPATH", "CPLUS_INCLUDE_PATH"};
  rn_tool nvcc;
  if (rn_tool_choose(RN_TOOL_NVCC, nvcc_criteria, &nvcc) != REIN_OK) return false;
  rn_key_add_key(key, nvcc.identity);
  for (size_t i = 0; i < RN_COUNT(variables); i++) {
    rn_key_add_string(key, rn_env(variables[i]) ? rn_env(variables[i]) : "");
    if (strstr(variables[i], "PATH")) add_search_path(key, rn_env(variables[i]));
  }
  add_host_compiler(key);
  return true;
}

/* A compiler's list of dependencies leaves out the files that __has_include did not find. */
static void add_has_include_results(rn_key *key, const char *text, const rn_strings *folders) {
  rn_c_lexer lexer = {strstr(text, "__has_include") ? text : "", false};
  for (rn_directive directive; rn_directive_next(&lexer, &directive);) {
    for (size_t i = 0; directive.kind == RN_DIRECTIVE_HAS_INCLUDE && i < folders->count; i++) {
      char path[PATH_MAX];
      rn_format(path, sizeof path, "%s/%.*s", folders->items[i], (int)directive.header.size,
                directive.header.data);
      rn_key_add_number(key, rn_file_exists(path));
    }
  }
}

typedef struct listing {
  rn_arena arena;
  rn_map names;
} listing;

static void listing_free(listing *list) {
  rn_arena_free(&list->arena);
  rn_map_free(&list->names);
}

static bool list_folder(const char *folder, listing *list) {
  DIR *items = opendir(folder);
  bool is_whole = true;
  for (const struct dirent *item; is_whole && items && (item = readdir(items));) {
    size_t size = strlen(item->d_name);
    const char *name = rn_arena_copy(&list->arena, item->d_name, size);
    void **place = name ? rn_map_place(&list->names, name, size) : NULL;
    if ((is_whole = place)) *place = list;
  }
  if (items) closedir(items);
  return is_whole;
}

/* Adds the files in `folder` that an #include could find in place of one of `files`. The compiler
 * does not say how an #include was spelled, so each tail of a file's path is tried. */
static bool add_shadowing_files(rn_key *key, const char *folder, const rn_strings *files) {
  RN_AT_EXIT(listing_free) listing list = {0};
  if (!list_folder(folder, &list)) return false;
  for (size_t i = 0; i < files->count; i++) {
    for (const char *tail = files->items[i]; (tail = strchr(tail, '/'));) {
      char path[PATH_MAX];
      tail++;
      if (!rn_map_get(&list.names, tail, strcspn(tail, "/"))) continue;
      rn_format(path, sizeof path, "%s/%s", folder, tail);
      if (rn_file_exists(path)) rn_key_add_string(key, path);
    }
  }
  return true;
}

typedef struct digest {
  char text[33];
} digest;

static bool take_digest(const rn_dependencies *of, const rn_tool_criteria *nvcc_criteria,
                        digest *result) {
  RN_DIVERTED(attempt);
  rn_key key = of->by_nvcc ? (rn_key){0} : rn_stand_ins_key();
  if (of->files.failed || of->folders.failed || (of->by_nvcc && !add_nvcc(&key, nvcc_criteria)))
    return false;
  for (size_t i = 0; i < of->files.count; i++) {
    RN_AT_EXIT(rn_bytes_free) rn_bytes bytes = {0};
    if (!rn_file_exists(of->files.items[i]) ||
        rn_file_read(of->files.items[i], FILE_SIZE_LIMIT, &bytes) != REIN_OK ||
        rn_c_uses_time_macro(bytes.data))
      return false;
    rn_key_add(&key, bytes.data, bytes.size);
    add_has_include_results(&key, bytes.data, &of->folders);
  }
  for (size_t i = 0; i < of->folders.count; i++) {
    char resolved[PATH_MAX];
    if (!rn_path_resolve(of->folders.items[i], resolved)) continue;
    rn_key_add_string(&key, resolved);
    if (!add_shadowing_files(&key, resolved, &of->files)) return false;
  }
  rn_format(result->text, sizeof result->text, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
  return true;
}

void rn_dependencies_record(const rn_dependencies *dependencies, uint64_t began_ns,
                            const rn_tool_criteria *nvcc_criteria, rn_text *records) {
  const rn_strings *files = &dependencies->files;
  digest now;
  bool holds = take_digest(dependencies, nvcc_criteria, &now);
  for (size_t i = 0; holds && i < files->count; i++)
    holds = rn_file_is_unchanged(files->items[i], began_ns, i ? files->items[i - 1] : "");
  if (!holds) {
    rn_dependencies_forbid_caching(records);
    return;
  }
  for (size_t i = 0; i < dependencies->folders.count; i++)
    rn_pairs_add(records, "folder", dependencies->folders.items[i]);
  for (size_t i = 0; i < files->count; i++)
    rn_pairs_add(records, "file", files->items[i]);
  rn_pairs_add(records, dependencies->by_nvcc ? "nvcc" : "nvrtc", now.text);
}

void rn_dependencies_forbid_caching(rn_text *records) {
  rn_pairs_add(records, UNCACHEABLE, "");
}

bool rn_dependencies_are_uncacheable(const rn_text *records) {
  return rn_pairs_get(records, UNCACHEABLE);
}

bool rn_dependencies_hold(const rn_text *records, const rn_tool_criteria *nvcc_criteria) {
  RN_AT_EXIT(rn_dependencies_free) rn_dependencies record = {0};
  const char *key, *value;
  for (size_t offset = 0; rn_pairs_next(records, &offset, &key, &value);) {
    bool is_file = strcmp(key, "file") == 0;
    if (is_file || strcmp(key, "folder") == 0) {
      rn_strings_add(is_file ? &record.files : &record.folders, "%s", value);
      continue;
    }
    digest now;
    record.by_nvcc = strcmp(key, "nvcc") == 0;
    if (!take_digest(&record, nvcc_criteria, &now) || strcmp(now.text, value) != 0) return false;
    rn_dependencies_free(&record);
  }
  return true;
}

void rn_dependencies_free(rn_dependencies *dependencies) {
  rn_strings_free(&dependencies->files);
  rn_strings_free(&dependencies->folders);
}
