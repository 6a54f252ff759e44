#include "snippet.h"

#include <string.h>

#include "base/text.h"

outcome ran;
static rn_text text;

static void write_module(const snippet *code) {
  rn_text_free(&text);
  rn_text_printf(
      &text,
      ".version 8.3\n.target sm_80\n.address_size 64\n%s\n"
      ".visible .entry k(.param .u64 results, .param .u64 memory) {\n"
      ".reg .b32 %%r<32>, %%t, %%b, %%g, %%lane, %%s; .reg .b64 %%d<16>, %%mem, %%out, %%at;\n"
      ".reg .b16 %%h<4>; .reg .f32 %%f<4>; .reg .pred %%p<8>; .shared .align 16 .b8 s[4096];\n"
      "mov.u32 %%t, %%tid.x; mov.u32 %%b, %%ctaid.x; mov.u32 %%lane, %%laneid; mov.u32 %%s, s;\n"
      "mov.u32 %%g, %%ntid.x; mad.lo.u32 %%g, %%g, %%b, %%t; mov.u32 %%r0, 0;\n"
      "ld.param.u64 %%mem, [memory];\n%s\n"
      "DONE: ld.param.u64 %%out, [results]; mad.wide.u32 %%at, %%g, 4, %%out;\n"
      "st.global.u32 [%%at], %%r0; ret;\n}\n",
      code->declarations ? code->declarations : "", code->body);
  assert_false(text.failed);
}

static rein_status zeroed(rein_stream stream, void *host, size_t size, const char *label,
                          rein_buffer *buffer) {
  memset(host, 0, size);
  REIN_TRY(rein_buffer_create(stream, size, NULL, buffer));
  REIN_TRY(rein_buffer_set_label(*buffer, label));
  return rein_upload(stream, *buffer, 0, host, size);
}

rein_status try_snippet(rein_context context, snippet code) {
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, results);
  REIN_SCOPED(rein_buffer, memory);
  write_module(&code);
  REIN_TRY(rein_module_load_ptx(context, text.data, &module));
  REIN_TRY(rein_module_function(module, "k", &kernel));
  REIN_TRY(rein_stream_create(context, NULL, &stream));
  REIN_TRY(zeroed(stream, ran.results, sizeof ran.results, "results", &results));
  REIN_TRY(zeroed(stream, ran.memory, sizeof ran.memory, "memory", &memory));
  REIN_TRY(
      rein_launch(stream, kernel,
                  REIN_LAUNCH(.grid = REIN_DIM(RN_MAX(code.blocks, 1)),
                              .block = REIN_DIM(RN_MAX(code.threads, 1)),
                              .shared_bytes = code.shared_bytes, .cooperative = code.cooperative),
                  REIN_ARGS(results, memory)));
  REIN_TRY(rein_download(stream, ran.results, results, 0, sizeof ran.results));
  return rein_download(stream, ran.memory, memory, 0, sizeof ran.memory);
}

unsigned snippet_line(const char *words) {
  const char *found = strstr(text.data, words);
  unsigned line = 1;
  assert_non_null(found);
  for (const char *at = text.data; at < found; at++)
    line += *at == '\n';
  return line;
}

void check_result(uint32_t thread, uint32_t expected, const char *file, int line) {
  if (ran.results[thread] == expected) return;
  print_error("thread %u gave 0x%x, not 0x%x\n", thread, ran.results[thread], expected);
  _fail(file, line);
}
