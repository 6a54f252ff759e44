#include "system/reliability/sweep/scenarios.h"

#include <stdlib.h>
#include <string.h>

static outcome latest;
static rein_error expected_record;
static unsigned undos_owed; /* by the scenario that changes the current context */
static atomic_int callbacks;
static char text[256];
static rn_cu_context others_context;

static void check_record(const char *step) {
  const rein_error *record = rein_last_error();
  if (record->status == expected_record.status && !strcmp(record->message, expected_record.message))
    return;
  planned_fault.site = FAULT_NOWHERE;
  fail_msg("after %s failed, %s replaced \"%s\" with \"%s\"", planned_fault.struck, step,
           expected_record.message, record->message);
}

static rein_status note_step(const char *step, rein_status status) {
  if (planned_fault.struck && !latest.struck_step) latest.struck_step = step;
  if (status != REIN_OK) {
    latest.failed_step = step;
    expected_record = *rein_last_error();
    expected_record.status = status;
  }
  check_record(step);
  return status;
}
#define STEP(call) REIN_TRY(note_step(#call, call))

static rein_status make_word(rein_stream stream, rein_memory_kind kind, rein_buffer *word) {
  STEP(rein_buffer_create(stream, 1024, REIN_BUFFER(.kind = kind, .label = "word"), word));
  STEP(rein_fill(stream, *word, 0, &(uint32_t){1}, 4, 1024));
  return REIN_OK;
}

static rein_status expect_word(rein_stream stream, rein_buffer word, uint32_t expected) {
  uint32_t found;
  STEP(rein_download(stream, &found, word, 0, sizeof found));
  assert_int_equal(found, expected);
  return REIN_OK;
}

static rein_status load_add(rein_context context, rein_function *add) {
  REIN_SCOPED(rein_module, module);
  STEP(rein_module_load_ptx(context, PTX, &module));
  STEP(rein_module_function(module, "add", add));
  return REIN_OK;
}

static rein_status contexts(const test_device *on) {
  REIN_SCOPED(rein_context, own);
  REIN_SCOPED(rein_context, wrapped);
  REIN_SCOPED(rein_context, opened);
  STEP(rein_context_create(on->device, 0, &own));
  STEP(rein_context_wrap(on->device, NULL, &wrapped));
  STEP(rein_context_set_label(own, "own"));
  STEP(rein_context_describe(own, text, sizeof text, NULL));
  STEP(rein_context_get_flags(own, &(rein_context_flags){0}));
  STEP(rein_context_api_version(own, &(uint32_t){0}, NULL, NULL));
  STEP(rein_context_priority_range(own, &(int32_t){0}, NULL));
  STEP(rein_context_open(on->device, &opened));
  undos_owed++;
  STEP(rein_context_push(own));
  undos_owed++;
  STEP(rein_context_synchronize(wrapped));
  STEP(rein_context_set_flags(opened, 0));
  STEP(rein_context_set_flags(own, REIN_CONTEXT_SCHEDULE_YIELD));
  STEP(rein_context_try_release(&wrapped));
  return REIN_OK;
}

static rein_status streams_and_events(const test_device *on) {
  REIN_SCOPED(rein_stream, other);
  REIN_SCOPED(rein_event, start);
  REIN_SCOPED(rein_event, stop);
  void *raw;
  STEP(rein_stream_raw(on->stream, &raw));
  STEP(rein_stream_wrap(on->context, raw, &other));
  STEP(rein_stream_get_flags(other, &(rein_stream_flags){0}));
  STEP(rein_stream_priority(other, &(int32_t){0}));
  STEP(rein_event_create(on->context, 0, &start));
  STEP(rein_event_record(start, on->stream));
  STEP(rein_stream_callback(on->stream, count_call, &callbacks));
  STEP(rein_event_raw(start, &raw));
  STEP(rein_event_wrap(on->context, raw, &stop));
  STEP(rein_stream_wait(other, stop));
  STEP(rein_event_query(start, &(bool){0}));
  STEP(rein_event_synchronize(stop));
  STEP(rein_event_elapsed_ms(start, stop, &(float){0}));
  STEP(rein_stream_query(other, &(bool){0}));
  STEP(rein_event_try_release(&stop));
  STEP(rein_stream_try_release(&other));
  STEP(rein_stream_callback(on->stream, count_call, &callbacks));
  return REIN_OK;
}

