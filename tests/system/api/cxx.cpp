// The C++17 spellings launch a kernel.
#include <cstdio>

#include <rein/rein.h>

extern "C" rein_device test_find_device(void);

namespace {

const char ptx[] = R"(.version 7.0
.target sm_52
.address_size 64
.visible .entry gather(.param .u64 out, .param .f32 a, .param .u32 b, .param .align 4 .b8 c[8]) {
  .reg .u64 %out;
  .reg .b32 %word;
  ld.param.u64 %out, [out];
  ld.param.b32 %word, [a];
  st.global.b32 [%out], %word;
  ld.param.b32 %word, [b];
  st.global.b32 [%out+4], %word;
  ld.param.b32 %word, [c+4];
  st.global.b32 [%out+8], %word;
  ret;
})";

enum class colour : short { red = -3 };

struct gathered {
  float a;
  int b, c;
};

rein_status gather(gathered &result, int &evaluations) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, out);
  auto stream_desc = rein::desc<rein_stream_desc>();
  stream_desc.flags = REIN_STREAM_NON_BLOCKING;
  const auto evaluate = [&] { return 2.5F * float(++evaluations); };
  const std::array<int, 2> pair{6, 7};
  const auto shape = rein::launch_desc(REIN_DIM(sizeof(char)), REIN_DIM(1, 1U, 1L));

  REIN_TRY(rein_primary_retain(test_find_device(), &context));
  REIN_TRY(rein_stream_create(context, &stream_desc, &stream));
  REIN_TRY(rein_module_load_ptx(context, ptx, &module));
  REIN_TRY(rein_module_function(module, "gather", &kernel));
  REIN_TRY(rein_buffer_create(stream, sizeof result, nullptr, &out));
  REIN_TRY(rein_launch(stream, kernel, &shape,
                       REIN_ARGS(out, evaluate(), colour::red, REIN_STRUCT(pair))));
  return rein_download(stream, &result, out, 0, sizeof result);
}

} // namespace

int main() {
  gathered result{};
  int evaluations = 0;
  bool active = true;
  if (gather(result, evaluations) != REIN_OK ||
      rein_primary_state(test_find_device(), &active, nullptr) != REIN_OK) {
    std::puts(rein_last_error()->message);
    return 1;
  }
  std::printf("a %g, b %d, c %d, evaluations %d, active %d\n", result.a, result.b, result.c,
              evaluations, active);
  return result.a == 2.5F && result.b == -3 && result.c == 7 && evaluations == 1 && !active ? 0 : 1;
}
