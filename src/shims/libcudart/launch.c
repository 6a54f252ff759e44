/* Launches, and what a program can ask of a kernel. */
#include <limits.h>

#include "shims/libcudart/abi.h"
#include "shims/libcudart/registry.h"

static rein_status driver_config(const rn_rt_launch_config *config, rn_cu_launch_config *out) {
  RN_RT_REQUIRE(config && config->shared_bytes <= UINT_MAX);
  *out = (rn_cu_launch_config){.shared_bytes = (unsigned)config->shared_bytes,
                               .stream = config->stream,
                               .attributes = config->attributes,
                               .attribute_count = config->attribute_count};
  memcpy(out->grid, &config->grid, sizeof out->grid);
  memcpy(out->block, &config->block, sizeof out->block);
  return REIN_OK;
}

static bool fits_device(const rn_cu_launch_config *config) {
  uint64_t threads = 1;
  for (int axis = 0; axis < 3; axis++) {
    if (!config->grid[axis] || config->grid[axis] > (axis ? UINT16_MAX : INT_MAX)) return false;
    if (config->block[axis] > (axis == 2 ? 64 : 1024)) return false;
    threads *= config->block[axis];
  }
  return threads && threads <= 1024;
}

static rein_status launch(const rn_rt_launch_config *config, const void *host, void **params) {
  rn_cu_launch_config converted;
  rn_cu_function function;
  REIN_TRY(driver_config(config, &converted));
  REIN_TRY(rn_rt_function(host, &function));
  /* CUDA 13 leaves this to the driver, which calls it an invalid value. */
  if (RN_RT_VERSION < 13000 && !fits_device(&converted)) return RN_RT_ERROR(InvalidConfiguration);
  return DRIVER->cuLaunchKernelEx(&converted, function, params, NULL);
}

#define LAUNCH_PARAMETERS                                                                          \
  (const void *, host), (rn_rt_dim3, grid), (rn_rt_dim3, block), (void **, params),                \
      (size_t, shared_bytes), (rn_cu_stream, stream)

RN_RT_STREAM_CALL(cudaLaunchKernelExC, ptsz, (const rn_rt_launch_config *, config),
                  (const void *, host), (void **, params)) {
  return launch(config, host, params);
}

RN_RT_STREAM_CALL(cudaLaunchKernel, ptsz, LAUNCH_PARAMETERS) {
  return launch(&(rn_rt_launch_config){grid, block, shared_bytes, stream, NULL, 0}, host, params);
}

RN_RT_STREAM_CALL(cudaLaunchCooperativeKernel, ptsz, LAUNCH_PARAMETERS) {
  rn_cu_launch_attribute cooperative = {.id = RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {1}};
  return launch(&(rn_rt_launch_config){grid, block, shared_bytes, stream, &cooperative, 1}, host,
                params);
}

/* <<< >>> pushes its shape, and the kernel's stub pops it. Computing the arguments in between may
 * launch other kernels. */
#define MOST_NESTED_LAUNCHES 64
static _Thread_local rn_rt_launch_config pushed[MOST_NESTED_LAUNCHES];
static _Thread_local size_t pushed_count;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
RN_RT_API unsigned __cudaPushCallConfiguration(rn_rt_dim3 grid, rn_rt_dim3 block,
                                               size_t shared_bytes, rn_cu_stream stream);
RN_RT_API rein_status __cudaPopCallConfiguration(rn_rt_dim3 *grid, rn_rt_dim3 *block,
                                                 size_t *shared_bytes, rn_cu_stream *stream);
RN_RT_API rein_status __cudaGetKernel(const void **handle, const void *host);

unsigned __cudaPushCallConfiguration(rn_rt_dim3 grid, rn_rt_dim3 block, size_t shared_bytes,
                                     rn_cu_stream stream) {
  /* An argument that throws leaves its shape behind, so the oldest are the ones to forget. */
  pushed[pushed_count++ % MOST_NESTED_LAUNCHES] =
      (rn_rt_launch_config){grid, block, shared_bytes, stream, NULL, 0};
  return 0;
}

