// Compiles only with a compiler that suits the corpus, which uses some of CUB 3.0's inner classes.
#include "corpus.cuh"

#ifdef __NVCC__
#include <cub/version.cuh>
#include <curand_globals.h>

static_assert(CUB_VERSION / 100 == 3000);
#endif
