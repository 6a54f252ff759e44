// Kernels that use the device runtime. Each is launched with 1,024 zeroed words at `out`.
#define KERNEL extern "C" __global__ void

// Appends a digit, so that a word shows the order in which kernels ran.
__global__ void append(int *word, int digit) {
  *word = 10 * *word + digit;
}

__global__ void append_with_child(int *word, int digit) {
  *word = 10 * *word + digit;
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(word, digit + 1);
}

KERNEL order(int *out) {
  append_with_child<<<1, 1, 0, cudaStreamTailLaunch>>>(out, 5);
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(out, 7);
  cudaStream_t first, second;
  cudaEvent_t event;
  out[1] = cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking) |
           cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking) |
           cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  append_with_child<<<1, 1, 0, first>>>(out, 1);
  out[1] |= cudaEventRecord(event, first);
  out[1] |= cudaStreamWaitEvent(second, event, 0);
  append_with_child<<<1, 1, 0, second>>>(out, 3);
  append<<<1, 1, 0, cudaStreamFireAndForget>>>(out + 2, 8);
  out[1] |= cudaEventDestroy(event) | cudaStreamDestroy(first) | cudaStreamDestroy(second);
}

struct Mixed {
  char small;
  double large;
  short list[3];
};

__global__ void shaped(char c, Mixed m, int *out) {
  extern __shared__ int room[];
  room[threadIdx.x + 2 * threadIdx.z] = c + m.small + (int)m.large + m.list[2];
  __syncthreads();
  atomicAdd(out, room[7]);
  out[1] = gridDim.x * 100 + gridDim.y * 10 + gridDim.z;
  out[2] = blockDim.x * 100 + blockDim.y * 10 + blockDim.z;
}

KERNEL arguments(int *out) {
  shaped<<<dim3(1, 2, 3), dim3(2, 1, 4), 32>>>(1, Mixed{2, 3.0, {0, 0, 4}}, out);
  struct {
    int *word;
    int digit;
  } *buffer = (decltype(buffer))cudaGetParameterBuffer(8, 12);
  buffer->word = out + 3;
  buffer->digit = 9;
  out[4] = cudaLaunchDevice((void *)append, buffer, dim3(1), dim3(1), 0, 0);
}

__global__ void quicksort(int *keys, int count) {
  int pivot = keys[count / 2], low = 0, high = count - 1;
  while (low <= high) {
    while (keys[low] < pivot)
      low++;
    while (keys[high] > pivot)
      high--;
    if (low > high) break;
    int kept = keys[low];
    keys[low++] = keys[high];
    keys[high--] = kept;
  }
  if (high > 0) quicksort<<<1, 1, 0, cudaStreamFireAndForget>>>(keys, high + 1);
  if (low < count - 1) quicksort<<<1, 1, 0, cudaStreamFireAndForget>>>(keys + low, count - low);
}

__global__ void count_in_place(int *keys, int *count) {
  atomicAdd(count, keys[threadIdx.x] == threadIdx.x);
}

KERNEL sorting(int *out) {
  for (int i = 0; i < 512; i++)
    out[512 + i] = (i * 197 + 31) % 512;
  quicksort<<<1, 1>>>(out + 512, 512);
  count_in_place<<<1, 512, 0, cudaStreamTailLaunch>>>(out + 512, out);
}

__global__ void descend(int *depth, int left, bool as_tail) {
  ++*depth;
  if (left > 1) descend<<<1, 1, 0, as_tail ? cudaStreamTailLaunch : 0>>>(depth, left - 1, as_tail);
}

KERNEL depth(int *out) {
  descend<<<1, 1>>>(out, 23, false);
  descend<<<1, 1>>>(out + 1, 100, false);
  descend<<<1, 1>>>(out + 2, 1000, true);
}

__global__ void branch(int *leaves, int levels) {
  if (levels)
    branch<<<2, 2>>>(leaves, levels - 1);
  else
    atomicAdd(leaves, 1);
}

KERNEL every_thread(int *out) {
  branch<<<2, 2>>>(out, 4);
}

__global__ void gather(int *out, int *block) {
  for (int i = 0; i < 4; i++)
    out[i] = block[i];
  out[4] = cudaFree(block);
}

