#include "chain.h"

#include "base/text.h"
#include "runtime/context/context.h"

static const char kernel_format[] =
    ".visible .entry k%u(.param .u64 words, .param .u32 amount) {\n"
    "  .reg .b64 %%p, %%offset; .reg .b32 %%a, %%i, %%n, %%t, %%v;\n"
    "  ld.param.u64 %%p, [words]; ld.param.u32 %%a, [amount];\n"
    "  mov.u32 %%i, %%ctaid.x; mov.u32 %%n, %%ntid.x; mov.u32 %%t, %%tid.x;\n"
    "  mad.lo.u32 %%i, %%i, %%n, %%t; mul.wide.u32 %%offset, %%i, 4; add.u64 %%p, %%p, %%offset;\n"
    "  ld.global.u32 %%v, [%%p]; mad.lo.u32 %%v, %%v, %u, %%a; st.global.u32 [%%p], %%v; ret;\n"
    "}\n";

static void unload(chain *on) {
  for (unsigned i = 0; i < CHAIN_KERNELS; i++)
    assert_ok(rein_function_release(&on->kernels[i]));
  assert_ok(rein_module_release(&on->module));
}

void chain_load(chain *on) {
  unload(on);
  RN_AT_EXIT(rn_text_free) rn_text ptx = {0};
  rn_text_printf(&ptx, TEST_PTX_HEADER);
  for (unsigned i = 0; i < CHAIN_KERNELS; i++)
    rn_text_printf(&ptx, kernel_format, i, chain_next(1, i, 0));
  on->module = test_load_ptx(on->context, rn_text_string(&ptx));
  for (unsigned i = 0; i < CHAIN_KERNELS; i++)
    assert_ok(rein_module_function(on->module, (char[]){'k', (char)('0' + i), 0}, &on->kernels[i]));
}

static rein_status copy_driver(chain *on) {
  static rn_driver copy;
  RN_PIN(context, context, on->context);
  copy = *context->driver;
  context->driver = on->driver = &copy;
  return REIN_OK;
}

int chain_setup(void **state) {
  static chain on;
  on = (chain){.device = test_find_device()};
  on.context = new_private_context(on.device);
  assert_ok(copy_driver(&on));
  assert_ok(rein_pool_set_caching(on.context, true));
  assert_ok(rein_stream_create(on.context,
                               REIN_STREAM(.flags = REIN_STREAM_BATCHED | REIN_STREAM_NON_BLOCKING),
                               &on.stream));
  assert_ok(
      rein_stream_create(on.context, REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING), &on.plain));
  chain_load(&on);
  on.words = new_zeroed(on.plain, CHAIN_WORDS * sizeof(uint32_t));
  assert_ok(rein_stream_synchronize(on.plain));
  *state = &on;
  return 0;
}

int chain_teardown(void **state) {
  chain *on = *state;
  unload(on);
  assert_ok(rein_buffer_release(&on->words));
  assert_ok(rein_stream_release(&on->stream));
  assert_ok(rein_stream_release(&on->plain));
  assert_ok(rein_context_release(&on->context));
  return 0;
}

void chain_launch(chain *on, unsigned kernel, uint32_t amount) {
  assert_ok(rein_launch(on->stream, on->kernels[kernel], ONE_THREAD, REIN_ARGS(on->words, amount)));
  on->expected = chain_next(on->expected, kernel, amount);
}

void chain_step(chain *on, unsigned length, uint32_t seed) {
  for (unsigned i = 0; i < length; i++)
    chain_launch(on, i % CHAIN_KERNELS, seed * 1000 + i);
}

rein_stream_stats stats_of(rein_stream stream) {
  rein_stream_stats stats = REIN_STREAM_STATS_INIT;
  assert_ok(rein_stream_get_stats(stream, &stats));
  return stats;
}
