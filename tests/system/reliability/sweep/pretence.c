#include "system/reliability/sweep/pretence.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "memory/interop/ticket.h"
#include "support/pretended_gl.h"

enum { SHARED_BYTES = 256, GROUPS = 4, GROUP_SIZE = 8 };
static rn_driver real;
static char token;

static rein_status get_attribute(int *value, int attribute, rn_cu_device device) {
  REIN_TRY(real.cuDeviceGetAttribute(value, attribute, device));
  switch (attribute) {
  case REIN_DEVICE_COMPUTE_CAPABILITY_MAJOR: *value = 9; break;
  case REIN_DEVICE_CLUSTER_LAUNCH:
  case REIN_DEVICE_MEMPOOL_SUPPORTED_HANDLE_TYPES:
  case REIN_DEVICE_IPC_EVENT_SUPPORTED: *value = 1; break;
  default: break;
  }
  return REIN_OK;
}

static rein_status encode_map(rn_cu_tensor_map *map, int type, uint32_t rank, void *address,
                              const uint64_t *shape, const uint64_t *strides, const uint32_t *box,
                              const uint32_t *steps, int interleave, int swizzle, int promotion,
                              int fill) {
  (void)type, (void)rank, (void)address, (void)shape, (void)strides, (void)box, (void)steps;
  (void)interleave, (void)swizzle, (void)promotion, (void)fill;
  memset(map, 1, sizeof *map);
  return REIN_OK;
}

static rein_status encode_im2col(rn_cu_tensor_map *map, int type, uint32_t rank, void *address,
                                 const uint64_t *shape, const uint64_t *strides, const int *lower,
                                 const int *upper, uint32_t channels, uint32_t pixels,
                                 const uint32_t *steps, int interleave, int swizzle, int promotion,
                                 int fill) {
  (void)lower, (void)upper;
  return encode_map(map, type, rank, address, shape, strides, (const uint32_t[]){channels, pixels},
                    steps, interleave, swizzle, promotion, fill);
}

static rein_status export_memory(rn_cu_ipc_handle *handle, rn_cu_address address) {
  (void)address;
  *handle = (rn_cu_ipc_handle){"memory"};
  return REIN_OK;
}

static rein_status open_memory(rn_cu_address *address, rn_cu_ipc_handle handle, unsigned flags) {
  (void)handle, (void)flags;
  return real.cuMemAlloc(address, SHARED_BYTES);
}

static rein_status export_event(rn_cu_ipc_handle *handle, rn_cu_event event) {
  (void)event;
  *handle = (rn_cu_ipc_handle){"event"};
  return REIN_OK;
}

static rein_status open_event(rn_cu_event *event, rn_cu_ipc_handle handle) {
  (void)handle;
  return real.cuEventCreate(event, REIN_EVENT_DISABLE_TIMING);
}

static rein_status import_pool(rn_cu_pool *pool, void *handle, int type, unsigned long long flags) {
  (void)handle, (void)type, (void)flags;
  return real.cuMemPoolCreate(
      pool, &(rn_cu_pool_properties){.type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
                                     .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, 0}});
}

static rein_status import_pointer(rn_cu_address *address, rn_cu_pool pool,
                                  rn_cu_ipc_handle *exported) {
  (void)pool, (void)exported;
  return real.cuMemAlloc(address, SHARED_BYTES);
}

static rein_status get_resource(rn_cu_device device, rn_cu_resource *resource, int type) {
  (void)device;
  *resource = (rn_cu_resource){.type = type, .multiprocessors = GROUPS * GROUP_SIZE};
  return REIN_OK;
}

static rein_status split_resource(rn_cu_resource *groups, unsigned *count,
                                  const rn_cu_resource *whole, rn_cu_resource *rest, unsigned flags,
                                  unsigned least) {
  (void)rest, (void)flags, (void)least;
  for (*count = 0; *count < GROUPS; ++*count)
    groups[*count] = (rn_cu_resource){.type = whole->type, .multiprocessors = GROUP_SIZE};
  return REIN_OK;
}

