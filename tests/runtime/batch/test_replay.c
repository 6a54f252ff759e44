/* Which work a batched stream replays, and that it gives a plain stream's results. */
#include "chain.h"

static void a_repeated_step_is_replayed_with_its_new_arguments(void **state) {
  chain *on = *state;
  for (uint32_t step = 0; step < 4; step++) {
    chain_step(on, 200, step);
    assert_chain_right(on);
  }
  rein_stream_stats before = stats_of(on->stream);
  chain_step(on, 200, 9);
  assert_chain_right(on);
  rein_stream_stats after = stats_of(on->stream);
  assert_int_equal(after.held + after.plain + after.replayed, 1000);
  assert_in_range(after.replayed - before.replayed, 197, 200);
  assert_in_range(after.graph_launches - before.graph_launches, 4, 8);
  assert_int_equal(after.graphs_built, before.graphs_built);
}

static unsigned patches;
static rein_status count_patch(rn_cu_executable executable, rn_cu_node node,
                               const rn_cu_kernel_node *launch) {
  patches++;
  return test_driver(test_find_device())->cuGraphExecKernelNodeSetParams(executable, node, launch);
}

static void only_the_launches_that_changed_are_patched(void **state) {
  chain *on = *state;
  on->driver->cuGraphExecKernelNodeSetParams = count_patch;
  for (uint32_t step = 0; step < 6; step++) {
    patches = 0;
    chain_launch(on, 0, step);
    /* Alike but for their arguments, as a model's layers are. */
    for (uint32_t i = 1; i < 256; i++)
      chain_launch(on, 0, i);
    assert_chain_right(on);
  }
  assert_int_equal(patches, 1);
}

static void a_change_of_shape_alone_is_patched(void **state) {
  chain *on = *state;
  HOLD(rein_function, count, new_kernel(on->context, "count_threads"));
  const uint32_t shapes[][2] = {{1, 1}, {1, 1}, {3, 1}, {3, 5}, {1, 5}};
  for (size_t step = 0; step < RN_COUNT(shapes); step++) {
    for (unsigned i = 0; i < 4; i++)
      assert_ok(rein_launch(
          on->stream, count,
          REIN_LAUNCH(.grid = REIN_DIM(1, shapes[step][0]), .block = REIN_DIM(shapes[step][1])),
          REIN_ARGS(on->words)));
    on->expected += 4 * shapes[step][0] * shapes[step][1];
    assert_chain_right(on);
  }
  assert_int_equal(stats_of(on->stream).replayed, 16);
}

static void a_loop_that_never_waits_is_replayed_whatever_its_length(void **state) {
  chain *on = *state;
  const unsigned periods[] = {1, 7, 65, 257};
  for (size_t p = 0; p < RN_COUNT(periods); p++) {
    rein_stream_stats before = stats_of(on->stream);
    uint64_t seed = 0;
    for (unsigned i = 0; i < 6000; i++) {
      if (i % periods[p] == 0) seed = p;
      chain_launch(on, test_random(&seed) % CHAIN_KERNELS, i);
    }
    assert_chain_right(on);
    assert_in_range(stats_of(on->stream).replayed - before.replayed, 5000, 6000);
  }
}

static void work_that_never_repeats_builds_no_graph(void **state) {
  chain *on = *state;
  uint64_t seed = 1;
  for (unsigned i = 0; i < 3000; i++)
    chain_launch(on, test_random(&seed) % CHAIN_KERNELS, i);
  assert_chain_right(on);
  for (unsigned i = 0; i < 10; i++) {
    chain_launch(on, 0, i);
    assert_chain_right(on);
  }
  rein_stream_stats stats = stats_of(on->stream);
  assert_int_equal(stats.graphs_built, 0);
  assert_int_equal(stats.plain, 3010);
}

static void stored_graphs_and_their_building_are_bounded(void **state) {
  chain *on = *state;
  enum { SEQUENCES = 1000, LENGTH = 12 };
  for (uint64_t sequence = 0; sequence < 2 * (uint64_t)SEQUENCES; sequence++) {
    uint64_t seed = sequence / 2; /* each comes twice, and never again */
    for (unsigned i = 0; i < LENGTH; i++)
      chain_launch(on, test_random(&seed) % CHAIN_KERNELS, i);
    assert_ok(rein_stream_flush(on->stream));
  }
  assert_chain_right(on);
  rein_stream_stats stats = stats_of(on->stream);
  assert_int_equal(stats.graphs_stored, 128);
  assert_in_range(stats.graphs_built, 129, SEQUENCES / 2);
}

