// cuRAND's device generators and distributions.
#include <curand_kernel.h>

#include "corpus.cuh"

KERNEL(xorwow) {
  curandStateXORWOW state;
  curand_init(wide(in, t), t, x % 50, &state);
  for (int i = 0; i < 8; i++) results << curand(&state);
}

KERNEL(philox) {
  curandStatePhilox4_32_10 state;
  curand_init(wide(in, t), wide(in, t + 1), x, &state);
  results << curand4(&state) << curand(&state);
  skipahead(u64(x) << 20, &state);
  results << curand4(&state);
}

KERNEL(mrg32k3a) {
  curandStateMRG32k3a state;
  curand_init(wide(in, t), t, x % 1000, &state);
  for (int i = 0; i < 8; i++) results << curand(&state);
}

KERNEL(sobol) {
  curandStateScrambledSobol32 narrow;
  curandStateSobol64 broad;
  curand_init(const_cast<u32 *>(in) + 32, x, t * 77, &narrow);
  curand_init((u64 *)in, x, &broad);
  for (int i = 0; i < 4; i++) results << curand(&narrow) << curand(&broad);
}

KERNEL(distributions) {
  curandStatePhilox4_32_10 state;
  curand_init(x, t, 0, &state);
  results << curand_uniform4(&state) << curand_normal4(&state) << curand_normal(&state)
          << curand_log_normal2(&state, 0.5f, 0.25f) << float(curand_uniform_double(&state))
          << float(curand_normal_double(&state)) << float(curand_log_normal_double(&state, 1, 0.5));
  curandStateSobol32 quasi;
  curand_init(const_cast<u32 *>(in), x, &quasi);
  results << curand_normal(&quasi);
}

// One mean for each of the three methods.
KERNEL(poisson) {
  curandStatePhilox4_32_10 state;
  curand_init(x, t, 0, &state);
  for (double mean : {3.5, 100.0, 5000.0}) results << curand_poisson(&state, mean);
}
