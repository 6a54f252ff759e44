/* A finding in words, which no longer needs the kernels and memory that it is about. */
#ifndef RN_CPU_SANITIZE_ACCOUNT_H
#define RN_CPU_SANITIZE_ACCOUNT_H

#include "base/stack.h"
#include "cpu/execute/place.h"

/* Who did what, and where in the source. */
typedef struct rn_witness {
  char action[48]; /* empty if there is no such witness */
  uint32_t size;
  uint64_t stream;
  char kernel[160], work[48]; /* one of them is empty */
  uint32_t ptx_line;          /* or 0, and then the block and the thread are not known */
  uint32_t block[3], thread[3];
  rn_source_line lines[24]; /* the innermost first */
  size_t line_count;
} rn_witness;

typedef struct rn_account {
  const char *check;
  char problem[sizeof((rn_cpu_fault *)0)->text];
  const char *remedy;      /* or NULL */
  rn_witness witnesses[3]; /* the deed, the other one, and the allocation */
  rn_place place;          /* with empty text if no memory is concerned */
  char buffer[128];        /* such as `argument 2, "weights"`; or empty */
} rn_account;

/* Several lines, each with its end. */
void rn_account_write(const rn_account *account, rn_text *text);

/* The members of a JSON object, without its braces. */
void rn_account_write_json(const rn_account *account, rn_text *json);

#endif
