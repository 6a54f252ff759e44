#include "shims/hooks/words.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPACES " \t\r\n\f\v"

static void require(bool worked) {
  if (worked) return;
  fprintf(stderr, "rein: cannot change the options of %s: %s\n", program_invocation_short_name,
          strerror(errno));
  _exit(1);
}

char *rn_hook_format(const char *format, ...) {
  char *text;
  va_list values;
  va_start(values, format);
  require(vasprintf(&text, format, values) >= 0);
  va_end(values);
  return text;
}

static void append(rn_words *words, rn_word word) {
  if (!(words->count & (words->count - 1))) { /* It is full at each power of two. */
    rn_word *grown = realloc(words->at, (words->count ? 2 * words->count : 1) * sizeof word);
    require(grown);
    words->at = grown;
  }
  words->at[words->count++] = word;
}

void rn_words_add(rn_words *words, const char *text) {
  append(words, (rn_word){.text = rn_hook_format("%s", text)});
  words->changed = true;
}

void rn_words_replace(rn_words *words, size_t index, const char *text) {
  rn_word old = words->at[index];
  words->at[index] = (rn_word){.text = text ? rn_hook_format("%s", text) : NULL};
  words->changed = true;
  free(old.text);
  free(old.spelling);
}

const char *rn_words_next(const rn_words *words, size_t *index) {
  const char *next = *index + 1 < words->count ? words->at[*index + 1].text : NULL;
  *index += next != NULL;
  return next;
}

void rn_words_free(rn_words *words) {
  for (size_t i = 0; i < words->count; i++)
    rn_words_replace(words, i, NULL);
  free(words->at);
  *words = (rn_words){0};
}

/* Copies the word that starts at `text` into `word`, without its quotes, and gives its end. */
static const char *unquote(const char *text, char *word) {
  for (char quote = 0; *text && (quote || !strchr(SPACES, *text)); text++) {
    if (*text == '\\' && text[1])
      *word++ = *++text;
    else if (*text == quote)
      quote = 0;
    else if (!quote && (*text == '"' || *text == '\''))
      quote = *text;
    else
      *word++ = *text;
  }
  *word = '\0';
  return text;
}

void rn_words_split(const char *text, rn_words *words) {
  char *word = rn_hook_format("%s", text);
  while (*(text += strspn(text, SPACES))) {
    const char *end = unquote(text, word);
    append(words,
           (rn_word){rn_hook_format("%s", word), rn_hook_format("%.*s", (int)(end - text), text)});
    text = end;
  }
  free(word);
}

static void spell(const rn_word *word, FILE *file) {
  if (word->spelling || !*word->text) {
    fputs(word->spelling ? word->spelling : "\"\"", file);
    return;
  }
  for (const char *next = word->text; *next; next++) {
    if (strchr(SPACES "\\\"'", *next)) fputc('\\', file);
    fputc(*next, file);
  }
}

char *rn_words_join(const rn_words *words) {
  char *text = NULL;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  require(file);
  for (size_t i = 0; i < words->count; i++) {
    if (!words->at[i].text) continue;
    if (ftell(file) > 0) fputc(' ', file);
    spell(&words->at[i], file);
  }
  require(fclose(file) == 0);
  return text;
}

/* Reading a pipe would leave nothing in it for the tool. */
bool rn_words_read(const char *path, rn_words *words) {
  struct stat status;
  FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
  if (!file) return false;
  char *text = NULL;
  size_t capacity = 0;
  if (getdelim(&text, &capacity, '\0', file) > 0) rn_words_split(text, words);
  free(text);
  fclose(file);
  return true;
}

int rn_hook_scratch_file(void) {
  int file = memfd_create("rein", 0);
  require(file >= 0);
  return file;
}

char *rn_words_write(const rn_words *words) {
  int file = rn_hook_scratch_file();
  char *text = rn_words_join(words);
  require(dprintf(file, "%s\n", text) >= 0);
  free(text);
  return rn_hook_format("/proc/self/fd/%d", file);
}
