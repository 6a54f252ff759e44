/* An ordinary program on cuda.h, which knows nothing of rein:
 *   program PTX [FATBIN RELOCATABLE_FATBIN KERNEL] */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int holds, const char *what, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\n", line, what);
  exit(EXIT_FAILURE);
}
#define REQUIRE(condition) require(condition, #condition, __LINE__)

static void require_success(CUresult result, const char *call, int line) {
  if (result != CUDA_SUCCESS) fprintf(stderr, "error %d at ", (int)result);
  require(result == CUDA_SUCCESS, call, line);
}
#define OK(call) require_success(call, #call, __LINE__)

static char *read_file(const char *path, size_t *size) {
  static _Alignas(16) char bytes[1 << 20];
  FILE *file = fopen(path, "rb");
  REQUIRE(file != NULL);
  *size = fread(bytes, 1, sizeof bytes - 1, file);
  bytes[*size] = '\0';
  fclose(file);
  return bytes;
}

static unsigned word_at(CUdeviceptr address) {
  unsigned word;
  OK(cuMemcpyDtoH(&word, address, sizeof word));
  return word;
}

static void ask_about(CUdevice device, CUcontext context) {
  const char *text;
  char bus[32];
  CUuuid uuid;
  CUdevice found = -1;
  OK(cuGetErrorName(CUDA_ERROR_NOT_READY, &text));
  REQUIRE(strcmp(text, "CUDA_ERROR_NOT_READY") == 0);
  OK(cuGetErrorString(CUDA_ERROR_NOT_READY, &text));
  REQUIRE(cuGetErrorName((CUresult)12345, &text) == CUDA_ERROR_INVALID_VALUE && !text);
  OK(cuDeviceGetUuid(&uuid, device));
  OK(cuDeviceGetPCIBusId(bus, sizeof bus, device));
  OK(cuCtxGetDevice_v2(&found, context));
  REQUIRE(found == device);

  void *entry;
  CUdriverProcAddressQueryResult outcome;
  OK(cuGetProcAddress("cuNoSuchThing", &entry, 12000, 0, &outcome));
  REQUIRE(!entry && outcome == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  CUresult (*wait_for)(CUcontext);
  OK(cuGetProcAddress("cuCtxSynchronize", &entry, 13000, 0, &outcome));
  memcpy(&wait_for, &entry, sizeof entry);
  OK(wait_for(context));
}

static void copy_and_fill(void) {
  enum { WIDTH = 8, ROWS = 3 };
  CUdeviceptr rows, other;
  size_t pitch;
  unsigned *host, type;
  OK(cuMemAllocPitch(&rows, &pitch, WIDTH, ROWS, 4));
  OK(cuMemAlloc(&other, 16));
  OK(cuMemAllocHost((void **)&host, WIDTH * ROWS));
  for (unsigned i = 0; i < WIDTH * ROWS / 4; i++)
    host[i] = 10 + i;
  OK(cuMemcpy2D(&(CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                                 .srcHost = host,
                                 .srcPitch = WIDTH,
                                 .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                 .dstDevice = rows,
                                 .dstPitch = pitch,
                                 .WidthInBytes = WIDTH,
                                 .Height = ROWS}));
  OK(cuMemcpyDtoD(other, rows + 2 * pitch, 8));
  REQUIRE(word_at(other + 4) == 15);
  OK(cuMemsetD32(other, 0x01020304, 4));
  OK(cuMemsetD16(other, 0x0506, 1));
  OK(cuMemsetD8(other, 7, 1));
  OK(cuMemcpy((CUdeviceptr)host, other, 4));
  REQUIRE(*host == 0x01020507);
  OK(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, other));
  REQUIRE(type == CU_MEMORYTYPE_DEVICE);
  REQUIRE(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)&pitch) ==
          CUDA_ERROR_INVALID_VALUE);
  OK(cuMemFreeHost(host));
  OK(cuMemFree(rows));
  OK(cuMemFree(other));
}

static void note_call(CUstream stream, CUresult status, void *calls) {
  (void)stream;
  *(int *)calls += status == CUDA_SUCCESS;
}

