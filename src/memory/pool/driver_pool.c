#include "memory/pool/driver_pool.h"

#include <rein/driver_pool.h>

#include "base/alloc.h"
#include "memory/pointer.h"
#include "memory/pool/mapping.h"
#include "memory/pool/pressure.h"
#include "runtime/device/feature.h"
#include "runtime/tracking/deferred_free.h"

_Static_assert(sizeof(rein_driver_pool_pointer) == sizeof(rn_cu_ipc_handle), "one is the other");

typedef struct rn_driver_pool {
  rn_object object;
  rn_context *context;
  rn_cu_pool raw;
  bool is_imported;
  rn_link link; /* among `imported_pools` */
} rn_driver_pool;

typedef struct pool_buffer {
  rn_buffer buffer;
  /* Of an import; `imports_lock` guards these. */
  rn_cu_address address;
  rn_cu_ipc_handle exported;
  rn_link link; /* among `imported_buffers` */
} pool_buffer;

/* The driver answers a second import with the same pool or address, and a first free ends that for
 * both. So only the last user frees it, and this lock is held from each look at a list to the end
 * of the driver's call. */
static rn_mutex imports_lock = RN_MUTEX_INIT;
static rn_link imported_pools = {&imported_pools, &imported_pools};
static rn_link imported_buffers = {&imported_buffers, &imported_buffers};

