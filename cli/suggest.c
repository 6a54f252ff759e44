#include "suggest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST = 24, MOST_EDITS = 2 };

static size_t least(size_t a, size_t b) {
  return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length) {
  size_t cost[LONGEST + 1][LONGEST + 1];
  for (size_t i = 0; i <= a_length; i++)
    for (size_t j = 0; j <= b_length; j++) {
      cost[i][j] = i + j;
      if (!i || !j) continue;
      size_t change = cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != b[j - 1]);
      cost[i][j] = least(change, least(cost[i - 1][j], cost[i][j - 1]) + 1);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  return cost[a_length][b_length];
}

void cli_consider(cli_suggestion *suggestion, const char *candidate) {
  size_t typed = suggestion->length, length = strlen(candidate);
  if (typed > LONGEST || length > LONGEST) return;
  size_t edits = count_edits(suggestion->typed, typed, candidate, length);
  if (typed > 2 && strncmp(suggestion->typed, candidate, typed) == 0) edits = least(edits, 1);
  if (edits > least(MOST_EDITS, length / 2) || (suggestion->best && edits >= suggestion->edits))
    return;
  suggestion->best = candidate;
  suggestion->edits = edits;
}
