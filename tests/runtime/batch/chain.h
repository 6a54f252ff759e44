/* A batched stream, and kernels whose result shows every launch, its arguments and its order. */
#ifndef TEST_BATCH_CHAIN_H
#define TEST_BATCH_CHAIN_H

#include "support/suite.h"

enum { CHAIN_KERNELS = 8, CHAIN_WORDS = 64 };

/* In a context of its own, with its pool on. */
typedef struct chain {
  rein_device device;
  rein_context context;
  rein_stream stream; /* batched and non-blocking */
  rein_stream plain;
  rein_module module;
  rein_function
      kernels[CHAIN_KERNELS]; /* (words, amount): each thread's word becomes chain_next() */
  rein_buffer words;
  uint32_t expected; /* of the first word */
  rn_driver *driver; /* the context's own copy of the table, which a test may change */
} chain;

#define CHAIN_TEST(test) cmocka_unit_test_setup_teardown(test, chain_setup, chain_teardown)
int chain_setup(void **state);
int chain_teardown(void **state);

static inline uint32_t chain_next(uint32_t word, unsigned kernel, uint32_t amount) {
  return word * (2 * kernel + 3) + amount;
}

/* Replaces the module and its kernels. */
void chain_load(chain *on);

/* Launches one thread on the first word, and updates `expected`. */
void chain_launch(chain *on, unsigned kernel, uint32_t amount);

/* `length` launches that go through the kernels in turn, with amounts that depend on `seed`. */
void chain_step(chain *on, unsigned length, uint32_t seed);

/* Downloads the first word through the batched stream. */
#define assert_chain_right(on)                                                                     \
  assert_int_equal(read_word((on)->stream, (on)->words, 0), (on)->expected)

rein_stream_stats stats_of(rein_stream stream);

#endif