static rein_status buffers(const test_device *on) {
  REIN_SCOPED(rein_stream, other);
  REIN_SCOPED(rein_buffer, word);
  REIN_SCOPED(rein_buffer, pinned);
  REIN_SCOPED(rein_buffer, managed);
  REIN_SCOPED(rein_buffer, view);
  STEP(rein_stream_create(on->context, NULL, &other));
  REIN_TRY(make_word(on->stream, REIN_MEMORY_DEVICE, &word));
  STEP(rein_buffer_release(&word));
  STEP(rein_buffer_create(on->stream, 1024, NULL, &word));
  REIN_TRY(make_word(other, REIN_MEMORY_PINNED, &pinned));
  REIN_TRY(make_word(other, REIN_MEMORY_MANAGED, &managed));
  STEP(rein_upload(other, managed, 0, &(uint32_t){7}, 4));
  STEP(rein_copy(other, word, 8, managed, 0, 4));
  STEP(rein_buffer_view(word, 8, 4, &view));
  STEP(rein_buffer_use(view, on->stream));
  STEP(rein_download_async(other, pinned, 0, view, 0, 4));
  STEP(rein_upload_async(other, word, 0, pinned, 0, 4));
  REIN_TRY(expect_word(other, word, 7));
  STEP(rein_buffer_raw(pinned, &(uint64_t){0}));
  STEP(rein_buffer_release(&pinned));
  REIN_TRY(make_word(other, REIN_MEMORY_PINNED, &pinned));
  STEP(rein_buffer_try_release(&managed));
  STEP(rein_pool_set_limit(on->context, REIN_MEMORY_DEVICE, RN_GIB));
  STEP(rein_pool_get_stats(on->context, 0, &(rein_pool_stats)REIN_POOL_STATS_INIT));
  STEP(rein_buffer_release(&pinned));
  STEP(rein_pool_trim(on->context));
  return REIN_OK;
}

/* The first step goes one by one, the second builds a graph, and the third patches it. */
static rein_status batches(const test_device *on) {
  REIN_SCOPED(rein_stream, batched);
  REIN_SCOPED(rein_buffer, word);
  REIN_SCOPED(rein_buffer, other);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, add);
  STEP(rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_BATCHED), &batched));
  STEP(rein_module_load_ptx(on->context, PTX, &module));
  STEP(rein_module_function(module, "add", &add));
  STEP(rein_buffer_create(batched, 4, NULL, &word));
  STEP(rein_buffer_create(batched, 4, NULL, &other));
  for (uint32_t step = 0; step < 3; step++) {
    STEP(rein_fill(batched, other, 0, &step, 4, 4));
    STEP(rein_launch(batched, add, ONE_THREAD, REIN_ARGS(other, step)));
    STEP(rein_copy(batched, word, 0, other, 0, 4));
    STEP(rein_launch(batched, add, ONE_THREAD, REIN_ARGS(word, 1)));
    REIN_TRY(expect_word(batched, word, 2 * step + 1));
  }
  STEP(rein_launch(batched, add, ONE_THREAD, REIN_ARGS(word, 1)));
  STEP(rein_stream_release(&batched));
  return REIN_OK;
}

static rein_status foreign_memory(const test_device *on) {
  static _Alignas(4096) uint32_t page[1024] = {5};
  REIN_SCOPED(rein_buffer, registered);
  REIN_SCOPED(rein_buffer, wrapped);
  uint64_t address;
  STEP(rein_buffer_register(on->context, page, sizeof page, 0, &registered));
  STEP(rein_buffer_raw(registered, &address));
  STEP(rein_buffer_wrap(on->context, address, 8, &wrapped));
  REIN_TRY(expect_word(on->stream, wrapped, 5));
  STEP(rein_fill(on->stream, registered, 4, "x", 1, 4));
  STEP(rein_buffer_release(&registered));
  return REIN_OK;
}

static rein_status large_transfers(const test_device *on) {
  static uint32_t host[2 * RN_MIB / 4], round;
  REIN_SCOPED(rein_buffer, buffer);
  uint32_t *last = &host[RN_COUNT(host) - 1];
  *last = ++round;
  STEP(rein_buffer_create(on->stream, sizeof host, NULL, &buffer));
  STEP(rein_upload(on->stream, buffer, 0, host, sizeof host));
  *last = 0;
  STEP(rein_download(on->stream, host, buffer, 0, sizeof host));
  assert_int_equal(*last, round);
  return REIN_OK;
}

