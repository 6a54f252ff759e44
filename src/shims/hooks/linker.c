#include "shims/hooks/linker.h"

#include <stdlib.h>
#include <string.h>

#define STATIC_RUNTIME "libcudart_static.a"

/* The library that word `*index` asks to be searched for, or NULL. Moves to the word with its
 * name. */
static const char *searched_library(const rn_words *words, size_t *index) {
  const char *word = words->at[*index].text;
  if (strcmp(word, "-l") == 0 || strcmp(word, "--library") == 0) return rn_words_next(words, index);
  if (strncmp(word, "--library=", strlen("--library=")) == 0) return strchr(word, '=') + 1;
  return strncmp(word, "-l", 2) == 0 ? word + 2 : NULL;
}

static bool is_static_runtime(const char *library, const char *word) {
  if (library) return !strcmp(library, "cudart_static") || !strcmp(library, ":" STATIC_RUNTIME);
  return *word != '-' && strcmp(basename(word), STATIC_RUNTIME) == 0;
}

/* Gives whether the driver's library is wanted. */
static bool redirect(rn_words *words, const char *runtime, int depth) {
  bool wants_driver = false;
  for (size_t i = 0; i < words->count && depth < RN_MOST_NESTED_FILES; i++) {
    if (!words->at[i].text) continue;
    size_t first = i;
    const char *library = searched_library(words, &i), *word = words->at[i].text;
    rn_words inner = {0};
    wants_driver |= library && strcmp(library, "cuda") == 0;
    if (!library && strcmp(word, "-o") == 0) {
      i++;
    } else if (*word == '@' && rn_words_read(word + 1, &inner)) {
      wants_driver |= redirect(&inner, runtime, depth + 1);
    } else if (is_static_runtime(library, word)) {
      rn_words_replace(words, first, NULL);
      rn_words_replace(words, i, runtime);
    }
    if (inner.changed) {
      char *path = rn_words_write(&inner), *option = rn_hook_format("@%s", path);
      rn_words_replace(words, i, option);
      free(option);
      free(path);
    }
    rn_words_free(&inner);
  }
  return wants_driver;
}

/* The shared runtime needs no change here, since the loader finds rein's by the same name. A
 * machine with no GPU has libcuda.so only among the toolkit's stubs, where few projects look. */
void rn_linker_redirect(rn_words *words, const char *folder) {
  char *runtime = rn_hook_format("%s/" STATIC_RUNTIME, folder);
  if (redirect(words, runtime, 0)) {
    rn_words_add(words, "-L");
    rn_words_add(words, folder);
  }
  free(runtime);
}
