/* Stream-ordered allocation. A pool never reuses memory, so that each allocation's bounds can be
 * checked: its settings are kept, and change only its statistics. */
#include "cpu/driver/pool.h"

#include "base/process.h"
#include "cpu/driver/allocation.h"
#include "cpu/driver/capture.h"
#include "cpu/driver/memory.h"
#include "cpu/driver/stream.h"
#include "cpu/driver/usage.h"

/* A pool's home is a device's ordinal, or one of these. The host is a single NUMA node. */
enum { HOST = RN_SW_MOST_DEVICES, HOST_NODE, NOWHERE, HOMES };

/* The default pools have fixed handles, from here on. */
#define FIRST_POOL 0x200

typedef struct sw_pool {
  rn_sw_object object; /* each allocation holds a reference */
  rn_cu_pool handle;
  int home;
  bool managed;
  uint64_t most_bytes;
  /* Indexed by the three RN_CU_MEMPOOL_ATTR_REUSE attributes, which all start as allowed. */
  bool forbids_reuse[RN_CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES + 1];
  unsigned char
      granted[RN_SW_MOST_DEVICES]; /* only reported: kernels are not told apart by device */
  rn_sw_usage usage;
} sw_pool;

static const rn_sw_class pool_class = {.name = "pool", .bad_handle = REIN_ERROR_INVALID_VALUE};

static sw_pool defaults[HOMES][2];  /* indexed by `home` and `managed` */
static rn_cu_pool chosen[HOMES][2]; /* the default pool stands in for NULL, or a destroyed one */

static sw_pool *default_pool(int home, bool managed) {
  sw_pool *pool = &defaults[home][managed];
  if (pool->handle) return pool;
  *pool = (sw_pool){.object = {.type = &pool_class, .references = 1},
                    .handle = (rn_cu_pool)(FIRST_POOL + 2 * (uintptr_t)home + managed),
                    .home = home,
                    .managed = managed};
  rn_list_append(&rn_sw_pool_usages, &pool->usage.link);
  return pool;
}

static sw_pool *pool_behind(rn_cu_pool handle) {
  uintptr_t index = (uintptr_t)handle - FIRST_POOL;
  if (index / 2 >= HOMES) return rn_sw_find(handle, &pool_class);
  sw_pool *pool = &defaults[index / 2][index % 2];
  return pool->handle ? pool : NULL;
}

#define POOL(name, handle)                                                                         \
  sw_pool *name = pool_behind(handle);                                                             \
  if (!name) return rn_sw_fail_handle(&pool_class)

static sw_pool *current_pool(int home, bool managed) {
  sw_pool *pool = pool_behind(chosen[home][managed]);
  return pool ? pool : default_pool(home, managed);
}

static rein_status find_home(const rn_cu_location *location, int type, int *home) {
  RN_SW_REQUIRE(location);
  bool managed = type == RN_CU_MEM_ALLOCATION_TYPE_MANAGED;
  RN_SW_CHECK(managed || type == RN_CU_MEM_ALLOCATION_TYPE_PINNED, "a pool is pinned or managed");
  *home = location->id;
  if (location->type == RN_CU_MEM_LOCATION_TYPE_DEVICE) return rn_sw_check_device(location->id);
  if (location->type == RN_CU_MEM_LOCATION_TYPE_HOST)
    *home = HOST;
  else if (location->type == RN_CU_MEM_LOCATION_TYPE_HOST_NUMA && location->id == 0)
    *home = HOST_NODE;
  else if (location->type == RN_CU_MEM_LOCATION_TYPE_NONE && managed)
    *home = NOWHERE;
  else
    return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, "no pool can be at that location");
  return REIN_OK;
}

static rein_status get_pool(rn_cu_pool *pool, const rn_cu_location *location, int type,
                            sw_pool *(*which)(int home, bool managed)) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(pool);
  int home;
  REIN_TRY(find_home(location, type, &home));
  *pool = which(home, type == RN_CU_MEM_ALLOCATION_TYPE_MANAGED)->handle;
  return REIN_OK;
}

rein_status rn_sw_cuMemGetDefaultMemPool(rn_cu_pool *pool, rn_cu_location *location, int type) {
  return get_pool(pool, location, type, default_pool);
}

rein_status rn_sw_cuMemGetMemPool(rn_cu_pool *pool, rn_cu_location *location, int type) {
  return get_pool(pool, location, type, current_pool);
}

rein_status rn_sw_cuMemSetMemPool(rn_cu_location *location, int type, rn_cu_pool pool) {
  RN_SW_ENTER();
  int home;
  REIN_TRY(find_home(location, type, &home));
  POOL(self, pool);
  RN_SW_CHECK(self->home == home && self->managed == (type == RN_CU_MEM_ALLOCATION_TYPE_MANAGED),
              "the pool is of another location or type");
  chosen[home][self->managed] = pool;
  return REIN_OK;
}

#define PINNED_ON(device)                                                                          \
  &(rn_cu_location){RN_CU_MEM_LOCATION_TYPE_DEVICE, device}, RN_CU_MEM_ALLOCATION_TYPE_PINNED

