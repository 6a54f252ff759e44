#include "system/reliability/sweep/calls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "memory/interop/tensor.h"
#include "support/command.h"
#include "system/reliability/sweep/pretence.h"

#define UNWRITTEN 0xa5

/* Room for what one argument points to. */
typedef struct scratch {
  _Alignas(RN_CACHE_LINE) unsigned char bytes[1024];
  size_t zero_from, zero_to;     /* what a failure must leave zero */
  void (*release)(void *output); /* if a success leaves something there to release */
} scratch;

static struct {
  mistake made;
  unsigned argument;
  dry_run seen;
  scratch scratches[MOST_ARGUMENTS];
} trial;

/* Moves on to the next argument, which can have `mistakes`, and gives the one that it is to have.
 */
static mistake next_argument(unsigned mistakes) {
  unsigned index = trial.seen.argument_count++;
  assert_true(index < MOST_ARGUMENTS);
  trial.seen.arguments[index].mistakes = mistakes;
  return index == trial.argument ? trial.made : MISTAKE_NONE;
}

static scratch *own_scratch(void) {
  return &trial.scratches[trial.seen.argument_count - 1];
}

static bool is_null(mistake made) {
  return made == MISTAKE_NULL_POINTER || made == MISTAKE_OMISSION;
}

static uint64_t handle_in(world where, sample_id id) {
  return *(uint64_t *)sample_in(where, id);
}

static uint64_t handle_with(mistake made, sample_id id) {
  trial.seen.arguments[trial.seen.argument_count - 1].sample = id;
  uint64_t good = handle_in(WORLD_HOME, id), released = 0;
  switch (made) {
  case MISTAKE_OMISSION:
  case MISTAKE_ZERO_HANDLE: return 0;
  case MISTAKE_RELEASED_HANDLE:
    released = handle_in(WORLD_OTHER, id);
    rein_scope_exit(sample_in(WORLD_OTHER, id));
    return released;
  case MISTAKE_FORGED_HANDLE: return good + (UINT64_C(1) << 62);
  case MISTAKE_WRONG_KIND:
    return handle_in(WORLD_HOME, id == SAMPLE_image ? SAMPLE_event : SAMPLE_image);
  case MISTAKE_OTHER_CONTEXT: return handle_in(WORLD_OTHER, id);
  case MISTAKE_BEFORE_RESET: return handle_in(WORLD_PAST, id);
  default: return good;
  }
}

static uint64_t handle_argument(sample_id id, unsigned mistakes) {
  return handle_with(next_argument(mistakes), id);
}

/* A good handle is passed in its own place, so that it is not released again. */
static void *handle_pointer_argument(sample_id id, unsigned mistakes) {
  mistake made = next_argument(mistakes | MISTAKE_BIT(NULL_POINTER));
  uint64_t handle = handle_with(made, id);
  if (made == MISTAKE_NULL_POINTER) return NULL;
  if (made == MISTAKE_NONE) return sample_in(WORLD_HOME, id);
  if (made == MISTAKE_BEFORE_RESET) return sample_in(WORLD_PAST, id);
  return memcpy(own_scratch()->bytes, &handle, sizeof handle);
}

static rein_device device_argument(void) {
  return next_argument(MISTAKE_BIT(NO_SUCH_DEVICE)) ? (rein_device){REIN_CPU, -1} : CPU;
}

static rein_node node_argument(rein_node node) {
  if (next_argument(MISTAKE_BIT(FORGED_NODE))) node.raw = &trial;
  return node;
}

static void *pointer_argument(const void *pointer, unsigned mistakes) {
  return next_argument(mistakes) ? NULL : (void *)pointer;
}

static void *output_argument(size_t size, unsigned mistakes, void (*release)(void *)) {
  if (next_argument(mistakes)) return NULL;
  scratch *output = own_scratch();
  assert_true(size <= sizeof output->bytes);
  output->zero_to = size;
  output->release = release;
  return memset(output->bytes, UNWRITTEN, sizeof output->bytes);
}

static void *descriptor_argument(const void *given, unsigned mistakes) {
  mistake made = next_argument(mistakes | MISTAKE_BIT(NO_STRUCT_SIZE) | MISTAKE_BIT(UNKNOWN_FIELD));
  uint32_t size = *(const uint32_t *)given, *copy = memcpy(own_scratch()->bytes, given, size);
  if (made == MISTAKE_NO_STRUCT_SIZE) *copy = 0;
  if (made == MISTAKE_UNKNOWN_FIELD) {
    *copy += 8;
    own_scratch()->bytes[size] = 1;
  }
  return is_null(made) ? NULL : copy;
}

static void *sized_output_argument(uint32_t size) {
  mistake made = next_argument(MISTAKE_BIT(NULL_POINTER) | MISTAKE_BIT(NO_STRUCT_SIZE));
  scratch *output = own_scratch();
  if (made != MISTAKE_NONE) return is_null(made) ? NULL : output->bytes;
  output->zero_from = sizeof size;
  output->zero_to = size;
  return memcpy(memset(output->bytes, UNWRITTEN, size), &size, sizeof size);
}

