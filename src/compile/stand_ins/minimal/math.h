#pragma once
#define M_E 2.7182818284590452354
#define M_LN2 0.69314718055994530942
#define M_PI 3.14159265358979323846
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

/* NVRTC has no built-in for either, but takes these as constants. */
#define INFINITY (1.0f / 0.0f)
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1209
#define NAN __builtin_bit_cast(float, 0x7fffffff)
#else
#define NAN (-(0.0f / 0.0f))
#endif
