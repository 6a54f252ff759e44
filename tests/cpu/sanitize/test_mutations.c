/* Damaged reference kernels must load, run or fail cleanly. The sanitizers are the other judges. */
#include <stdio.h>
#include <stdlib.h>

#include "base/environment.h"
#include "base/text.h"
#include "cpu/engine.h"
#include "cpu/memory/address_space.h"
#include "cpu/sanitize/stream_races.h"
#include "ptx/lexer.h"
#include "ptx/link.h"
#include "support/check.h"

#define BUFFER_BYTES 16384
#define MAX_TOKENS 8192

static const char *const kernels[] = {"saxpy",        "calls",        "globals",     "block_reduce",
                                      "warp_vote",    "atomics",      "local_array", "histogram",
                                      "spin_lock",    "tensor_tile",  "half_types",  "warp_scan",
                                      "narrow_types", "wide_integers"};

static const char *const splices[] = {
    "0",      "-1",      "0x7fffffff", "1000000", "4294967296", "3",
    "%tid.x", "%laneid", "%clock64",   "_",       ".shared",    ".local",
    ".param", ".const",  ".global",    ".v4",     ".v2",        ".u8",
    ".b64",   ".b128",   ".pred",      ".f16x2",  "{",          "}",
    "[",      "]",       "(",          ")",       ",",          ";",
    "",       "!",       "|",          "ret;",    "exit;",      "bar.sync 1, 64;",
    "@%p1",   ".reg",    ".extern",    "\"",      "/*",         "\xff"};

static size_t find_tokens(const char *text, rn_token *tokens) {
  const rn_ptx_source source = {NULL, text, strlen(text)};
  rn_lexer lexer;
  size_t count = 0;
  for (rn_lexer_start(&lexer, &source, text, 1); lexer.token.size && count < MAX_TOKENS;)
    tokens[count++] = rn_lexer_take(&lexer);
  return count;
}

/* Most changes put one token in the place of a like one, which often leaves valid PTX. */
static void mutate(uint64_t *seed, const char *text, const rn_token *tokens, size_t count,
                   rn_text *mutant) {
  for (size_t i = 0; i < count; i++) {
    if (test_random(seed) % count >= 2) continue;
    rn_token other = tokens[test_random(seed) % count];
    for (int tries = 0;
         tries < 100 && (other.kind != tokens[i].kind || *other.text != *tokens[i].text); tries++)
      other = tokens[test_random(seed) % count];
    rn_text_append(mutant, text, (size_t)(tokens[i].text - text));
    text = tokens[i].text + tokens[i].size;
    if (test_random(seed) % (tokens[i].kind == RN_TOKEN_NUMBER ? 2 : 5))
      rn_text_append(mutant, other.text, other.size);
    else
      rn_text_printf(
          mutant, "%s",
          splices[test_random(seed) % (tokens[i].kind == RN_TOKEN_NUMBER ? 6 : RN_COUNT(splices))]);
  }
  rn_text_printf(mutant, "%s", text);
}

static void run(const rn_cpu_kernel *kernel, const uint64_t params[3], unsigned *finished) {
  if (!kernel || kernel->param_bytes > 3 * sizeof *params) return;
  rn_cpu_fault fault;
  rn_cpu_hold hold;
  rn_cpu_hold_begin(&hold);
  rein_status status =
      rn_cpu_run(&(rn_cpu_launch){kernel, {2, 1, 1}, {70, 1, 1}, 1024, .params = params}, &fault);
  rn_cpu_hold_end(&hold);
  if (status != REIN_OK) assert_contains(fault.text, "kernel `");
  *finished += status == REIN_OK;
}

static void try_mutant(const rn_text *mutant, const char *name, const uint64_t params[3],
                       unsigned *finished) {
  RN_AT_EXIT(rn_interface_free) rn_interface interface = {0};
  RN_AT_EXIT(rn_text_free) rn_text linked = {0};
  rn_cpu_program *program;
  bool scans = rn_ptx_scan(mutant->data, mutant->size, "mutant", &interface) == REIN_OK;
  bool links =
      rn_ptx_link(&(rn_ptx_input){"mutant", mutant->data, mutant->size}, 1, &linked) == REIN_OK;
  if (rn_cpu_program_load(mutant, mutant->data, mutant->size, &program) != REIN_OK) {
    assert_contains(rein_last_error()->message, "line ");
    return;
  }
  assert_true(scans && links);
  run(rn_cpu_program_kernel(program, name), params, finished);
  rn_cpu_forget_program(program);
  rn_cpu_program_free(program);
}

static void mutants_stay_inside_their_buffers(void **state) {
  static rn_token tokens[MAX_TOKENS];
  const char *asked = rn_env("TEST_MUTANTS");
  const unsigned long rounds = asked ? strtoul(asked, NULL, 10) : 150;
  char *input = test_read_file(TEST_SOURCE_DIR "/system/reference/input.bin", NULL), path[512];
  uint64_t seed = rounds, params[3] = {0, 0, BUFFER_BYTES / 4};
  for (size_t i = 0; i < 2; i++)
    assert_true(params[i] = rn_cpu_memory_allocate(state, RN_CPU_MEMORY_DEVICE, BUFFER_BYTES, 256));
  setenv("REIN_CPU_TIME_LIMIT", "0.01", 1);
  setenv("REIN_CPU_THREADS", "1", 1);
  unsigned finished = 0;
  for (size_t k = 0; k < RN_COUNT(kernels); k++) {
    rn_format(path, sizeof path, TEST_SOURCE_DIR "/system/reference/%s.ptx", kernels[k]);
    char *text = test_read_file(path, NULL);
    size_t count = find_tokens(text, tokens);
    for (unsigned long round = 0; round < rounds; round++) {
      RN_AT_EXIT(rn_text_free) rn_text mutant = {0};
      memcpy((void *)params[0], input, BUFFER_BYTES);
      memset((void *)params[1], 0, BUFFER_BYTES);
      setenv("REIN_CPU_CHECK", round % 8 ? "" : "races,uninitialized", 1);
      mutate(&seed, text, tokens, count, &mutant);
      try_mutant(&mutant, kernels[k], params, &finished);
    }
    free(text);
  }
  assert_true(finished > rounds);
  for (size_t i = 0; i < 2; i++)
    assert_true(rn_cpu_memory_free(params[i]));
  free(input);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(mutants_stay_inside_their_buffers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
