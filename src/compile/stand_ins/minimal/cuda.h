#pragma once
/* The real one declares host functions, which NVRTC refuses. */
#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
