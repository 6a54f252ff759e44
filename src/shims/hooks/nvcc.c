#include "shims/hooks/nvcc.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "compile/source/nvcc_folder.h"

/* The CPU device's compute capability. */
#define DEVICE 80

#define ARCHITECTURE_OPTIONS "-arch --gpu-architecture -code --gpu-code -gencode --generate-code"
#define LTO_OPTIONS "-dlto --dlink-time-opt -gen-opt-lto --gen-opt-lto -lto --lto"
#define VIRTUAL_OUTPUTS "-ptx --ptx -ltoir --ltoir -optix-ir --optix-ir"
/* Their values are other programs' options. */
#define PASSING_OPTIONS                                                                            \
  "-Xcompiler --compiler-options -Xlinker --linker-options -Xptxas --ptxas-options -Xnvlink "      \
  "--nvlink-options -Xarchive --archive-options -Xfatbin -Xcudafe -Xcicc -run-args --run-args"

static bool is_listed(const char *word, size_t size, const char *list) {
  for (size_t length; *list; list += length + (list[length] == ' ')) {
    length = strcspn(list, " ");
    if (length == size && memcmp(list, word, size) == 0) return true;
  }
  return false;
}

static bool is_one_of(const char *word, const char *list) {
  return is_listed(word, strlen(word), list);
}

/* If word `*index` is one of `options`, gives its value and moves to the word that holds that. */
static const char *value_of(const rn_words *words, size_t *index, const char *options) {
  const char *word = words->at[*index].text;
  size_t size = strcspn(word, "=");
  if (!is_listed(word, size, options)) return NULL;
  if (word[size]) return word + size + 1;
  return rn_words_next(words, index);
}

/* As a GPU would, the device takes the latest that it can run. Failing that, the nearest. */
static void consider(rn_nvcc_request *request, int number, char suffix) {
  int best = request->architecture;
  bool has_suffix = suffix == 'a' || suffix == 'f';
  if (number == best && has_suffix) request->suffix[0] = suffix;
  if (best && (best > DEVICE ? number >= best : number <= best || number > DEVICE)) return;
  request->architecture = number;
  request->suffix[0] = '\0';
  if (has_suffix) request->suffix[0] = suffix;
}

/* False if `value` names none, which is for nvcc to complain about. */
static bool read_architectures(const char *value, rn_nvcc_request *request) {
  bool found = is_one_of(value, "native all all-major");
  if (found) consider(request, DEVICE, 0);
  for (const char *mark = value; (mark = strchr(mark, '_'));) {
    char *end;
    long number = isdigit((unsigned char)*++mark) ? strtol(mark, &end, 10) : 0;
    if (number < 10 || number > 9999) continue;
    consider(request, (int)number, *end);
    found = true;
  }
  return found;
}

static void read_flag(const char *word, rn_nvcc_request *request) {
  request->only_virtual |= is_one_of(word, VIRTUAL_OUTPUTS);
  request->only_lto_ir |= is_one_of(word, "-ltoir --ltoir");
  request->only_cubin |= is_one_of(word, "-cubin --cubin");
  request->runs_once |= is_one_of(word, "- -run --run /dev/stdin");
  /* CMake checks that what nvcc prints for this file has the architectures that it asked for. */
  request->stays_as_written |=
      strstr(word, "CMakeCUDACompilerId.cu") || !strcmp(word, RN_NVCC_AS_WRITTEN);
}

static void strip(rn_words *words, rn_nvcc_request *request, int depth);

/* Gives the list of files again, for free(), with a copy in the place of each that had to change.
 */
static char *strip_files(const char *list, rn_nvcc_request *request, int depth) {
  char *paths = rn_hook_format("%s", list), *rest = paths, *result = NULL;
  for (const char *path; (path = strsep(&rest, ","));) {
    rn_words words = {0};
    if (rn_words_read(path, &words)) strip(&words, request, depth);
    char *copy = words.changed ? rn_words_write(&words) : NULL, *before = result;
    result = rn_hook_format("%s%s%s", before ? before : "", before ? "," : "", copy ? copy : path);
    free(before);
    free(copy);
    rn_words_free(&words);
  }
  free(paths);
  return result;
}

static void strip(rn_words *words, rn_nvcc_request *request, int depth) {
  for (size_t i = 0; i < words->count && depth < RN_MOST_NESTED_FILES; i++) {
    size_t first = i;
    const char *value;
    if (!words->at[i].text || value_of(words, &i, PASSING_OPTIONS)) continue;
    if ((value = value_of(words, &i, ARCHITECTURE_OPTIONS))) {
      if (!read_architectures(value, request)) continue;
      rn_words_replace(words, first, NULL);
      rn_words_replace(words, i, NULL);
    } else if ((value = value_of(words, &i, "-optf --options-file"))) {
      char *files = strip_files(value, request, depth + 1);
      char *option = rn_hook_format("%s%s", i == first ? "-optf=" : "", files);
      if (strcmp(files, value) != 0) rn_words_replace(words, i, option);
      free(option);
      free(files);
    } else if (is_one_of(words->at[i].text, LTO_OPTIONS)) {
      request->optimises_at_link = true;
      rn_words_replace(words, i, NULL);
    } else {
      read_flag(words->at[i].text, request);
    }
  }
}

void rn_nvcc_strip(rn_words *words, rn_nvcc_request *request) {
  strip(words, request, 0);
}

/* The machine code stays that of an architecture that the project named, even where the PTX does
 * not, so that a device link finds the same one in objects from either attempt. */
char *rn_nvcc_target(const rn_nvcc_request *request, bool second_attempt) {
  int real = request->architecture, virtual = RN_MIN(real, DEVICE);
  if (!real || (second_attempt && (real == DEVICE || request->runs_once))) return NULL;
  if (second_attempt) real = virtual = RN_MAX(real, DEVICE);
  const char *suffix = virtual > DEVICE ? request->suffix : "";
  if (request->only_virtual) return rn_hook_format("-arch=compute_%d%s", virtual, suffix);
  if (request->only_cubin)
    return rn_hook_format("-gencode=arch=compute_%d%s,code=sm_%d%s", virtual, suffix, real, suffix);
  return rn_hook_format("-gencode=arch=compute_%d%s,code=[sm_%d%s,compute_%d%s]", virtual, suffix,
                        real, suffix, virtual, suffix);
}