static size_t size_argument(size_t size) {
  switch (next_argument(MISTAKE_BIT(LARGEST_SIZE) | MISTAKE_BIT(WRAPPING_SIZE) |
                        MISTAKE_BIT(SIGN_BIT_SIZE))) {
  case MISTAKE_LARGEST_SIZE: return SIZE_MAX;
  case MISTAKE_WRAPPING_SIZE: return SIZE_MAX - 3; /* aligned, and small once anything is added */
  case MISTAKE_SIGN_BIT_SIZE: return SIZE_MAX / 2 + 1 + size; /* good again once it is doubled */
  default: return size;
  }
}

static int32_t constant_argument(int32_t constant) {
  mistake made = next_argument(MISTAKE_BIT(NEGATIVE_CONSTANT) | MISTAKE_BIT(HUGE_CONSTANT));
  return made == MISTAKE_NONE ? constant : made == MISTAKE_HUGE_CONSTANT ? INT32_MAX : INT32_MIN;
}

static void do_nothing(void *user) {
  (void)user;
}

static rein_host_callback callback_argument(void) {
  return next_argument(MISTAKE_BIT(NULL_POINTER)) ? NULL : do_nothing;
}

#define BAD_HANDLES                                                                                \
  (MISTAKE_BIT(RELEASED_HANDLE) | MISTAKE_BIT(FORGED_HANDLE) | MISTAKE_BIT(WRONG_KIND) |           \
   MISTAKE_BIT(BEFORE_RESET))
