#include "compile/source/nvcc_folder.h"

#include <dirent.h>

#include "base/file.h"
#include "base/file_system.h"
#include "base/path.h"
#include "base/program.h"
#include "compile/source/options.h"

#define HEADERS "headers"

static rein_status write_file(const rn_nvcc_folder *folder, const char *name, const char *text) {
  char path[PATH_MAX], parent[PATH_MAX];
  rn_format(path, sizeof path, "%s/%s", folder->path, name);
  rn_format(parent, sizeof parent, "%.*s", rn_path_folder_size(path) - 1, path);
  REIN_TRY(rn_folder_create(parent));
  return rn_file_write_private(path, text, strlen(text));
}

/* The names are rein's own, or spellings for an #include that it could not rewrite. A spelling that
 * leads out of the folder cannot be served. */
static rein_status write_headers(const rn_nvcc_folder *folder, const rn_headers *headers) {
  for (size_t i = 0; i < headers->names.count; i++) {
    const char *spelling = headers->names.items[i];
    char name[PATH_MAX];
    if (strstr(spelling, "..") || rn_path_is_absolute(spelling) || !*rn_path_name(spelling))
      continue;
    rn_format(name, sizeof name, HEADERS "/%s", spelling);
    REIN_TRY(write_file(folder, name, headers->texts.items[i]));
  }
  return REIN_OK;
}

/* A file in the mirror includes the real one, so that the real one keeps its own neighbours. */
static rein_status mirror_item(const rn_nvcc_folder *folder, const char *mirror, const char *home,
                               const char *item) {
  char real[PATH_MAX], name[PATH_MAX], text[2 * PATH_MAX];
  rn_format(real, sizeof real, "%s%s", home, item);
  rn_format(name, sizeof name, HEADERS "/%s%s", mirror, item);
  if (rn_file_exists(real) && !strpbrk(real, "\"\n")) {
    rn_format(text, sizeof text, "#include \"%s\"\n", real);
    return write_file(folder, name, text);
  }
  rn_format(text, sizeof text, "%s/%s", folder->path, name);
  return rn_scratch_link(real, text) ? REIN_OK : rn_fail_file("create", text);
}

static rein_status write_mirrors(const rn_nvcc_folder *folder, const rn_text *mirrors) {
  const char *mirror, *home;
  rein_status status = REIN_OK;
  for (size_t offset = 0; rn_pairs_next(mirrors, &offset, &mirror, &home);) {
    DIR *items = opendir(home);
    for (const struct dirent *item; status == REIN_OK && items && (item = readdir(items));)
      if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0)
        status = mirror_item(folder, mirror, home, item->d_name);
    if (items) closedir(items);
  }
  return status;
}

/* GCC and Clang both take a backslash before any character. */
static void add_argument(rn_text *arguments, const char *option, rn_span value) {
  rn_text_printf(arguments, "%s \"", option);
  for (size_t i = 0; i < value.size; i++)
    rn_text_printf(arguments, "%s%c", strchr("\"\\", value.data[i]) ? "\\" : "", value.data[i]);
  rn_text_printf(arguments, "\"\n");
}

static void write_arguments(const rn_request *request, rn_text *arguments) {
  rn_option option;
  rn_text_printf(arguments, "-MD -MF " RN_NVCC_RULE " -I " HEADERS "\n");
  for (size_t index = 0; rn_option_next(request->options, &index, &option);)
    if (option.kind == RN_OPTION_DEFINE || option.kind == RN_OPTION_UNDEFINE)
      add_argument(arguments, option.kind == RN_OPTION_DEFINE ? "-D" : "-U", option.value);
  const rn_strings *folders = &request->overlay->folders;
  for (size_t i = 0; i < folders->count; i++)
    add_argument(arguments, "-I", rn_span_of_string(folders->items[i]));
}

rein_status rn_nvcc_folder_make(rn_nvcc_folder *folder, const rn_request *request,
                                const char *epilogue) {
  const rn_overlay *overlay = request->overlay;
  RN_AT_EXIT(rn_text_free) rn_text source = {0};
  RN_AT_EXIT(rn_text_free) rn_text arguments = {0};
  for (size_t i = 0; i < overlay->pre_includes.count; i++)
    rn_text_printf(&source, "#include <%s>\n", overlay->pre_includes.items[i]);
  rn_text_printf(&source, "%s\n\n%s", rn_text_string(&overlay->source), epilogue);
  write_arguments(request, &arguments);
  if (source.failed || arguments.failed) return rn_fail_memory();

  char path[PATH_MAX];
  rn_scratch_name(path);
  if (!rn_folder_make(path)) {
    rn_fail_file("create", path);
    rn_error_append("; nvcc needs a folder to work in, so set TMPDIR to one");
    return REIN_ERROR_OPERATING_SYSTEM;
  }
  memcpy(folder->path, path, sizeof path);
  REIN_TRY(write_headers(folder, &overlay->headers));
  REIN_TRY(write_mirrors(folder, &overlay->mirrors));
  REIN_TRY(write_file(folder, RN_NVCC_HOST_ARGUMENTS, arguments.data));
  return write_file(folder, RN_NVCC_SOURCE ".cu", source.data);
}

void rn_nvcc_folder_remove(rn_nvcc_folder *folder) {
  rn_scratch_remove(folder->path);
}

rein_status rn_nvcc_folder_read(const rn_nvcc_folder *folder, const char *name, rn_bytes *bytes) {
  char path[PATH_MAX];
  rn_format(path, sizeof path, "%s/%s", folder->path, name);
  return rn_file_exists(path) ? rn_file_read(path, REIN_IMAGE_SIZE_LIMIT, bytes) : REIN_OK;
}