rein_status rn_sw_cuDeviceGetDefaultMemPool(rn_cu_pool *pool, rn_cu_device device) {
  return rn_sw_cuMemGetDefaultMemPool(pool, PINNED_ON(device));
}

rein_status rn_sw_cuDeviceGetMemPool(rn_cu_pool *pool, rn_cu_device device) {
  return rn_sw_cuMemGetMemPool(pool, PINNED_ON(device));
}

rein_status rn_sw_cuDeviceSetMemPool(rn_cu_device device, rn_cu_pool pool) {
  return rn_sw_cuMemSetMemPool(PINNED_ON(device), pool);
}

rein_status rn_sw_cuMemPoolCreate(rn_cu_pool *pool, const rn_cu_pool_properties *properties) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(pool);
  RN_SW_REQUIRE(properties);
  int home;
  REIN_TRY(find_home(&properties->location, properties->type, &home));
  if (properties->export_types) return RN_SW_LACKS("pools that other processes can share");
  if (properties->usage) return RN_SW_LACKS("pools for decompression");
  RN_SW_NEW(sw_pool, self, &pool_class);
  self->home = home;
  self->managed = properties->type == RN_CU_MEM_ALLOCATION_TYPE_MANAGED;
  self->most_bytes = rn_align_up(properties->most_bytes, RN_SW_CHUNK);
  rn_list_append(&rn_sw_pool_usages, &self->usage.link);
  *pool = self->handle = rn_sw_open_handle(self, NULL);
  return REIN_OK;
}

rein_status rn_sw_cuMemPoolDestroy(rn_cu_pool pool) {
  RN_SW_ENTER();
  POOL(self, pool);
  RN_SW_CHECK(rn_sw_handle(self), "a default pool cannot be destroyed");
  rn_list_remove(&self->usage.link);
  rn_sw_close_handle(self);
  return REIN_OK;
}

rein_status rn_sw_cuMemPoolTrimTo(rn_cu_pool pool, size_t kept) {
  RN_SW_ENTER();
  POOL(self, pool);
  rn_sw_usage_trim(&self->usage, kept);
  return REIN_OK;
}

static bool is_about_reuse(int attribute) {
  return attribute > 0 && attribute <= RN_CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
}

rein_status rn_sw_cuMemPoolSetAttribute(rn_cu_pool pool, int attribute, void *value) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(value);
  POOL(self, pool);
  rn_sw_usage *usage = &self->usage;
  switch (attribute) {
  case RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: usage->release_threshold = *(uint64_t *)value; break;
  case RN_CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
    return rn_sw_usage_reset(&usage->reserved_high, usage->reserved, value);
  case RN_CU_MEMPOOL_ATTR_USED_MEM_HIGH:
    return rn_sw_usage_reset(&usage->used_high, usage->used, value);
  default:
    RN_SW_CHECK(is_about_reuse(attribute), "there is no attribute %d to set", attribute);
    self->forbids_reuse[attribute] = !*(int *)value;
  }
  return REIN_OK;
}

rein_status rn_sw_cuMemPoolGetAttribute(rn_cu_pool pool, int attribute, void *value) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(value);
  POOL(self, pool);
  uint64_t *bytes = value;
  switch (attribute) {
  case RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: *bytes = self->usage.release_threshold; break;
  case RN_CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: *bytes = self->usage.reserved; break;
  case RN_CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: *bytes = self->usage.reserved_high; break;
  case RN_CU_MEMPOOL_ATTR_USED_MEM_CURRENT: *bytes = self->usage.used; break;
  case RN_CU_MEMPOOL_ATTR_USED_MEM_HIGH: *bytes = self->usage.used_high; break;
  default:
    RN_SW_CHECK(is_about_reuse(attribute), "there is no attribute %d", attribute);
    *(int *)value = !self->forbids_reuse[attribute];
  }
  return REIN_OK;
}

static rein_status check_access(const sw_pool *pool, const rn_cu_access *access) {
  bool full = access->flags == RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  RN_SW_CHECK(access->location.type == RN_CU_MEM_LOCATION_TYPE_DEVICE,
              "the location is not a device");
  REIN_TRY(rn_sw_check_device(access->location.id));
  if (access->flags == RN_CU_MEM_ACCESS_FLAGS_PROT_READ) return RN_SW_LACKS("read-only pools");
  RN_SW_CHECK(full || access->flags == RN_CU_MEM_ACCESS_FLAGS_PROT_NONE,
              "access to a pool is either full or none");
  if (!full && access->location.id == pool->home)
    return RN_SW_FAIL(REIN_ERROR_INVALID_DEVICE, "a pool's own device always has access");
  return REIN_OK;
}

