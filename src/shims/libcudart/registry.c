/* The code that nvcc generates registers each fatbin and its symbols before main. Nothing is
 * loaded until it is used. */
#include "shims/libcudart/registry.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "shims/libcudart/fatbin.h"

typedef struct binary {
  const rn_rt_fatbin_wrapper *wrapper; /* first, as the handle is documented to point to it */
  rn_cu_library library;
  rein_status load_status;
  struct symbol *symbols;
} binary;

typedef enum symbol_kind { KERNEL, VARIABLE, MANAGED } symbol_kind;

typedef struct symbol {
  const void *host;
  symbol_kind kind;
  const char *name;
  binary *binary;
  void **managed_pointer; /* through which the host's code reaches a managed variable */
  rn_cu_kernel kernel;
  struct symbol *next;
} symbol;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *by_host;

static void unlock(pthread_mutex_t *const *held) {
  pthread_mutex_unlock(*held);
}

#define LOCK()                                                                                     \
  pthread_mutex_lock(&mutex);                                                                      \
  RN_AT_EXIT(unlock) pthread_mutex_t *const held = &mutex

static int compare_hosts(const void *a, const void *b) {
  uintptr_t x = (uintptr_t)((const symbol *)a)->host, y = (uintptr_t)((const symbol *)b)->host;
  return (x > y) - (x < y);
}

static symbol *find(const void *host) {
  symbol *const *found = tfind(&(symbol){.host = host}, &by_host, compare_hosts);
  return found ? *found : NULL;
}

/* A template's instance has one address and is registered by each file that uses it. Any copy
 * serves, so the first stays. If memory runs out, the symbol's first use fails. */
static void add(binary *owner, symbol fields) {
  symbol *added = owner ? malloc(sizeof *added) : NULL;
  if (!added) return;
  LOCK();
  *added = fields;
  added->binary = owner;
  added->next = owner->symbols;
  owner->symbols = added;
  if (added->host) tsearch(added, &by_host, compare_hosts);
}

static rein_status load(binary *self) {
  if (!self->library && self->load_status == REIN_OK)
    self->load_status = rn_rt_load_fatbin(self->wrapper, &self->library);
  return self->load_status;
}

rein_status rn_rt_kernel(const void *host, rn_cu_kernel *kernel) {
  if (!host) return RN_RT_ERROR(InvalidDeviceFunction);
  LOCK();
  symbol *found = find(host);
  *kernel = rn_rt_pointer(rn_rt_address(host));
  if (!found) return DRIVER->cuKernelGetName(&(const char *){0}, *kernel);
  if (found->kind != KERNEL) return REIN_ERROR_INVALID_HANDLE;
  REIN_TRY(load(found->binary));
  if (!found->kernel)
    REIN_TRY(DRIVER->cuLibraryGetKernel(&found->kernel, found->binary->library, found->name));
  *kernel = found->kernel;
  return REIN_OK;
}

rein_status rn_rt_function(const void *host, rn_cu_function *function) {
  rn_cu_kernel kernel;
  rein_status status = rn_rt_kernel(host, &kernel);
  if (status == REIN_OK) return DRIVER->cuKernelGetFunction(function, kernel);
  if (status != REIN_ERROR_INVALID_HANDLE) return status;
  *function = (rn_cu_function)kernel;
  return DRIVER->cuFuncGetName(&(const char *){0}, *function);
}

typedef struct function_search {
  rn_cu_function function;
  const void *host;
} function_search;

static void match_function(const void *node, VISIT visit, void *user) {
  const symbol *candidate = *(symbol *const *)node;
  function_search *search = user;
  rn_cu_function function;
  if ((visit == leaf || visit == preorder) && candidate->kernel &&
      DRIVER->cuKernelGetFunction(&function, candidate->kernel) == REIN_OK &&
      function == search->function)
    search->host = candidate->host;
}

void *rn_rt_host_function(rn_cu_function function) {
  function_search search = {function, function};
  LOCK();
  twalk_r(by_host, match_function, &search);
  return rn_rt_pointer(rn_rt_address(search.host));
}

rein_status rn_rt_variable(const void *host, rn_cu_address *address, size_t *size) {
  LOCK();
  const symbol *found = find(host);
  if (!found || found->kind == KERNEL) return RN_RT_ERROR(InvalidSymbol);
  REIN_TRY(load(found->binary));
  return (found->kind == MANAGED ? DRIVER->cuLibraryGetManaged : DRIVER->cuLibraryGetGlobal)(
      address, size, found->binary->library, found->name);
}

/* From here on a managed variable is known by its address, as that is what `&variable` gives. */
static rein_status place_managed(binary *self) {
  REIN_TRY(rn_rt_need_context());
  LOCK();
  REIN_TRY(load(self));
  for (symbol *each = self->symbols; each; each = each->next) {
    if (each->kind != MANAGED || each->host) continue;
    rn_cu_address address;
    REIN_TRY(DRIVER->cuLibraryGetManaged(&address, &(size_t){0}, self->library, each->name));
    each->host = *each->managed_pointer = rn_rt_pointer(address);
    tsearch(each, &by_host, compare_hosts);
  }
  return REIN_OK;
}

/* The calls that nvcc generates. They pass more arguments than are of use here. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
RN_RT_API binary *__cudaRegisterFatBinary(const rn_rt_fatbin_wrapper *wrapper);
RN_RT_API void __cudaRegisterFatBinaryEnd(binary *self);
RN_RT_API void __cudaUnregisterFatBinary(binary *self);
RN_RT_API void __cudaRegisterFunction(binary *self, const void *host, void *, const char *name);
RN_RT_API void __cudaRegisterVar(binary *self, const void *host, void *, const char *name);
RN_RT_API void __cudaRegisterManagedVar(binary *self, void **pointer, void *, const char *name);
RN_RT_API char __cudaInitModule(binary *self);

binary *__cudaRegisterFatBinary(const rn_rt_fatbin_wrapper *wrapper) {
  binary *self = calloc(1, sizeof *self);
  if (self) self->wrapper = wrapper;
  return self;
}

void __cudaRegisterFatBinaryEnd(binary *self) {
  (void)self;
}

/* The library stays loaded. This mostly runs at exit, which must not wait for a kernel. */
void __cudaUnregisterFatBinary(binary *self) {
  if (!self) return;
  LOCK();
  for (symbol *each = self->symbols, *next; each; each = next) {
    next = each->next;
    if (find(each->host) == each) tdelete(each, &by_host, compare_hosts);
    free(each);
  }
  free(self);
}

void __cudaRegisterFunction(binary *self, const void *host, void *unused, const char *name) {
  (void)unused;
  add(self, (symbol){.host = host, .kind = KERNEL, .name = name});
}

void __cudaRegisterVar(binary *self, const void *host, void *unused, const char *name) {
  (void)unused;
  add(self, (symbol){.host = host, .kind = VARIABLE, .name = name});
}

void __cudaRegisterManagedVar(binary *self, void **pointer, void *unused, const char *name) {
  (void)unused;
  add(self, (symbol){.kind = MANAGED, .name = name, .managed_pointer = pointer});
}

/* This runs before the host first touches a managed variable. */
char __cudaInitModule(binary *self) {
  return (char)(self && rn_rt_finish("__managed__", place_managed(self)) == REIN_OK);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