static rein_status open_pool(rn_driver_pool *pool, int fd) {
  if (fd < 0) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "it is not open");
  RN_LOCKED(&imports_lock);
  REIN_TRY(RN_CALL(pool->context, cuMemPoolImportFromShareableHandle, &pool->raw,
                   (void *)(intptr_t)fd, RN_CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
  pool->is_imported = true;
  rn_list_append(&imported_pools, &pool->link);
  return REIN_OK;
}

/* A pool belongs to no context, and the driver keeps it until the last of its buffers is freed. */
static rein_status close_pool(rn_driver_pool *pool) {
  RN_LOCKED(&imports_lock);
  rn_list_remove(&pool->link);
  RN_LIST_EACH (rn_driver_pool, other, &imported_pools, link) {
    if (other->raw == pool->raw) return REIN_OK;
  }
  return RN_DISPOSE_VIRTUAL(pool->context, cuMemPoolDestroy, pool->raw);
}

static rein_status destroy_pool(rn_object *object) {
  rn_driver_pool *pool = (rn_driver_pool *)object;
  rn_context *context = pool->context;
  rein_status status = pool->is_imported ? close_pool(pool) : REIN_OK;
  rn_free(pool);
  return rn_context_finish(context, status);
}

static void describe_pool(rn_object *object, rn_text *text) {
  const rn_driver_pool *pool = (rn_driver_pool *)object;
  rn_text_printf(text, "%s, on %s", pool->is_imported ? "imported" : "wrapped",
                 pool->context->device->name);
}

static const rn_class pool_class = {
    .kind = RN_KIND_driver_pool, .destroy = destroy_pool, .describe = describe_pool};

static rein_status new_pool(rn_context *context, rein_feature feature, rn_driver_pool **pool) {
  REIN_TRY(rn_require_feature(context->device, feature));
  if (!(*pool = rn_alloc(sizeof **pool))) return rn_fail_memory();
  rn_object_init(&(*pool)->object, &pool_class);
  (*pool)->context = RN_RETAIN(context);
  return REIN_OK;
}

/* An imported pool is this process's own to open to its device, but a wrapped one is not. */
static rein_status require_access(const rn_driver_pool *pool) {
  rn_context *context = pool->context;
  rn_cu_access wanted = {{RN_CU_MEM_LOCATION_TYPE_DEVICE, context->device->raw},
                         RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  int access;
  REIN_TRY(RN_CALL(context, cuMemPoolGetAccess, &access, pool->raw, &wanted.location));
  if (access == wanted.flags) return REIN_OK;
  if (pool->is_imported) return RN_CALL(context, cuMemPoolSetAccess, pool->raw, &wanted, 1);
  return RN_FAIL(REIN_ERROR_INVALID_DEVICE,
                 "%s has no access to the pool %p; wrap it in a context of its own device, or have "
                 "its owner call cuMemPoolSetAccess",
                 context->device->name, (void *)pool->raw);
}

rein_status rein_driver_pool_wrap(rein_context context, void *raw, rein_driver_pool *pool) {
  RN_OUTPUT(pool);
  RN_PIN(context, owner, context);
  RN_OWNED rn_driver_pool *self = NULL;
  RN_ENTER(owner);
  REIN_TRY(new_pool(owner, REIN_FEATURE_DRIVER_POOLS, &self));
  self->raw = raw;
  if (!raw) REIN_TRY(RN_CALL(owner, cuDeviceGetMemPool, &self->raw, owner->device->raw));
  REIN_TRY(require_access(self));
  return RN_PUBLISH(RN_RETAIN(self), pool);
}

rein_status rein_driver_pool_import_fd(rein_context context, int32_t fd, rein_driver_pool *pool) {
  RN_OUTPUT(pool);
  RN_PIN(context, owner, context);
  RN_OWNED rn_driver_pool *self = NULL;
  RN_ENTER(owner);
  REIN_TRY(new_pool(owner, REIN_FEATURE_DRIVER_POOL_SHARING, &self));
  rein_status status = open_pool(self, fd);
  if (status != REIN_OK) {
    rn_error_prefix("cannot import a pool from file descriptor %d: ", fd);
    return status;
  }
  REIN_TRY(require_access(self));
  return RN_PUBLISH(RN_RETAIN(self), pool);
}

rein_status rein_driver_pool_raw(rein_driver_pool pool, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(driver_pool, self, pool);
  REIN_TRY(rn_context_check(self->context));
  *raw = self->raw;
  return REIN_OK;
}

static bool is_import(const pool_buffer *self) {
  return self->address != 0;
}

/* cuMemFree leaves the bytes in the pool's count of those in use, which its owner may read. The
 * stream is new so that it is idle, and no capture has it. An import must end at once, and counts
 * for nothing here. Neither way waits. */
static rein_status give_back(const pool_buffer *self) {
  const rn_driver *driver = self->buffer.resource.context->driver;
  rn_cu_address address = self->buffer.address;
  rn_cu_stream idle;
  if (is_import(self) ||
      driver->cuStreamCreateWithPriority(&idle, REIN_STREAM_NON_BLOCKING, 0) != REIN_OK)
    return driver->cuMemFree(address);
  rein_status status = driver->cuMemFreeAsync(address, idle);
  driver->cuStreamDestroy(idle);
  return status;
}

/* A pool's memory outlasts a reset, and freeing it takes a context that works. */
static void free_after_reset(const pool_buffer *self) {
  const rn_device *device = self->buffer.resource.context->device;
  const rn_driver *driver = device->driver;
  rn_cu_context primary;
  if (driver->cuDevicePrimaryCtxRetain(&primary, device->raw) != REIN_OK) return;
  if (driver->cuCtxPushCurrent(primary) == REIN_OK) {
    give_back(self);
    driver->cuCtxPopCurrent(&primary);
  }
  driver->cuDevicePrimaryCtxRelease(device->raw);
}

/* What rein's own allocations can expect back, which is nothing of another process's memory. */
static size_t held_bytes(const rn_buffer *buffer) {
  return buffer->pool && buffer->address ? buffer->size : 0;
}

static rein_status free_memory(const pool_buffer *self) {
  rn_context *context = self->buffer.resource.context;
  if (!self->buffer.address) return REIN_OK;
  const char *entry = is_import(self) ? "cuMemFree" : "cuMemFreeAsync";
  rein_status status =
      rn_context_lost(context) ? REIN_OK : rn_disposal_result(context, give_back(self), entry);
  if (atomic_load(&context->lost) == REIN_ERROR_CONTEXT_IS_DESTROYED) free_after_reset(self);
  return status;
}

static rein_status close_import(pool_buffer *self) {
  RN_LOCKED(&imports_lock);
  rn_list_remove(&self->link);
  RN_LIST_EACH (pool_buffer, other, &imported_buffers, link) {
    if (other->address == self->address) return REIN_OK;
  }
  return free_memory(self);
}

static rein_status dispose(rn_resource *resource) {
  pool_buffer *self = (pool_buffer *)resource;
  rn_buffer *buffer = &self->buffer;
  rein_status status = is_import(self) ? close_import(self) : free_memory(self);
  if (held_bytes(buffer)) rn_pool_count_deferred(buffer->pool, -(int64_t)held_bytes(buffer));
  rn_free(buffer);
  return status;
}

static rein_status destroy_buffer(rn_object *object) {
  rn_buffer *buffer = (rn_buffer *)object;
  if (held_bytes(buffer)) rn_pool_count_deferred(buffer->pool, (int64_t)held_bytes(buffer));
  return rn_defer_free(&buffer->resource, dispose, held_bytes(buffer));
}

static const rn_class buffer_class = {.kind = RN_KIND_buffer,
                                      .destroy = destroy_buffer,
                                      .describe = rn_buffer_describe,
                                      .settle = rn_buffer_settle};

static rein_status new_buffer(rn_context *context, size_t size, rn_buffer **buffer) {
  if (!(*buffer = rn_alloc(sizeof(pool_buffer)))) return rn_fail_memory();
  rn_resource_init(&(*buffer)->resource, &buffer_class, context);
  rn_buffer_place(*buffer, REIN_MEMORY_DEVICE, 0, size);
  return REIN_OK;
}

/* A pool may hold pinned or managed memory. */
static rein_status examine(rn_buffer *buffer) {
  rn_pointer_attributes attributes;
  REIN_TRY(rn_pointer_query(buffer->resource.context, buffer->address, &attributes));
  rn_buffer_place(buffer, attributes.kind, buffer->address, buffer->size);
  size_t left = rn_pointer_bytes_left(&attributes, buffer->address);
  if (attributes.size == 0 || buffer->size <= left) return REIN_OK;
  return RN_FAIL(REIN_ERROR_OUT_OF_BOUNDS,
                 "%zu bytes run past the end of the allocation, which has %zu",
                 (size_t)buffer->size, left);
}

typedef struct request {
  rn_cu_pool pool;
  rn_cu_stream stream;
  rn_buffer *buffer;
} request;

static rein_status allocate(void *argument, bool is_last) {
  (void)is_last;
  const request *wanted = argument;
  rn_buffer *buffer = wanted->buffer;
  rn_cu_address address;
  REIN_TRY(RN_CALL(buffer->resource.context, cuMemAllocFromPoolAsync, &address, buffer->size,
                   wanted->pool, wanted->stream));
  buffer->address = address;
  return REIN_OK;
}

rein_status rn_driver_pool_allocate(rein_driver_pool pool, rn_pool *own, rn_stream *stream,
                                    size_t size, rn_buffer **buffer) {
  RN_PIN(driver_pool, source, pool);
  REIN_TRY(rn_same_context(&source->object, source->context, stream->context));
  if (source->is_imported)
    return RN_FAIL(
        REIN_ERROR_INVALID_VALUE,
        "only the process that made %s can allocate from it; use rein_driver_pool_import_buffer",
        RN_NAME(source));
  RN_WORK(work, stream);
  REIN_TRY(rn_work_refuse_capture(&work, "allocating from a driver's pool",
                                  "allocate before the capture begins, or without `driver_pool`"));
  REIN_TRY(new_buffer(stream->context, size, buffer));
  rn_buffer *self = *buffer;
  if (!size) return REIN_OK;
  self->pool = own;
  rein_status status = size > PTRDIFF_MAX
                           ? RN_FAIL(REIN_ERROR_OUT_OF_MEMORY, "there are not that many")
                           : rn_allocate_with_retries(own, size, allocate,
                                                      &(request){source->raw, stream->raw, self});
  if (status != REIN_OK) {
    rn_error_prefix("cannot allocate %zu bytes from %s: ", size, RN_NAME(source));
    return status;
  }
  /* The memory is this buffer's only once the stream gets here, so other streams must wait. */
  rn_work_stamp(&work, &self->resource);
  self->resource.inherited = rn_resource_usage(&self->resource);
  return examine(self);
}

static rein_status open_import(pool_buffer *self, rn_cu_pool pool,
                               const rein_driver_pool_pointer *pointer) {
  rn_cu_address address = 0;
  memcpy(&self->exported, pointer, sizeof self->exported);
  RN_LOCKED(&imports_lock);
  RN_LIST_EACH (pool_buffer, other, &imported_buffers, link) {
    if (memcmp(&other->exported, pointer, sizeof *pointer) == 0) address = other->address;
  }
  if (!address)
    REIN_TRY(RN_CALL(self->buffer.resource.context, cuMemPoolImportPointer, &address, pool,
                     &self->exported));
  self->buffer.address = self->address = address;
  rn_list_append(&imported_buffers, &self->link);
  return REIN_OK;
}

rein_status rein_driver_pool_import_buffer(rein_driver_pool pool,
                                           const rein_driver_pool_pointer *pointer, size_t size,
                                           rein_buffer *buffer) {
  RN_OUTPUT(buffer);
  RN_REQUIRE(pointer);
  RN_PIN(driver_pool, source, pool);
  RN_OWNED rn_buffer *self = NULL;
  RN_ENTER(source->context);
  if (!source->is_imported)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "%s is this process's own; for one of its allocations, use rein_buffer_wrap",
                   RN_NAME(source));
  REIN_TRY(new_buffer(source->context, size, &self));
  REIN_TRY(open_import((pool_buffer *)self, source->raw, pointer));
  REIN_TRY(examine(self));
  return RN_PUBLISH(RN_RETAIN(self), buffer);
}

rein_status rn_driver_pool_check_peer(const rn_buffer *buffer, const rn_device *peer) {
  if (buffer->owner->object.type != &buffer_class || !buffer->size) return REIN_OK;
  rn_context *context = buffer->resource.context;
  RN_ENTER(context);
  rn_cu_pool pool = NULL;
  int access;
  REIN_TRY(RN_CALL(context, cuPointerGetAttributes, 1,
                   (int[]){RN_CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE}, (void *[]){&pool},
                   buffer->address));
  REIN_TRY(RN_CALL(context, cuMemPoolGetAccess, &access, pool,
                   &(rn_cu_location){RN_CU_MEM_LOCATION_TYPE_DEVICE, peer->raw}));
  if (access == RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE) return REIN_OK;
  return RN_FAIL(REIN_ERROR_PEER_ACCESS_UNSUPPORTED,
                 "%s is from a driver's pool that is closed to %s; open the pool with "
                 "cuMemPoolSetAccess, or use rein_copy_peer",
                 RN_NAME(buffer), peer->name);
}
