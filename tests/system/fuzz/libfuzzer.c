/* libFuzzer's entry points, for the target that $FUZZ_TARGET names. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "mutate.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const char *data, size_t size);
size_t LLVMFuzzerMutate(char *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const char *data, size_t size, const char *other,
                                 size_t other_size, char *out, size_t capacity, unsigned seed);

static const fuzz_target *target = fuzz_targets;

static void save_seed(void *count, rn_span seed) {
  char path[64];
  rn_format(path, sizeof path, "../corpus/seed-%u", (*(unsigned *)count)++);
  FUZZ_REQUIRE(rn_file_write(path, seed.data, seed.size) == REIN_OK);
}

/* Makes corpus/ and scratch/ in the working folder, and moves into the second. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  const char *name = getenv("FUZZ_TARGET");
  while (target->name && (!name || strcmp(name, target->name) != 0))
    target++;
  if (!target->name) {
    for (target = fuzz_targets; target->name; target++)
      puts(target->name);
    exit(name ? 2 : 0);
  }
  FUZZ_REQUIRE(rn_folder_create("corpus") == REIN_OK && rn_folder_create("scratch") == REIN_OK);
  FUZZ_REQUIRE(chdir("scratch") == 0);
  fuzz_each_seed(target, save_seed, &(unsigned){0});
  return 0;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  fuzz_run(target, (rn_span){data, size});
  return 0;
}

size_t LLVMFuzzerCustomCrossOver(const char *data, size_t size, const char *other,
                                 size_t other_size, char *out, size_t capacity, unsigned seed) {
  RN_AT_EXIT(rn_text_free) rn_text mutant = {0};
  fuzz_mutate((rn_span){data, size}, (rn_span){other, other_size}, target->is_text,
              &(uint64_t){seed}, &mutant);
  memcpy(out, rn_text_string(&mutant), RN_MIN(mutant.size, capacity));
  return RN_MIN(mutant.size, capacity);
}

/* A kernel must be valid to run, so it gets few of libFuzzer's own changes. */
size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t capacity, unsigned seed) {
  if (!size || seed % (target->run == fuzz_kernel ? 16 : 2) == 0)
    return LLVMFuzzerMutate(data, size, capacity);
  return LLVMFuzzerCustomCrossOver(data, size, data, size, data, capacity, seed);
}