/* `what` decides the kinds of the operations, and `how` their arguments. The buffers come and go.
 */
static void run_program(chain *on, rein_stream stream, rein_buffer words, uint64_t what,
                        uint64_t how) {
  REIN_SCOPED(rein_buffer, scratch);
  scratch = new_zeroed(stream, 4 * CHAIN_WORDS);
  for (uint64_t left = 1 + test_random(&what) % 150; left > 0; left--) {
    uint64_t kind = test_random(&what) % 16;
    uint32_t amount = (uint32_t)test_random(&how), blocks = 1 + amount % 4,
             threads = 1 + amount / 4 % 8;
    size_t size = 4 * (size_t)threads, offset = 4 * (size_t)(amount / 32 % 32);
    if (kind < CHAIN_KERNELS) {
      assert_ok(rein_launch(stream, on->kernels[kind],
                            REIN_LAUNCH(.grid = REIN_DIM(blocks), .block = REIN_DIM(threads),
                                        .shared_bytes = amount % 3 * 64),
                            REIN_ARGS(rein_arg_at(amount % 5 ? words : scratch, offset), amount)));
    } else if (kind < 11) {
      assert_ok(rein_fill(stream, scratch, offset, &amount, (size_t)1 << (kind - 8), size));
    } else if (kind < 13) {
      assert_ok(rein_copy(stream, scratch, offset, words, 0, size));
    } else if (kind < 15) {
      assert_ok(rein_copy(stream, words, 4 * (CHAIN_WORDS - 8), scratch, offset, size));
      assert_ok(rein_launch(stream, on->kernels[0],
                            REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(CHAIN_WORDS)),
                            REIN_ARGS(words, amount)));
    } else {
      assert_ok(rein_buffer_release(&scratch));
      scratch = new_zeroed(stream, 4 * CHAIN_WORDS + amount % 4096);
    }
  }
}

static void compare_with_a_plain_stream(chain *on) {
  HOLD(rein_buffer, reference, new_zeroed(on->plain, 4 * CHAIN_WORDS));
  for (uint64_t round = 0; round < 60; round++) {
    uint32_t wanted[CHAIN_WORDS], found[CHAIN_WORDS];
    run_program(on, on->plain, reference, round % 5, round);
    run_program(on, on->stream, on->words, round % 5, round);
    assert_ok(rein_download(on->plain, wanted, reference, 0, sizeof wanted));
    assert_ok(rein_download(on->stream, found, on->words, 0, sizeof found));
    assert_memory_equal(found, wanted, sizeof wanted);
    /* The memory that stored fills and copies name goes back to the driver. */
    if (round % 7 == 6) assert_ok(rein_pool_trim(on->context));
  }
}

static void random_programs_give_a_plain_streams_results(void **state) {
  chain *on = *state;
  compare_with_a_plain_stream(on);
  rein_stream_stats stats = stats_of(on->stream);
  assert_in_range(stats.replayed, 2 * stats.plain, UINT64_MAX);
}

static void so_they_do_when_each_buffer_is_freed(void **state) {
  chain *on = *state;
  assert_ok(rein_pool_set_caching(on->context, false));
  compare_with_a_plain_stream(on);
  assert_int_not_equal(stats_of(on->stream).replayed, 0);
}

static void arguments_of_every_size_are_copied_at_the_call(void **state) {
  chain *on = *state;
  HOLD(rein_function, by_value, new_kernel(on->context, "by_value"));
  uint64_t address = address_of(on->words);
  for (uint8_t step = 1; step < 5; step++) {
    for (uint64_t i = 0; i < 8; i++) {
      uint64_t out = address + 24 * i, pair[2] = {step, i};
      uint8_t last = (uint8_t)(step + i);
      assert_ok(
          rein_launch_unchecked(on->stream, by_value, ONE_THREAD, (void *[]){&out, pair, &last}));
      memset(pair, 0xff, sizeof pair);
    }
    uint64_t found[8][3];
    assert_ok(rein_download(on->stream, found, on->words, 0, sizeof found));
    for (uint64_t i = 0; i < 8; i++)
      assert_memory_equal(found[i], ((uint64_t[]){step, i, step + i}), sizeof found[i]);
  }
  assert_int_equal(stats_of(on->stream).replayed, 24);
}

