/* The forms that forms.txt stands for, and the PTX that runs them. */
#ifndef TEST_DIFFERENTIAL_FORMS_H
#define TEST_DIFFERENTIAL_FORMS_H

#include "base/text.h"
#include "operands.h"

enum { MAX_COLUMNS = 24 };

typedef struct operand_list {
  const operand_kind *kinds[MAX_COLUMNS]; /* of each column */
  size_t count;
} operand_list;

typedef struct form {
  char *text;
  double relative, absolute; /* how far results may differ; zeros if they may not */
  operand_list sources, results;
} form;

typedef struct form_list {
  form *items;
  size_t count, capacity;
} form_list;

/* Those whose text matches the extended regular expression `filter`. */
form_list read_forms(const char *path, const char *filter);
void free_forms(form_list *forms);

/* A kernel `forms(sources, results)` for SAMPLES threads in blocks of BLOCK_THREADS. Each form's
 * columns follow those of the one before. */
enum { BLOCK_THREADS = 128 };
void write_kernel(const form *forms, size_t count, rn_text *ptx);

#endif
