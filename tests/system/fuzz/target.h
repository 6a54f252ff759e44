/* What is fuzzed. A target takes any bytes, and aborts if rein breaks a promise about them. */
#ifndef TEST_FUZZ_TARGET_H
#define TEST_FUZZ_TARGET_H

#include "base/text.h"
#include "image/span.h"

typedef struct fuzz_target {
  const char *name;
  void (*run)(rn_span input);
  const char *seeds; /* a glob pattern with braces, below tests/ */
  bool is_text;
} fuzz_target;

/* The last has no name. */
extern const fuzz_target fuzz_targets[];

void fuzz_ptx(rn_span input);
void fuzz_kernel(rn_span input);
void fuzz_image(rn_span input);
void fuzz_cache_entry(rn_span input);
void fuzz_source(rn_span input);
void fuzz_name(rn_span input);
void fuzz_message(rn_span input);
void fuzz_expression(rn_span input);
void fuzz_tuning_file(rn_span input);
void fuzz_bundle_types(rn_span input);
void fuzz_bundle_choices(rn_span input);
void fuzz_command_line(rn_span input);
void fuzz_tool_options(rn_span input);
void fuzz_suppressions(rn_span input);
void fuzz_bus_id(rn_span input);

/* Runs one input with its output hidden. The working folder must be a scratch one. */
void fuzz_run(const fuzz_target *target, rn_span input);

/* Visits the target's seeds, and the inputs of its past findings. */
void fuzz_each_seed(const fuzz_target *target, void (*visit)(void *context, rn_span seed),
                    void *context);

#define FUZZ_REQUIRE(promise) ((promise) ? (void)0 : fuzz_fail(#promise, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *promise, const char *file, int line);

/* Whether `status` is success. A failure must have been recorded, with a message. */
bool fuzz_succeeded(rein_status status);

#endif
