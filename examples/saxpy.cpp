// y = a * x + y from C++17, with failures as exceptions.
#include <iostream>
#include <stdexcept>
#include <vector>

#include <rein/rein.h>

static const char source[] = R"(
extern "C" __global__ void saxpy(float a, const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
})";

static void check(rein_status status) {
  if (status != REIN_OK) throw std::runtime_error(rein_last_error()->message);
}

static std::vector<float> saxpy(float a, const std::vector<float> &x, std::vector<float> y) {
  REIN_SCOPED(rein_context, context); // released when an exception passes, too
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, dx);
  REIN_SCOPED(rein_buffer, dy);
  const size_t bytes = x.size() * sizeof(float);
  const auto shape = rein::launch_desc(REIN_DIM((x.size() + 255) / 256), REIN_DIM(256));
  rein_device device;
  check(rein_device_find(nullptr, &device));
  check(rein_primary_retain(device, &context));
  check(rein_stream_create(context, nullptr, &stream));
  check(rein_module_load_source(context, source, nullptr, &module));
  check(rein_module_function(module, "saxpy", &kernel));
  check(rein_buffer_create_from(stream, x.data(), bytes, nullptr, &dx));
  check(rein_buffer_create_from(stream, y.data(), bytes, nullptr, &dy));
  check(rein_launch(stream, kernel, &shape, REIN_ARGS(a, dx, dy, x.size())));
  check(rein_download(stream, y.data(), dy, 0, bytes));
  return y;
}

int main() try {
  const auto y = saxpy(2, {1, 2, 3}, {10, 20, 30});
  std::cout << y[0] << ' ' << y[1] << ' ' << y[2] << '\n';
  return y != std::vector<float>{12, 24, 36};
} catch (const std::exception &failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