rein_status rn_sw_cuMemPoolSetAccess(rn_cu_pool pool, const rn_cu_access *access, size_t count) {
  RN_SW_ENTER();
  POOL(self, pool);
  if (count) RN_SW_REQUIRE(access);
  for (size_t i = 0; i < count; i++)
    REIN_TRY(check_access(self, &access[i]));
  for (size_t i = 0; i < count; i++)
    self->granted[access[i].location.id] = (unsigned char)access[i].flags;
  return REIN_OK;
}

rein_status rn_sw_cuMemPoolGetAccess(int *access, rn_cu_pool pool, rn_cu_location *location) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(access);
  POOL(self, pool);
  int visitor;
  REIN_TRY(find_home(location, RN_CU_MEM_ALLOCATION_TYPE_PINNED, &visitor));
  if (self->managed || RN_MIN(visitor, HOST) == RN_MIN(self->home, HOST))
    *access = RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  else
    *access = visitor < HOST ? self->granted[visitor] : RN_CU_MEM_ACCESS_FLAGS_PROT_NONE;
  return REIN_OK;
}

rn_cu_pool rn_sw_pool_of(uint64_t base) {
  const sw_pool *pool = rn_sw_allocation_owner(base, &pool_class);
  return pool ? pool->handle : NULL;
}

static rein_status give_back(rn_sw_object *owner, uint64_t size, rn_sw_stream *stream, bool *kept) {
  (void)stream;
  *kept = false;
  ((sw_pool *)owner)->usage.used -= size;
  rn_sw_release(owner);
  return REIN_OK;
}

/* A pool belongs to no context, so its memory outlives the stream's. */
static rein_status take(sw_pool *pool, size_t size, const rn_sw_context *context,
                        rn_cu_address *address) {
  rn_cpu_memory_kind kind = pool->managed       ? RN_CPU_MEMORY_MANAGED
                            : pool->home < HOST ? RN_CPU_MEMORY_DEVICE
                                                : RN_CPU_MEMORY_PINNED;
  if (kind != RN_CPU_MEMORY_PINNED) REIN_TRY(rn_sw_check_room(size, context->memory_limit));
  if (size > rn_host_memory()) return rn_sw_fail_memory();
  if (pool->most_bytes && size > pool->most_bytes - pool->usage.used)
    return RN_SW_FAIL(REIN_ERROR_OUT_OF_MEMORY, "%zu more bytes are over the pool's limit", size);
  rn_sw_allocation *record;
  REIN_TRY(rn_sw_allocate_recorded(NULL, kind, size, address, &record));
  rn_cpu_memory_place(*address, pool->home < HOST ? pool->home : context->device);
  record->owner = rn_sw_retain(pool);
  record->give_back = give_back;
  rn_sw_usage_add(&pool->usage, size);
  return REIN_OK;
}

/* A GPU would reuse the memory that the stream is yet to free, so this waits for it to come back.
 */
static rein_status take_in_order(sw_pool *pool, size_t size, rn_sw_stream *stream,
                                 rn_cu_address *address) {
  const rn_sw_context *context = stream->context;
  if (size <= rn_sw_free_bytes(context->memory_limit) || size > context->memory_limit)
    return take(pool, size, context, address);
  rn_sw_retain(pool);
  rein_status status = rn_sw_stream_wait(stream);
  if (status == REIN_OK) status = take(pool, size, context, address);
  rn_sw_release(pool);
  return status;
}

static rein_status allocate(rn_cu_address *address, size_t size, sw_pool *pool,
                            rn_sw_stream *stream) {
  RN_SW_REQUIRE(address);
  *address = 0;
  REIN_TRY(rn_sw_check_implicit_order(stream));
  if (!size) return REIN_OK;
  if (!stream->capture_point.capture) return take_in_order(pool, size, stream, address);
  if (pool->managed || pool->home >= HOST) return RN_SW_LACKS("graph memory but a device's own");
  rn_cu_node_params params = {.type = RN_CU_GRAPH_NODE_TYPE_MEM_ALLOC};
  params.allocation = (rn_cu_allocation_node){
      .properties = {.type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
                     .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, pool->home}},
      .size = size};
  REIN_TRY(rn_sw_capture_memory_node(stream, &params));
  *address = params.allocation.address;
  return REIN_OK;
}

rein_status rn_sw_cuMemAllocAsync(rn_cu_address *address, size_t size, rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  return allocate(address, size, current_pool(queue->context->device, false), queue);
}

rein_status rn_sw_cuMemAllocFromPoolAsync(rn_cu_address *address, size_t size, rn_cu_pool pool,
                                          rn_cu_stream stream) {
  RN_SW_ENTER();
  POOL(self, pool);
  RN_SW_STREAM(queue, stream);
  return allocate(address, size, self, queue);
}

rein_status rn_sw_cuMemFreeAsync(rn_cu_address address, rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  REIN_TRY(rn_sw_check_implicit_order(queue));
  if (!address) return REIN_OK;
  if (!queue->capture_point.capture) return rn_sw_free_behind(queue, address);
  return rn_sw_capture_memory_node(
      queue, &(rn_cu_node_params){.type = RN_CU_GRAPH_NODE_TYPE_MEM_FREE, .freed = address});
}