static void launch_and_time(CUfunction store, CUdevice device) {
  CUstream stream;
  CUevent start, stop;
  CUmemoryPool pool;
  CUdeviceptr out;
  unsigned value = 42;
  int calls = 0;
  float milliseconds = -1;
  OK(cuStreamCreate(&stream, 0));
  OK(cuEventCreate(&start, 0));
  OK(cuEventCreate(&stop, 0));
  OK(cuDeviceGetMemPool(&pool, device));
  OK(cuMemAllocFromPoolAsync(&out, 4, pool, stream));
  OK(cuEventRecordWithFlags(start, stream, 0));
  OK(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&out, &value}, NULL));
  OK(cuEventRecord(stop, stream));
  OK(cuStreamAddCallback(stream, note_call, &calls, 0));
  OK(cuStreamSynchronize(stream));
  OK(cuEventElapsedTime(&milliseconds, start, stop));
  REQUIRE(milliseconds >= 0 && calls == 1 && word_at(out) == 42);

  CUgraph graph;
  CUgraphExec executable;
  size_t edges = 0;
  OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (value = 43; value <= 44; value++)
    OK(cuLaunchCooperativeKernel(store, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&out, &value}));
  OK(cuStreamEndCapture(stream, &graph));
  OK(cuGraphGetEdges(graph, NULL, NULL, NULL, &edges));
  OK(cuGraphInstantiate(&executable, graph, 0));
  OK(cuGraphLaunch(executable, NULL));
  REQUIRE(edges == 1 && word_at(out) == 44);
  OK(cuMemFreeAsync(out, stream));
}

static void load_every_way(const char *path, const char *kernel) {
  CUmodule modules[2];
  CUlibrary library;
  OK(cuModuleLoad(&modules[0], path));
  OK(cuModuleLoadData(&modules[1], read_file(path, &(size_t){0})));
  for (int i = 0; i < 2; i++)
    OK(cuModuleGetFunction(&(CUfunction){0}, modules[i], kernel));
  OK(cuLibraryLoadFromFile(&library, path, NULL, NULL, 0, NULL, NULL, 0));
  OK(cuLibraryGetKernel(&(CUkernel){0}, library, kernel));
  REQUIRE(cuModuleLoad(modules, "no such file") == CUDA_ERROR_FILE_NOT_FOUND);
}

static void link_both_ways(const char *path, CUjitInputType kind, const char *kernel) {
  size_t size;
  void *bytes = read_file(path, &size), *linked;
  for (int from_file = 0; from_file < 2; from_file++) {
    CUlinkState link;
    CUmodule module;
    OK(cuLinkCreate(0, NULL, NULL, &link));
    if (from_file)
      OK(cuLinkAddFile(link, kind, path, 0, NULL, NULL));
    else
      OK(cuLinkAddData(link, kind, bytes, size + (kind == CU_JIT_INPUT_PTX), "input", 0, NULL,
                       NULL));
    OK(cuLinkComplete(link, &linked, &(size_t){0}));
    OK(cuModuleLoadData(&module, linked));
    OK(cuLinkDestroy(link));
    OK(cuModuleGetFunction(&(CUfunction){0}, module, kernel));
  }
}

int main(int argc, char **argv) {
  CUdevice device;
  CUcontext context;
  CUmodule module;
  CUfunction store;
  REQUIRE(argc > 1);
  OK(cuInit(0));
  OK(cuDeviceGet(&device, 0));
  OK(cuCtxCreate(&context, NULL, 0, device));
  OK(cuModuleLoad(&module, argv[1]));
  OK(cuModuleGetFunction(&store, module, "store"));
  if (getenv("STORE_TO_NULL")) {
    OK(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&(CUdeviceptr){0}, &argc},
                      NULL));
    return cuCtxSynchronize() == CUDA_ERROR_ILLEGAL_ADDRESS &&
                   cuMulticastCreate(NULL, NULL) == CUDA_ERROR_NOT_SUPPORTED
               ? 7
               : 1;
  }
  ask_about(device, context);
  copy_and_fill();
  launch_and_time(store, device);
  load_every_way(argv[1], "store");
  link_both_ways(argv[1], CU_JIT_INPUT_PTX, "store");
  if (argc > 4) {
    load_every_way(argv[2], argv[4]);
    link_both_ways(argv[3], CU_JIT_INPUT_FATBINARY, argv[4]);
  }
  OK(cuCtxDestroy(context));
  return EXIT_SUCCESS;
}
