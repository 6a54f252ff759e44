/* mpirun -n RANKS allreduce SCALE.ptx: each rank takes a device and scales a buffer of ones by its
 * rank + 2, and the buffers are summed: by NCCL on GPUs if it was built in, or else by MPI. */
#include <stdio.h>

#include <mpi.h>
#include <rein/rein.h>

enum { COUNT = 4096, BLOCK = 256 };
static int rank, ranks;

#ifdef WITH_NCCL
#include <nccl.h>

static void check_nccl(ncclResult_t result) {
  if (result == ncclSuccess) return;
  fprintf(stderr, "rank %d: NCCL: %s\n", rank, ncclGetErrorString(result));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static rein_status sum_with_nccl(rein_context context, rein_stream stream, rein_buffer buffer) {
  void *raw_stream;
  uint64_t address;
  ncclUniqueId id;
  ncclComm_t group;
  REIN_TRY(rein_stream_raw(stream, &raw_stream));
  REIN_TRY(rein_buffer_raw(buffer, &address));
  REIN_TRY(rein_context_push(context)); /* NCCL takes the current context's GPU */
  if (rank == 0) check_nccl(ncclGetUniqueId(&id));
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  check_nccl(ncclCommInitRank(&group, ranks, id, rank));
  void *data = (void *)(uintptr_t)address;
  check_nccl(ncclAllReduce(data, data, COUNT, ncclFloat, ncclSum, group, raw_stream));
  rein_status status = rein_stream_synchronize(stream);
  check_nccl(ncclCommDestroy(group));
  REIN_TRY(rein_context_pop());
  return status;
}
#else
static rein_status (*const sum_with_nccl)(rein_context, rein_stream, rein_buffer) = NULL;
#endif

/* Pinned memory is the host's, so any MPI can work on it in place. */
static rein_status sum_with_mpi(rein_context context, rein_stream stream, rein_buffer pinned) {
  (void)context;
  void *data;
  REIN_TRY(rein_buffer_host(pinned, &data));
  REIN_TRY(rein_stream_synchronize(stream));
  MPI_Allreduce(MPI_IN_PLACE, data, COUNT, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  return REIN_OK;
}

/* The ranks on one machine take its devices in turn. */
static rein_status choose_device(rein_device *device) {
  MPI_Comm machine;
  int local_rank;
  int32_t count;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  REIN_TRY(rein_device_find(NULL, device));
  REIN_TRY(rein_device_count(device->kind, &count));
  device->index = local_rank % count;
  return REIN_OK;
}

static rein_status run(const char *path, float *sums) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, scale);
  REIN_SCOPED(rein_buffer, buffer);
  const size_t bytes = COUNT * sizeof *sums;
  rein_status (*sum)(rein_context, rein_stream, rein_buffer) = sum_with_nccl;
  rein_device device;
  char name[128];
  REIN_TRY(choose_device(&device));
  if (!sum || device.kind != REIN_GPU) sum = sum_with_mpi;
  rein_memory_kind kind = sum == sum_with_mpi ? REIN_MEMORY_PINNED : REIN_MEMORY_DEVICE;
  REIN_TRY(rein_device_describe(device, name, sizeof name, NULL));
  printf("rank %d of %d, through %s: %s\n", rank, ranks, sum == sum_with_mpi ? "MPI" : "NCCL",
         name);

  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(rein_stream_create(context, NULL, &stream));
  REIN_TRY(rein_module_load_file(context, path, NULL, &module));
  REIN_TRY(rein_module_function(module, "scale", &scale));
  REIN_TRY(rein_buffer_create(stream, bytes, REIN_BUFFER(.kind = kind), &buffer));
  REIN_TRY(rein_fill(stream, buffer, 0, &(float){1}, sizeof(float), bytes));
  REIN_TRY(rein_launch(stream, scale,
                       REIN_LAUNCH(.grid = REIN_DIM(COUNT / BLOCK), .block = REIN_DIM(BLOCK)),
                       REIN_ARGS(buffer, (float)(rank + 2), COUNT)));
  REIN_TRY(sum(context, stream, buffer));
  return rein_download(stream, sums, buffer, 0, bytes);
}

int main(int argc, char **argv) {
  static float sums[COUNT];
  if (argc != 2) {
    fputs("usage: mpirun -n RANKS allreduce SCALE.ptx\n", stderr);
    return 2;
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (run(argv[1], sums) != REIN_OK) {
    fprintf(stderr, "rank %d: %s\n", rank, rein_last_error()->message);
    MPI_Abort(MPI_COMM_WORLD, 1); /* the other ranks would wait for this one */
  }
  MPI_Finalize();
  int expected = ranks * (ranks + 3) / 2, right = 0; /* 2 + 3 + ... */
  for (int i = 0; i < COUNT; i++)
    right += sums[i] == (float)expected;
  printf("rank %d: %d of %d sums are %d\n", rank, right, COUNT, expected);
  return right != COUNT;
}