static rein_status join_resources(rn_cu_resource_set *set, rn_cu_resource *groups, unsigned count) {
  (void)groups, (void)count;
  *set = (rn_cu_resource_set)&token;
  return REIN_OK;
}

static rein_status create_green(rn_cu_green *green, rn_cu_resource_set set, rn_cu_device device,
                                unsigned flags) {
  (void)device, (void)flags;
  *green = (rn_cu_green)set;
  return REIN_OK;
}

static rein_status destroy_green(rn_cu_green green) {
  return green == (rn_cu_green)&token ? REIN_OK : REIN_ERROR_INVALID_HANDLE;
}

static rein_status create_green_stream(rn_cu_stream *stream, rn_cu_green green, unsigned flags,
                                       int priority) {
  (void)green;
  return real.cuStreamCreateWithPriority(stream, flags, priority);
}

static rein_status count_clusters(int *count, rn_cu_function function,
                                  const rn_cu_launch_config *config) {
  (void)function, (void)config;
  *count = 8;
  return REIN_OK;
}

static rein_status get_node_attribute(rn_cu_node node, int attribute, void *value) {
  if (attribute != RN_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
    return real.cuGraphKernelNodeGetAttribute(node, attribute, value);
  memset(value, 0, 3 * sizeof(unsigned));
  return REIN_OK;
}

static rein_status set_function_attribute(rn_cu_function function, int attribute, int value) {
  if (attribute == REIN_FUNCTION_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) return REIN_OK;
  return real.cuFuncSetAttribute(function, attribute, value);
}

void pretend_every_feature(rn_driver *table) {
  real = *table;
  table->capabilities.lacks = 0;
  table->cuDeviceGetAttribute = get_attribute;
  table->cuTensorMapEncodeTiled = encode_map;
  table->cuTensorMapEncodeIm2col = encode_im2col;
  table->cuIpcGetMemHandle = export_memory;
  table->cuIpcOpenMemHandle = open_memory;
  table->cuIpcCloseMemHandle = real.cuMemFree;
  table->cuIpcGetEventHandle = export_event;
  table->cuIpcOpenEventHandle = open_event;
  table->cuMemPoolImportFromShareableHandle = import_pool;
  table->cuMemPoolImportPointer = import_pointer;
  test_pretend_opengl(table);
  table->cuDeviceGetDevResource = get_resource;
  table->cuDevSmResourceSplitByCount = split_resource;
  table->cuDevResourceGenerateDesc = join_resources;
  table->cuGreenCtxCreate = create_green;
  table->cuGreenCtxDestroy = destroy_green;
  table->cuGreenCtxStreamCreate = create_green_stream;
  table->cuGraphKernelNodeGetAttribute = get_node_attribute;
  table->cuFuncSetAttribute = set_function_attribute;
  table->cuOccupancyMaxActiveClusters = table->cuOccupancyMaxPotentialClusterSize = count_clusters;
}

static rein_ticket *tickets;

/* Before main(), since a child that is forked later would pass for this process. */
__attribute__((constructor)) static void have_a_child_write_tickets(void) {
  tickets =
      mmap(NULL, 2 * sizeof *tickets, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t child = tickets == MAP_FAILED ? -1 : fork();
  if (child == 0) {
    static const rn_device device = {.id = {REIN_CPU, 0}};
    rn_ticket_write(&device, RN_KIND_buffer, &(rn_shared){.size = SHARED_BYTES}, &tickets[0]);
    rn_ticket_write(&device, RN_KIND_event, &(rn_shared){0}, &tickets[1]);
    _exit(EXIT_SUCCESS);
  }
  if (child < 0 || waitpid(child, NULL, 0) != child) _exit(EXIT_FAILURE);
}

const rein_ticket *foreign_buffer_ticket(void) {
  return &tickets[0];
}

const rein_ticket *foreign_event_ticket(void) {
  return &tickets[1];
}
