#include "shims/hooks/linker.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STATIC_RUNTIME "libcudart_static.a"

typedef struct link_job {
  const char *own_folder;
  int major; /* of the toolkit whose runtime the linker would take, or 0 if none has been seen */
  bool wants_driver, wants_shared_runtime;
} link_job;

/* If word `*index` is that option, as -lVALUE or --library=VALUE or with a space, gives its value
 * and moves to the word that holds that. */
static const char *value_of(const rn_words *words, size_t *index, const char *letter,
                            const char *name) {
  const char *word = words->at[*index].text;
  if (strcmp(word, letter) == 0 || strcmp(word, name) == 0) return rn_words_next(words, index);
  size_t size = strlen(name);
  if (strncmp(word, name, size) == 0 && word[size] == '=') return word + size + 1;
  return strncmp(word, letter, 2) == 0 ? word + 2 : NULL;
}

static bool is_static_runtime(const char *word) {
  return *word != '-' && strcmp(basename(word), STATIC_RUNTIME) == 0;
}

static bool has_file(const char *folder, const char *name) {
  char *path = rn_hook_format("%s/%s", folder, name);
  bool found = access(path, F_OK) == 0;
  free(path);
  return found;
}

/* The archive's name has no version, but that of the shared library beside it does. */
static int major_in(const char *folder) {
  if (!has_file(folder, STATIC_RUNTIME)) return 0;
  return has_file(folder, "libcudart.so.12") && !has_file(folder, "libcudart.so.13") ? 12 : 13;
}

/* -L counts wherever it stands, so this is a pass of its own. */
static void find_toolkit(const rn_words *words, link_job *job, int depth) {
  for (size_t i = 0; i < words->count && !job->major && depth < RN_MOST_NESTED_FILES; i++) {
    const char *word = words->at[i].text, *folder = value_of(words, &i, "-L", "--library-path");
    rn_words inner = {0};
    if (folder)
      job->major = major_in(folder);
    else if (*word == '@' && rn_words_read(word + 1, &inner))
      find_toolkit(&inner, job, depth + 1);
    rn_words_free(&inner);
  }
}

static void put_runtime(rn_words *words, size_t index, const link_job *job, int major) {
  char *path = rn_hook_format("%s/libcudart%d_static.a", job->own_folder, major ? major : 13);
  rn_words_replace(words, index, path);
  free(path);
}

static void redirect(rn_words *words, link_job *job, int depth);

static void redirect_file(rn_words *words, size_t index, link_job *job, int depth) {
  rn_words inner = {0};
  if (rn_words_read(words->at[index].text + 1, &inner)) redirect(&inner, job, depth);
  if (inner.changed) {
    char *path = rn_words_write(&inner), *option = rn_hook_format("@%s", path);
    rn_words_replace(words, index, option);
    free(option);
    free(path);
  }
  rn_words_free(&inner);
}

static void redirect(rn_words *words, link_job *job, int depth) {
  for (size_t i = 0; i < words->count && depth < RN_MOST_NESTED_FILES; i++) {
    size_t first = i;
    const char *word = words->at[i].text, *library;
    if (!word) continue;
    if ((library = value_of(words, &i, "-l", "--library"))) {
      job->wants_driver |= strcmp(library, "cuda") == 0;
      job->wants_shared_runtime |= strcmp(library, "cudart") == 0;
      if (strcmp(library, "cudart_static") != 0 && strcmp(library, ":" STATIC_RUNTIME) != 0)
        continue;
      rn_words_replace(words, first, NULL);
      put_runtime(words, i, job, job->major);
    } else if (strcmp(word, "-o") == 0) {
      i++;
    } else if (*word == '@') {
      redirect_file(words, i, job, depth + 1);
    } else if (is_static_runtime(word)) {
      char *folder = rn_hook_format("%.*s.", (int)(basename(word) - word), word);
      put_runtime(words, i, job, major_in(folder));
      free(folder);
    } else {
      job->wants_shared_runtime |= *word != '-' && fnmatch("libcudart.so*", basename(word), 0) == 0;
    }
  }
}

void rn_linker_redirect(rn_words *words, const char *folder) {
  link_job job = {.own_folder = folder};
  find_toolkit(words, &job, 0);
  redirect(words, &job, 0);
  /* The loader finds rein's shared runtime by name, unless an old kind of search path comes first.
   */
  if (job.wants_shared_runtime) rn_words_add(words, "--enable-new-dtags");
  /* A machine with no GPU has libcuda.so only among the toolkit's stubs, where few projects look.
   */
  if (!job.wants_driver) return;
  rn_words_add(words, "-L");
  rn_words_add(words, folder);
}
