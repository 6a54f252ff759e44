/* The program of the compile rows: a template with an unrolled loop, instantiated many times. */
#include "compile_work.h"

static unsigned function_count(const bench *on) {
  return on->quick ? 1 : 10;
}

static unsigned step_count(const bench *on) {
  return on->quick ? 8 : 120;
}

/* The host runs this, and its text is the device's code. */
#define STEP                                                                                       \
  w[s % 8] = (w[s % 8] ^ w[(s + 7) % 8] >> (s % 13 + 3)) * ((seed + s) * 2654435761U | 1) +        \
             (w[(s + 2) % 8] & (w[(s + 5) % 8] + s));                                              \
  if (s % 3 == 0) w[s % 8] += w[(s + 3) % 8] % (w[s % 8] | 1);
#define TEXT_OF(...) #__VA_ARGS__
#define EXPANDED_TEXT_OF(...) TEXT_OF(__VA_ARGS__)

static uint32_t seed_of(unsigned unit, unsigned function) {
  return (unit * 64 + function) * 1024;
}

static void write_template(const bench *on, rn_text *source) {
  rn_text_printf(
      source,
      "template <unsigned seed> static __device__ __noinline__ unsigned f(unsigned x) {\n"
      "  unsigned w[8] = {x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7};\n"
      "#pragma unroll\n  for (unsigned s = 0; s < %u; s++) { %s }\n  return w[7];\n}\n",
      step_count(on), EXPANDED_TEXT_OF(STEP));
}

static uint32_t run_template(const bench *on, uint32_t seed, uint32_t x) {
  uint32_t w[8] = {x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7};
  for (unsigned s = 0; s < step_count(on); s++) {
    STEP
  }
  return w[7];
}

void bench_unit_source(const bench *on, unsigned unit, rn_text *source) {
  write_template(on, source);
  if (unit) rn_text_printf(source, "__device__ unsigned stage%u(unsigned x);\n", unit - 1);
  rn_text_printf(source, "__device__ __noinline__ unsigned stage%u(unsigned x) {\n", unit);
  if (unit) rn_text_printf(source, "  x = stage%u(x);\n", unit - 1);
  for (unsigned function = 0; function < function_count(on); function++)
    rn_text_printf(source, "  x = f<%u>(x);\n", seed_of(unit, function));
  rn_text_printf(source, "  return x;\n}\n");
  if (unit + 1 < BENCH_UNITS) return;
  rn_text_printf(source,
                 "extern \"C\" __global__ void mix(unsigned *x) {\n"
                 "  x += blockIdx.x * blockDim.x + threadIdx.x;\n  *x = stage%u(*x);\n}\n",
                 unit);
}

uint32_t bench_mix_expected(const bench *on, uint32_t x) {
  for (unsigned unit = 0; unit < BENCH_UNITS; unit++)
    for (unsigned function = 0; function < function_count(on); function++)
      x = run_template(on, seed_of(unit, function), x);
  return x;
}