static rein_status link_and_launch(const test_device *on) {
  static const char spare[] = TEST_PTX_HEADER ".visible .func spare() { ret; }\n";
  REIN_SCOPED(rein_linker, linker);
  REIN_SCOPED(rein_image, input);
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, add);
  REIN_SCOPED(rein_buffer, total);
  STEP(rein_linker_create(on->context, REIN_LINKER(.no_cache = 1, .threads = 1), &linker));
  STEP(rein_linker_add_ptx(linker, PTX, PTX_SIZE, "add.ptx"));
  STEP(rein_image_create(spare, sizeof spare, NULL, &input));
  STEP(rein_linker_add_image(linker, input, NULL));
  STEP(rein_linker_input_name(linker, 1, text, sizeof text, NULL));
  STEP(rein_linker_complete(&linker, &image));
  STEP(rein_module_load_image(on->context, image, &module));
  STEP(rein_module_describe(module, text, sizeof text, NULL));
  STEP(rein_module_function(module, "add", &add));
  STEP(rein_module_global(module, "total", &total));
  STEP(rein_function_attribute(add, REIN_FUNCTION_NUM_REGS, &(int32_t){0}));
  STEP(rein_function_set_attribute(add, REIN_FUNCTION_PREFERRED_SHARED_MEMORY_CARVEOUT, 50));
  STEP(rein_launch(on->stream, add,
                   REIN_LAUNCH(.grid = REIN_DIM(2), .block = REIN_DIM(3), .shared_bytes = 50000),
                   REIN_ARGS(total, 1)));
  uint64_t address;
  STEP(rein_buffer_raw(total, &address));
  STEP(rein_launch_unchecked(on->stream, add, ONE_THREAD, (void *[]){&address, &(int){10}}));
  REIN_TRY(expect_word(on->stream, total, 16));
  STEP(rein_function_try_release(&add));
  return REIN_OK;
}

static rein_status captures(const test_device *on) {
  REIN_SCOPED(rein_function, add);
  REIN_SCOPED(rein_buffer, word);
  REIN_SCOPED(rein_stream, branch);
  REIN_SCOPED(rein_event, mark);
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  rein_node node;
  REIN_TRY(load_add(on->context, &add));
  REIN_TRY(make_word(on->stream, REIN_MEMORY_DEVICE, &word));
  STEP(rein_stream_create(on->context, NULL, &branch));
  STEP(rein_event_create(on->context, 0, &mark));
  STEP(rein_capture_begin(on->stream, &capture));
  STEP(rein_event_record(mark, on->stream));
  STEP(rein_stream_wait(branch, mark));
  STEP(rein_launch(branch, add, ONE_THREAD, REIN_ARGS(word, 10)));
  STEP(rein_capture_last_node(capture, branch, &node));
  STEP(rein_event_record(mark, branch));
  STEP(rein_stream_wait(on->stream, mark));
  STEP(rein_stream_callback(on->stream, count_call, &callbacks));
  STEP(rein_capture_end(&capture, &graph));
  STEP(rein_graph_instantiate(graph, &executable));
  STEP(rein_executable_launch(executable, on->stream));
  STEP(rein_executable_set_kernel(executable, node, add, ONE_THREAD, REIN_ARGS(word, 100)));
  STEP(rein_executable_launch(executable, on->stream));
  STEP(rein_executable_update(executable, graph));
  STEP(rein_executable_launch(executable, on->stream));
  REIN_TRY(expect_word(on->stream, word, 121));
  STEP(rein_executable_launch(executable, on->stream));
  STEP(rein_graph_release(&graph));
  STEP(rein_executable_release(&executable));
  return REIN_OK;
}

