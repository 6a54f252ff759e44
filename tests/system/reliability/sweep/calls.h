/* Making the calls of calls.def, as they stand or with a mistake in one argument. */
#ifndef TEST_CALLS_H
#define TEST_CALLS_H

#include "system/reliability/sweep/samples.h"

/* X(NAME, the status that it must give). */
#define ANY_FAILURE (-1)
#define AS_WITHOUT (-2)
#define MISTAKES(X)                                                                                \
  X(NONE, AS_WITHOUT)                                                                              \
  X(OMISSION, AS_WITHOUT)                                                                          \
  X(NULL_POINTER, REIN_ERROR_INVALID_VALUE)                                                        \
  X(ZERO_HANDLE, REIN_ERROR_INVALID_HANDLE)                                                        \
  X(RELEASED_HANDLE, REIN_ERROR_STALE_HANDLE)                                                      \
  X(FORGED_HANDLE, REIN_ERROR_INVALID_HANDLE)                                                      \
  X(WRONG_KIND, REIN_ERROR_INVALID_HANDLE)                                                         \
  X(OTHER_CONTEXT, ANY_FAILURE)                                                                    \
  X(BEFORE_RESET, REIN_ERROR_CONTEXT_IS_DESTROYED)                                                 \
  X(FORGED_NODE, ANY_FAILURE)                                                                      \
  X(NO_SUCH_DEVICE, REIN_ERROR_INVALID_DEVICE)                                                     \
  X(NO_STRUCT_SIZE, REIN_ERROR_INVALID_VALUE)                                                      \
  X(UNKNOWN_FIELD, REIN_ERROR_INVALID_VALUE)                                                       \
  X(LARGEST_SIZE, ANY_FAILURE)                                                                     \
  X(WRAPPING_SIZE, ANY_FAILURE)                                                                    \
  X(SIGN_BIT_SIZE, ANY_FAILURE)                                                                    \
  X(NEGATIVE_CONSTANT, ANY_FAILURE)                                                                \
  X(HUGE_CONSTANT, ANY_FAILURE)

#define MISTAKE_CONSTANT(name, status) MISTAKE_##name,
typedef enum mistake { MISTAKES(MISTAKE_CONSTANT) MISTAKE_COUNT } mistake;
#define MISTAKE_BIT(name) (1U << MISTAKE_##name)

typedef struct call {
  const char *name;
  rein_status (*make)(void);
  rein_status status; /* with no mistake */
} call;

/* Ends with a NULL name. */
extern const call calls[];

#define MOST_ARGUMENTS 24

/* What making a call once showed. Arguments are in the order of their evaluation. */
typedef struct dry_run {
  const call *call;
  rein_status status;
  bool needs[SAMPLE_COUNT];
  unsigned argument_count;
  struct {
    unsigned mistakes; /* that it can have */
    sample_id sample;  /* of a handle */
  } arguments[MOST_ARGUMENTS];
} dry_run;

dry_run call_dry_run(const call *which);

/* A trial is these three in order. Making the call checks that a failure is recorded, and leaves
 * the outputs zero. Finishing releases the samples and the outputs. */
void call_prepare(const dry_run *known);
rein_status call_make(const call *which, mistake made, unsigned argument);
void call_finish(void);

/* Prints a fault and goes on, so that one run shows them all. */
RN_PRINTF(1) void complain(const char *format, ...);
extern unsigned complaints;

/* A test in a folder with the files that the calls read. It fails if it complains. */
#define CALLS_TEST(test) cmocka_unit_test_setup_teardown(test, calls_setup, calls_teardown)
int calls_setup(void **state);
int calls_teardown(void **state);

#endif
