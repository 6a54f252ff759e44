/* The words of a command line or of a file of options, which can be changed and written again.
 * This runs in a tool that has not started yet, so running out of memory ends the process. */
#ifndef RN_SHIMS_HOOKS_WORDS_H
#define RN_SHIMS_HOOKS_WORDS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

typedef struct rn_word {
  char *text;     /* NULL once removed */
  char *spelling; /* as its file had it, quotes and all; NULL if it is new */
} rn_word;

/* Zero is empty. */
typedef struct rn_words {
  rn_word *at;
  size_t count;
  bool changed;
} rn_words;

/* Files of options may name others, but not for ever. */
#define RN_MOST_NESTED_FILES 16

/* For free(). */
RN_PRINTF(1) char *rn_hook_format(const char *format, ...);

void rn_words_add(rn_words *words, const char *text);
void rn_words_free(rn_words *words);

/* NULL removes the word, and leaves the others where they are. */
void rn_words_replace(rn_words *words, size_t index, const char *text);

/* Moves to the next word and gives it, or stays and gives NULL if there is none. */
const char *rn_words_next(const rn_words *words, size_t *index);

/* Splits at white space outside quotes. A backslash protects the next character. */
void rn_words_split(const char *text, rn_words *words);

/* The reverse, for free(). A word that has not changed keeps its spelling. */
char *rn_words_join(const rn_words *words);

/* False unless `path` is a regular file that can be read. */
bool rn_words_read(const char *path, rn_words *words);

/* Writes a file that lasts as long as this process and its children. Gives its path, for free(). */
char *rn_words_write(const rn_words *words);

/* A file with no name, which a program that this process becomes or starts inherits. */
int rn_hook_scratch_file(void);

#endif