rein_status __cudaPopCallConfiguration(rn_rt_dim3 *grid, rn_rt_dim3 *block, size_t *shared_bytes,
                                       rn_cu_stream *stream) {
  if (!pushed_count) return rn_rt_finish(__func__, RN_RT_ERROR(MissingConfiguration));
  const rn_rt_launch_config *top = &pushed[--pushed_count % MOST_NESTED_LAUNCHES];
  *grid = top->grid;
  *block = top->block;
  *shared_bytes = top->shared_bytes;
  *stream = top->stream;
  return REIN_OK;
}

/* A stub keeps this handle for ever, even if the call fails, so it must be one that cannot. */
rein_status __cudaGetKernel(const void **handle, const void *host) {
  *handle = host;
  return REIN_OK;
}

RN_RT_STREAM_CALL(__cudaLaunchKernel, ptsz, LAUNCH_PARAMETERS) {
  return cudaLaunchKernel(host, grid, block, params, shared_bytes, stream);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

RN_RT_CALL(cudaGetKernel, (rn_cu_kernel *, kernel), (const void *, host)) {
  RN_RT_REQUIRE(kernel);
  return rn_rt_kernel(host, kernel);
}

RN_RT_CALL(cudaGetFuncBySymbol, (rn_cu_function *, function), (const void *, host)) {
  RN_RT_REQUIRE(function);
  return rn_rt_function(host, function);
}

RN_RT_CALL(cudaKernelSetAttributeForDevice, (rn_cu_kernel, kernel), (int, attribute), (int, value),
           (int, device)) {
  return DRIVER->cuKernelSetAttribute(attribute, value, kernel, device);
}

RN_RT_CALL(cudaFuncGetAttributes, (rn_rt_function_attributes *, out), (const void *, host)) {
  /* The driver's number for each member, in the struct's order. */
  static const int numbers[] = {1, 2, 3, 0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 14};
  RN_RT_REQUIRE(out);
  rn_cu_function function;
  REIN_TRY(rn_rt_function(host, &function));
  int values[RN_COUNT(numbers)];
  for (size_t i = 0; i < RN_COUNT(numbers); i++)
    REIN_TRY(DRIVER->cuFuncGetAttribute(&values[i], numbers[i], function));
  *out = (rn_rt_function_attributes){(size_t)values[0], (size_t)values[1], (size_t)values[2], {0}};
  memcpy(out->others, values + 3, sizeof out->others);
  return REIN_OK;
}

/* Defines a call that is the driver's, with `function` in the place of `host`. */
#define OF_FUNCTION(name, driver_call, ...)                                                        \
  RN_RT_CALL(name, __VA_ARGS__) {                                                                  \
    rn_cu_function function;                                                                       \
    REIN_TRY(rn_rt_function(host, &function));                                                     \
    return DRIVER->driver_call;                                                                    \
  }

OF_FUNCTION(cudaFuncSetAttribute, cuFuncSetAttribute(function, attribute, value),
            (const void *, host), (int, attribute), (int, value))
OF_FUNCTION(cudaFuncSetCacheConfig, cuFuncSetCacheConfig(function, preference),
            (const void *, host), (int, preference))
OF_FUNCTION(cudaFuncSetSharedMemConfig, cuFuncSetSharedMemConfig(function, banks),
            (const void *, host), (int, banks))
OF_FUNCTION(cudaFuncGetName, cuFuncGetName(name, function), (const char **, name),
            (const void *, host))
OF_FUNCTION(cudaFuncGetParamInfo, cuFuncGetParamInfo(function, index, offset, size),
            (const void *, host), (size_t, index), (size_t *, offset), (size_t *, size))
OF_FUNCTION(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
            cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes),
            (int *, blocks), (const void *, host), (int, threads), (size_t, shared_bytes))
OF_FUNCTION(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
            cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                 shared_bytes, flags),
            (int *, blocks), (const void *, host), (int, threads), (size_t, shared_bytes),
            (unsigned, flags))
OF_FUNCTION(cudaOccupancyAvailableDynamicSMemPerBlock,
            cuOccupancyAvailableDynamicSMemPerBlock(shared_bytes, function, blocks, threads),
            (size_t *, shared_bytes), (const void *, host), (int, blocks), (int, threads))