#define HANDLE_OF(name, mistakes)                                                                  \
  ((type_of_##name){handle_argument(SAMPLE_##name, BAD_HANDLES | (mistakes))})

#define H(name) HANDLE_OF(name, MISTAKE_BIT(ZERO_HANDLE) | MISTAKE_BIT(OTHER_CONTEXT))
#define ANYWHERE(name) HANDLE_OF(name, MISTAKE_BIT(ZERO_HANDLE))
#define UNLESS_ZERO(name) HANDLE_OF(name, 0)
#define CONSUMED(name)                                                                             \
  handle_pointer_argument(SAMPLE_##name, BAD_HANDLES | MISTAKE_BIT(ZERO_HANDLE))
#define RELEASED(name) handle_pointer_argument(SAMPLE_##name, BAD_HANDLES | MISTAKE_BIT(OMISSION))
#define DEVICE device_argument()
#define NODE(name) node_argument(THE(name))
#define IN(...) pointer_argument(__VA_ARGS__, MISTAKE_BIT(NULL_POINTER))
#define IN_OR_NULL(...) pointer_argument(__VA_ARGS__, MISTAKE_BIT(OMISSION))
#define DESC(...) descriptor_argument(__VA_ARGS__, MISTAKE_BIT(NULL_POINTER))
#define DESC_OR_NULL(type)                                                                         \
  descriptor_argument(&(type){.struct_size = sizeof(type)}, MISTAKE_BIT(OMISSION))
#define SIZE(size) size_argument(size)
#define CONSTANT(constant) constant_argument(constant)
#define FLAGS(flags) (uint32_t) constant_argument(flags)
#define CALLBACK callback_argument(), NULL
#define OUT(type) (type *)output_argument(sizeof(type), MISTAKE_BIT(NULL_POINTER), NULL)
#define OUT_OR_NULL(type) (type *)output_argument(sizeof(type), MISTAKE_BIT(OMISSION), NULL)
#define SIZED_OUT(type) (type *)sized_output_argument(sizeof(type))
#define NEW(kind)                                                                                  \
  (rein_##kind *)output_argument(sizeof(rein_##kind), MISTAKE_BIT(NULL_POINTER), rein_scope_exit)
#define NEW_TENSOR(type)                                                                           \
  (type **)output_argument(sizeof(type *), MISTAKE_BIT(NULL_POINTER), delete_##type)
#define TEXT OUT(char), sizeof trial.scratches->bytes, OUT_OR_NULL(size_t)
#define AFTER IN(&(rein_node[]){NODE(empty_node)}[0]), SIZE(1)
#define KERNEL                                                                                     \
  H(function), DESC(ONE_THREAD), IN((rein_arg[]){REIN_ARG(H(buffer)), REIN_ARG(1)}), SIZE(2)

#define WORK                                                                                       \
  DESC(REIN_WORK(.function = UNLESS_ZERO(function), .launch = ONE_THREAD,                          \
                 .args = REIN_ARGS(H(buffer), 1)))

static _Alignas(4096) char host[SAMPLE_BYTES];
static const rein_source source = {"k.cu", "__global__ void k() {}", 0};

#define HOST_TENSOR                                                                                \
  {                                                                                                \
    .data = host, .device_type = RN_DL_CPU, .rank = 1, .bits = 8, .lanes = 1,                      \
    .shape = (int64_t[]) {                                                                         \
      sizeof host                                                                                  \
    }                                                                                              \
  }
static rn_dl_legacy legacy_tensor = {.tensor = HOST_TENSOR};
static rn_dl_versioned versioned_tensor = {.major = RN_DL_MAJOR_VERSION, .tensor = HOST_TENSOR};

static void delete_rn_dl_legacy(void *output) {
  rn_dl_legacy *tensor = *(rn_dl_legacy **)output;
  tensor->deleter(tensor);
}

static void delete_rn_dl_versioned(void *output) {
  rn_dl_versioned *tensor = *(rn_dl_versioned **)output;
  tensor->deleter(tensor);
}

static rein_uuid cpu_uuid = {"rein CPU device"};

/* Its failure is -1, where other outputs are zero. */
static void close_descriptor(void *output) {
  close(*(int32_t *)output);
}

static int32_t *descriptor_output(void) {
  int32_t *output = output_argument(sizeof *output, MISTAKE_BIT(NULL_POINTER), close_descriptor);
  own_scratch()->zero_to = 0;
  return output;
}

#define COMMON_CALLS(kind)                                                                         \
  CALL(rein_##kind##_release, RELEASED(kind))                                                      \
  CALL(rein_##kind##_try_release, RELEASED(kind))                                                  \
  CALL(rein_##kind##_clone, H(kind), NEW(kind))                                                    \
  CALL(rein_##kind##_set_label, H(kind), IN_OR_NULL("label"))                                      \
  CALL(rein_##kind##_label, H(kind), TEXT)                                                         \
  CALL(rein_##kind##_describe, H(kind), TEXT)
#define CALL(function, ...) FAILS(REIN_OK, function, __VA_ARGS__)

#define FAILS(status, function, ...)                                                               \
  static rein_status call_##function(void) {                                                       \
    return function(__VA_ARGS__);                                                                  \
  }
#include "system/reliability/sweep/calls.def"
#undef FAILS

const call calls[] = {
#define FAILS(status, function, ...) {#function, call_##function, status},
#include "system/reliability/sweep/calls.def"
    {0}};

unsigned complaints;

void complain(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  complaints++;
}

static void check_failure(const call *which, rein_status status) {
  const rein_error *error = rein_last_error();
  if (error->status != status || !*error->message)
    complain("%s gave %d, but recorded %d: %s", which->name, status, error->status, error->message);
  for (scratch *output = trial.scratches; output < trial.scratches + MOST_ARGUMENTS; output++) {
    size_t at = output->zero_from;
    while (at < output->zero_to && !output->bytes[at])
      at++;
    if (at < output->zero_to)
      complain("%s left an output of %zu bytes unzeroed: %s", which->name, output->zero_to,
               error->message);
    output->release = NULL;
  }
}

void call_prepare(const dry_run *known) {
  for (sample_id id = 0; id < SAMPLE_COUNT; id++)
    if (known->needs[id]) sample(id);
}

rein_status call_make(const call *which, mistake made, unsigned argument) {
  memset(&trial, 0, sizeof trial);
  trial.made = made;
  trial.argument = argument;
  rein_status status = which->make();
  if (status != REIN_OK) check_failure(which, status);
  return status;
}

void call_finish(void) {
  for (scratch *output = trial.scratches; output < trial.scratches + MOST_ARGUMENTS; output++) {
    if (output->release) output->release(output->bytes);
    output->release = NULL;
  }
  while (rein_context_pop() == REIN_OK || rein_context_close() == REIN_OK) {
  }
  samples_release();
  assert_int_equal(test_live_handles(), 0);
}

/* Handles can clash over their contexts only where there are two. */
static void spare_lone_handle(dry_run *known) {
  unsigned handles = 0;
  for (unsigned i = 0; i < known->argument_count; i++)
    handles += !!(known->arguments[i].mistakes & MISTAKE_BIT(OTHER_CONTEXT));
  for (unsigned i = 0; handles == 1 && i < known->argument_count; i++)
    known->arguments[i].mistakes &= ~MISTAKE_BIT(OTHER_CONTEXT);
}

dry_run call_dry_run(const call *which) {
  rein_status status = call_make(which, MISTAKE_NONE, 0);
  dry_run known = trial.seen;
  known.call = which;
  known.status = status;
  for (sample_id id = 0; id < SAMPLE_COUNT; id++)
    known.needs[id] = sample_exists(id);
  spare_lone_handle(&known);
  call_finish();
  return known;
}

int calls_setup(void **state) {
  test_scratch_enter(state);
  setenv("REIN_CACHE_DIR", "cache", 1);
  test_write_text("add.ptx", PTX);
  complaints = 0;
  return 0;
}

int calls_teardown(void **state) {
  test_scratch_leave(state);
  return (int)complaints;
}