static rein_status built_graphs(const test_device *on) {
  const rein_launch_desc *together =
      REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1), .cooperative = 1);
  REIN_SCOPED(rein_function, add);
  REIN_SCOPED(rein_buffer, word);
  REIN_SCOPED(rein_graph, child);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_graph, body);
  REIN_SCOPED(rein_executable, executable);
  rein_node last, first;
  uint64_t condition;
  REIN_TRY(load_add(on->context, &add));
  REIN_TRY(make_word(on->stream, REIN_MEMORY_DEVICE, &word));
  STEP(rein_graph_create(on->context, &child));
  STEP(rein_graph_add_fill(child, REIN_AFTER_NOTHING, word, 4, &(uint32_t){20}, 4, 4, &last));
  STEP(rein_graph_add_copy(child, &last, 1, word, 0, word, 4, 4, &last));
  STEP(rein_graph_create(on->context, &graph));
  STEP(rein_graph_add_empty(graph, REIN_AFTER_NOTHING, &first));
  STEP(rein_graph_add_child(graph, REIN_AFTER_NOTHING, child, &last));
  STEP(rein_graph_add_dependency(graph, first, last));
  STEP(rein_graph_add_callback(graph, &last, 1, count_call, &callbacks, &last));
  STEP(rein_graph_add_kernel(graph, &last, 1, add, together, REIN_ARGS(word, 3), &last));
  STEP(rein_graph_use(graph, word));
  STEP(rein_graph_nodes(graph, &first, 1, &(size_t){0}));
  STEP(rein_graph_node_kind(graph, first, &(rein_node_kind){0}));
  STEP(rein_graph_describe(graph, text, sizeof text, NULL));
  STEP(rein_graph_write_dot(graph, "/dev/null"));
  STEP(rein_graph_create_condition(graph, true, &condition));
  STEP(rein_graph_add_if(graph, &last, 1, condition, &body, NULL));
  STEP(rein_graph_add_kernel(body, REIN_AFTER_NOTHING, add, ONE_THREAD, REIN_ARGS(word, 4), NULL));
  STEP(rein_graph_instantiate(graph, &executable));
  STEP(rein_executable_launch(executable, on->stream));
  STEP(rein_executable_try_release(&executable));
  return expect_word(on->stream, word, 27);
}

static rein_status green_contexts(const test_device *on) {
  REIN_SCOPED(rein_function, add);
  REIN_SCOPED(rein_buffer, word);
  REIN_SCOPED(rein_stream, stream);
  rein_green_context both[2];
  REIN_TRY(load_add(on->context, &add));
  STEP(rein_green_context_create(on->context, (int32_t[]){8, REIN_REMAINING_MULTIPROCESSORS}, 2,
                                 both));
  rein_scope_exit(&both[0]);
  REIN_SCOPED(rein_green_context, green);
  green = both[1];
  STEP(rein_stream_create(on->context,
                          REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING, .green = green), &stream));
  REIN_TRY(make_word(stream, REIN_MEMORY_DEVICE, &word));
  STEP(rein_launch(stream, add, ONE_THREAD, REIN_ARGS(word, 2)));
  return expect_word(stream, word, 3);
}

static rein_status peers_and_libraries(const test_device *on) {
  REIN_SCOPED(rein_context, other);
  REIN_SCOPED(rein_stream, there);
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_library, library);
  REIN_SCOPED(rein_function, add);
  REIN_SCOPED(rein_buffer, word);
  REIN_SCOPED(rein_buffer, copy);
  REIN_SCOPED(rein_buffer, view);
  STEP(rein_context_create(on->device, 0, &other));
  STEP(rein_stream_create(other, NULL, &there));
  STEP(rein_image_create(PTX, PTX_SIZE, NULL, &image));
  STEP(rein_library_create(image, NULL, &library));
  STEP(rein_library_function(library, other, "add", &add));
  REIN_TRY(make_word(on->stream, REIN_MEMORY_DEVICE, &word));
  STEP(rein_buffer_create(there, 4, REIN_BUFFER(.max_size = RN_GIB), &copy));
  STEP(rein_copy_peer(there, copy, 0, on->stream, word, 0, 4));
  STEP(rein_buffer_grow(copy, 3 * RN_MIB));
  STEP(rein_launch(there, add, ONE_THREAD, REIN_ARGS(copy, 2)));
  REIN_TRY(expect_word(there, copy, 3));
  STEP(rein_buffer_peer_view(word, other, &view));
  STEP(rein_launch(there, add, ONE_THREAD, REIN_ARGS(view, 4)));
  return expect_word(there, view, 5);
}