KERNEL transfers(int *out) {
  int *block, *text = out + 100;
  for (int i = 0; i < 16; i++)
    text[i] = i;
  int status = cudaMalloc(&block, 16);
  status |= cudaMemsetAsync(block, 1, 16);
  status |= cudaMemcpyAsync(block + 1, text + 5, 8, cudaMemcpyDeviceToDevice);
  gather<<<1, 1>>>(out, block);
  status |= cudaMemcpy2DAsync(out + 5, 4, text + 1, 16, 4, 2, cudaMemcpyDeviceToDevice);
  status |= cudaMemset2DAsync(out + 7, 4, 2, 1, 2);
  status |= cudaMemset3DAsync(cudaPitchedPtr{out + 9, 2, 2, 2}, 3, cudaExtent{1, 1, 2});
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = cudaPitchedPtr{text, 8, 8, 2};
  copy.srcPos = cudaPos{4, 1, 1};
  copy.dstPtr = cudaPitchedPtr{out + 11, 4, 4, 1};
  copy.extent = cudaExtent{4, 1, 2};
  copy.kind = cudaMemcpyDeviceToDevice;
  out[13] = status | cudaMemcpy3DAsync(&copy);
}

// One thread of a warp fails, and the others must not hear of it.
__global__ void fail_alone(int *out) {
  if (threadIdx.x == 3) append<<<1, 2048>>>(out, 1);
  __syncthreads();
  atomicAdd(out, cudaGetLastError() != cudaSuccess);
}

KERNEL errors(int *out) {
  cudaStream_t stream;
  cudaEvent_t event;
  void *block;
  append<<<1, 2048>>>(out + 100, 1);
  out[0] = cudaPeekAtLastError();
  out[1] = cudaGetLastError();
  out[2] = cudaGetLastError();
  append<<<0, 1>>>(out + 100, 1);
  out[3] = cudaGetLastError();
  out[4] = cudaStreamCreateWithFlags(&stream, cudaStreamDefault);
  out[5] = cudaEventCreateWithFlags(&event, cudaEventDefault);
  out[6] = cudaMalloc(&block, 1ULL << 40);
  out[7] = cudaMemcpyAsync(out + 100, out + 101, 4, cudaMemcpyHostToDevice);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  out[8] = cudaEventRecord(event, cudaStreamTailLaunch);
  out[9] = cudaGetErrorName(cudaErrorInvalidValue)[9];
  out[10] = cudaGetErrorString(cudaSuccess)[3];
  append<<<1, 1, 1 << 20>>>(out + 100, 1);
  out[11] = cudaGetLastError();
  fail_alone<<<2, 32>>>(out + 12);
}

__global__ void __launch_bounds__(128) bounded(int *out) {
  __shared__ int room[100];
  room[threadIdx.x] = *out;
  __syncthreads();
  *out = room[5];
}

KERNEL questions(int *out) {
  cudaFuncAttributes attributes;
  size_t heap;
  int count, blocks, version;
  out[0] = cudaGetDevice(out + 1) | cudaDeviceGetAttribute(out + 2, cudaDevAttrWarpSize, 0) |
           cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize) | cudaGetDeviceCount(&count) |
           cudaFuncGetAttributes(&attributes, bounded) | cudaRuntimeGetVersion(&version) |
           cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 128, 0);
  out[3] = heap >> 20;
  out[4] = attributes.sharedSizeBytes;
  out[5] = attributes.maxThreadsPerBlock;
  out[6] = count > 0 && blocks > 0 && version >= 12000;
}

// CUDA does not promise that this ends, but on a GPU with room for both it does.
KERNEL polling(int *out) {
  append<<<1, 1, 0, cudaStreamFireAndForget>>>(out, 4);
  while (!*(volatile int *)out) {
  }
  out[1] = *(volatile int *)out + 1;
}

// For a cooperative launch of 4 blocks of 64. In each round every thread takes another's word.
KERNEL grid_group(int *out) {
  unsigned long long grid = cudaCGGetIntrinsicHandle(cudaCGScopeGrid);
  int rank = blockIdx.x * blockDim.x + threadIdx.x, *words = out + 256;
  words[rank] = rank;
  for (int round = 0; round < 5; round++) {
    cudaCGSynchronize(grid, 0);
    int taken = ((volatile int *)words)[(rank + 67) % 256];
    cudaCGSynchronize(grid, 0);
    words[rank] = taken;
  }
  atomicAdd(out, words[rank] == (rank + 5 * 67) % 256);
}

KERNEL grid_ranks(int *out) {
  unsigned long long grid = cudaCGGetIntrinsicHandle(cudaCGScopeGrid);
  unsigned threads = 0, grids = 0, rank = 0, grid_rank = 9;
  cudaCGGetSize(&threads, &grids, grid);
  cudaCGGetRank(&rank, &grid_rank, grid);
  atomicAdd(out, threads == 256 && rank == blockIdx.x * blockDim.x + threadIdx.x);
  atomicAdd(out + 1, grids == 1 && grid_rank == 0);
}