static void large_arguments_end_a_piece_early(void **state) {
  chain *on = *state;
  HOLD(
      rein_function, large,
      test_load_kernel(on->context,
                       TEST_PTX_HEADER
                       ".visible .entry large(.param .u64 out, .param .align 4 .b8 table[3000]) {\n"
                       "  .reg .b64 %p; .reg .b32 %v;\n"
                       "  ld.param.u64 %p, [out]; ld.param.u32 %v, [table+2996]; "
                       "red.global.add.u32 [%p], %v; ret;\n"
                       "}\n",
                       "large"));
  struct {
    uint32_t words[750];
  } table = {0};
  for (uint32_t i = 0; i < 100; i++) {
    on->expected += table.words[749] = i * i;
    assert_ok(rein_launch(on->stream, large, ONE_THREAD,
                          REIN_ARGS(on->words, rein_arg_bytes(&table, sizeof table))));
  }
  assert_chain_right(on);
  assert_int_not_equal(stats_of(on->stream).replayed, 0);
}

static void what_cannot_be_held_goes_in_order(void **state) {
  chain *on = *state;
  const rein_launch_desc *urgent =
      REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1), .priority = -1);
  const rein_launch_desc *together =
      REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1), .cooperative = 1);
  bool has_priorities;
  assert_ok(rein_device_supports(on->device, REIN_FEATURE_PRIORITIES, &has_priorities));
  for (uint32_t step = 0; step < 4; step++) {
    chain_step(on, 10, step);
    assert_ok(rein_launch(on->stream, on->kernels[1],
                          step % 2 && has_priorities ? urgent : together,
                          REIN_ARGS(on->words, step)));
    on->expected = chain_next(on->expected, 1, step);
    assert_int_equal(stats_of(on->stream).held, 0);
  }
  assert_chain_right(on);
  assert_int_equal(stats_of(on->stream).replayed, 30);
}

static void an_unloaded_module_takes_its_graphs_with_it(void **state) {
  chain *on = *state;
  for (uint32_t round = 0; round < 3; round++) {
    for (uint32_t step = 0; step < 3; step++) {
      assert_ok(rein_stream_flush(on->stream));
      chain_step(on, 10, step);
    }
    assert_int_equal(stats_of(on->stream).graphs_stored, 1);
    chain_load(on); /* with ten of its launches held */
    assert_chain_right(on);
    assert_ok(rein_pool_trim(on->context));
    assert_int_equal(stats_of(on->stream).graphs_stored, 0);
  }
}

static void a_kernel_that_is_looked_up_anew_is_still_familiar(void **state) {
  chain *on = *state;
  for (uint32_t step = 0; step < 3; step++) {
    chain_step(on, 10, step);
    assert_ok(rein_function_release(&on->kernels[0]));
    assert_ok(rein_module_function(on->module, "k0", &on->kernels[0]));
    assert_chain_right(on);
  }
  assert_int_equal(stats_of(on->stream).replayed, 20);
}

static void replaying_does_not_wait_for_the_stream(void **state) {
  chain *on = *state;
  test_gate *gate = test_gate_shut(on->stream);
  for (uint32_t step = 0; step < 8; step++) {
    chain_step(on, 12, step);
    assert_ok(rein_stream_flush(on->stream));
  }
  assert_int_equal(test_gates_shut(), 1);
  test_gate_open(gate);
  assert_chain_right(on);
  assert_int_equal(stats_of(on->stream).graph_launches, 7);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CHAIN_TEST(a_repeated_step_is_replayed_with_its_new_arguments),
      CHAIN_TEST(only_the_launches_that_changed_are_patched),
      CHAIN_TEST(a_change_of_shape_alone_is_patched),
      CHAIN_TEST(a_loop_that_never_waits_is_replayed_whatever_its_length),
      CHAIN_TEST(work_that_never_repeats_builds_no_graph),
      CHAIN_TEST(stored_graphs_and_their_building_are_bounded),
      CHAIN_TEST(random_programs_give_a_plain_streams_results),
      CHAIN_TEST(so_they_do_when_each_buffer_is_freed),
      CHAIN_TEST(arguments_of_every_size_are_copied_at_the_call),
      CHAIN_TEST(large_arguments_end_a_piece_early),
      CHAIN_TEST(what_cannot_be_held_goes_in_order),
      CHAIN_TEST(an_unloaded_module_takes_its_graphs_with_it),
      CHAIN_TEST(a_kernel_that_is_looked_up_anew_is_still_familiar),
      CHAIN_TEST(replaying_does_not_wait_for_the_stream),
  };
  return RUN_DEVICE_TESTS(tests);
}