static rein_status mapped_memory(const test_device *on) {
  REIN_SCOPED(rein_buffer, range);
  REIN_SCOPED(rein_buffer, page);
  REIN_SCOPED(rein_buffer, imported);
  REIN_SCOPED(rein_buffer, pooled);
  REIN_SCOPED(rein_driver_pool, pool);
  STEP(rein_buffer_create(on->stream, 2 * REIN_MAPPING_GRANULARITY,
                          REIN_BUFFER(.flags = REIN_BUFFER_RESERVED), &range));
  STEP(rein_buffer_create(on->stream, 4, REIN_BUFFER(.flags = REIN_BUFFER_MAPPABLE), &page));
  STEP(rein_buffer_import_fd(on->context, memory_file(), 4, REIN_IMPORT_MAPPABLE, &imported));
  STEP(rein_buffer_map(range, 0, page));
  STEP(rein_buffer_map(range, REIN_MAPPING_GRANULARITY, imported));
  STEP(rein_driver_pool_wrap(on->context, NULL, &pool));
  STEP(rein_buffer_create(on->stream, 8, REIN_BUFFER(.driver_pool = pool), &pooled));
  STEP(rein_stream_write_value(on->stream, imported, 0, 4, 6));
  STEP(rein_copy(on->stream, pooled, 0, imported, 0, 4));
  STEP(rein_copy_batch(on->stream,
                       (rein_copy_item[]){{range, 0, pooled, 0, 4}, {pooled, 4, pooled, 0, 4}}, 2));
  STEP(rein_buffer_unmap(range, 0, REIN_MAPPING_GRANULARITY));
  return expect_word(on->stream, page, 6);
}

const scenario scenarios[] = {
    {"contexts", contexts},
    {"streams and events", streams_and_events},
    {"buffers", buffers},
    {"foreign memory", foreign_memory},
    {"large transfers", large_transfers},
    {"link and launch", link_and_launch},
    {"batches", batches},
    {"captures", captures},
    {"built graphs", built_graphs},
    {"green contexts", green_contexts},
    {"peers and libraries", peers_and_libraries},
    {"mapped memory", mapped_memory},
    {NULL, NULL},
};

static rein_status run_on_device(const scenario *which, bool pooled) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  STEP(rein_primary_retain(CPU, &context));
  STEP(rein_pool_set_caching(context, pooled));
  STEP(rein_stream_create(context, REIN_STREAM(.label = "main"), &stream));
  REIN_TRY(which->run(&(test_device){CPU, context, stream, NULL}));
  STEP(rein_stream_release(&stream));
  STEP(rein_context_release(&context));
  return REIN_OK;
}

void check_thread_state(void) {
  rn_cu_context current;
  int mode = RN_CU_STREAM_CAPTURE_MODE_GLOBAL;
  assert_ok(wrapped_driver()->cuThreadExchangeStreamCaptureMode(&mode));
  assert_int_equal(mode, RN_CU_STREAM_CAPTURE_MODE_GLOBAL);
  assert_ok(wrapped_driver()->cuCtxPopCurrent(&current));
  assert_ptr_equal(current, others_context);
  assert_ok(wrapped_driver()->cuCtxGetCurrent(&current));
  assert_null(current);
  assert_ok(wrapped_driver()->cuCtxPushCurrent(others_context));
}

outcome run_scenario(const scenario *which, bool pooled, fault_plan plan) {
  assert_fails(rein_device_find("none", &(rein_device){0}), REIN_ERROR_INVALID_VALUE, "none");
  expected_record = *rein_last_error();
  latest = (outcome){0};
  planned_fault = plan;
  latest.status = run_on_device(which, pooled);
  latest.struck = planned_fault.struck;
  planned_fault.site = FAULT_NOWHERE;
  check_record("the clean-up");

  for (; undos_owed > 0; undos_owed--)
    assert_ok(undos_owed == 2 ? rein_context_pop() : rein_context_close());
  check_thread_state();
  if (unbalanced_entry())
    fail_msg("%s: %s is unbalanced after %s failed in %s", which->name, unbalanced_entry(),
             latest.struck, latest.struck_step);
  return latest;
}

int scenarios_setup(void **state) {
  (void)state;
  rn_cu_context primary;
  assert_ok(rein_device_find("cpu", &(rein_device){0}));
  assert_ok(wrapped_driver()->cuDevicePrimaryCtxRetain(&primary, 0));
  assert_ok(wrapped_driver()->cuCtxCreate(&others_context, 0, 0));
  test_flush_freed_regions(wrapped_driver());
  return 0;
}

int scenarios_teardown(void **state) {
  (void)state;
  assert_ok(wrapped_driver()->cuCtxDestroy(others_context));
  assert_ok(wrapped_driver()->cuDevicePrimaryCtxRelease(0));
  return 0;
}
