#include "compile/common/jit.h"

#include "compile/common/diagnose.h"
#include "object/descriptor.h"
#include "ptx/overlap.h"

#define MOST_REGISTERS 255
#define MOST_RAW_OPTIONS 256
#define LOG_ROOM RN_MIB

static rein_status check_range(const char *field, int64_t value, int64_t most) {
  if (value >= 0 && value <= most) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "the JIT option `%s` is %" PRId64 ", but must be from 0 to %" PRId64, field, value,
                 most);
}
#define CHECK_RANGE(field, most) REIN_TRY(check_range(#field, desc.field, most))

rein_status rn_jit_check(const rein_jit_desc *given, rein_jit_desc *jit) {
  RN_DESCRIPTOR(rein_jit_desc, desc, given);
  CHECK_RANGE(max_registers, MOST_REGISTERS);
  CHECK_RANGE(optimization, REIN_OPTIMIZE_O4);
  CHECK_RANGE(prefer, REIN_PREFER_BINARY);
  CHECK_RANGE(route, REIN_ROUTE_NVJITLINK);
  CHECK_RANGE(overlap_starts, 1);
  CHECK_RANGE(reserved, 0);
  if (desc.overlap_starts && desc.lto)
    return RN_FAIL(
        REIN_ERROR_NOT_SUPPORTED,
        "the JIT option `overlap_starts` rewrites PTX, which `lto` does without; choose one");
  if (desc.target && !rn_target_valid(desc.target))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "the JIT option `target` is %d, which is no GPU architecture; 90 means sm_90",
                   desc.target);
  desc.struct_size = sizeof desc;
  *jit = desc;
  return REIN_OK;
}

rein_status rn_jit_read(const rein_jit_desc *given, const rn_context *context, rein_jit_desc *jit) {
  rein_jit_desc desc;
  REIN_TRY(rn_jit_check(given, &desc));
  if (!context && (!desc.target || desc.route == REIN_ROUTE_DRIVER))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the context is zero; give one%s",
                   desc.target ? ", as the driver's linker needs it" : ", or set `target`");
  if (context && !desc.target) desc.target = context->device->target;
  if (!desc.optimization) desc.optimization = REIN_OPTIMIZE_O4;
  if (rn_target_number(desc.target) < RN_OVERLAP_TARGET ||
      !rn_jit_consumer(&desc, context).runs_machine_code)
    desc.overlap_starts = 0;
  if (!desc.prefer) desc.prefer = desc.overlap_starts ? REIN_PREFER_PTX : REIN_PREFER_BINARY;
  *jit = desc;
  return REIN_OK;
}

rn_image_consumer rn_jit_consumer(const rein_jit_desc *jit, const rn_context *context) {
  if (!context) return (rn_image_consumer){true, jit->target, 0};
  const rn_capabilities *can = &context->driver->capabilities;
  return (rn_image_consumer){can->runs_machine_code, jit->target, can->ptx_version};
}

static void put(rn_jit_arrays *arrays, int option, uintptr_t value) {
  arrays->options[arrays->count] = option;
  arrays->values[arrays->count++] = (void *)value;
}

static void **find(const rn_jit_arrays *arrays, int option) {
  for (unsigned i = 0; i < arrays->count; i++)
    if (arrays->options[i] == option) return &arrays->values[i];
  return NULL;
}

static rein_status provide_log(rn_jit_arrays *arrays, int buffer_option, int size_option, char *own,
                               rn_span *room) {
  void **buffer = find(arrays, buffer_option), **size = find(arrays, size_option);
  if (buffer && size && *buffer) {
    *room = (rn_span){*buffer, (unsigned)(uintptr_t)*size};
    return REIN_OK;
  }
  if (buffer || size)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "a JIT log needs both a buffer (option %d) and its size (option %d)",
                   buffer_option, size_option);
  *room = (rn_span){own, LOG_ROOM};
  put(arrays, buffer_option, (uintptr_t)own);
  put(arrays, size_option, LOG_ROOM);
  return REIN_OK;
}

rein_status rn_jit_arrays_from_raw(size_t count, const int32_t *options, void *const *values,
                                   rn_jit_arrays *arrays) {
  enum { LOG_OPTIONS = 4 };
  if (count > MOST_RAW_OPTIONS)
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "%zu JIT options are more than the limit of %d",
                   count, MOST_RAW_OPTIONS);
  *arrays = (rn_jit_arrays){.options = rn_alloc_array(count + LOG_OPTIONS, sizeof(int)),
                            .values = rn_alloc_array(count + LOG_OPTIONS, sizeof(void *)),
                            .logs = rn_alloc(2 * LOG_ROOM)};
  if (!arrays->options || !arrays->values || !arrays->logs) return rn_fail_memory();
  for (size_t i = 0; i < count; i++)
    put(arrays, options[i], (uintptr_t)values[i]);
  REIN_TRY(provide_log(arrays, RN_CU_JIT_INFO_LOG_BUFFER, RN_CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
                       arrays->logs, &arrays->info_room));
  return provide_log(arrays, RN_CU_JIT_ERROR_LOG_BUFFER, RN_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                     arrays->logs + LOG_ROOM, &arrays->error_room);
}

/* Defaults are left out. Which of PTX and machine code to prefer is settled before the driver sees
 * an input, and a target's flags have the driver's values. */
rein_status rn_jit_arrays_from_desc(const rein_jit_desc *jit, const rn_context *context,
                                    rn_jit_arrays *arrays) {
  const struct {
    bool given;
    int32_t option;
    uintptr_t value;
  } rows[] = {
      {jit->max_registers, RN_CU_JIT_MAX_REGISTERS, jit->max_registers},
      {jit->optimization != REIN_OPTIMIZE_O4, RN_CU_JIT_OPTIMIZATION_LEVEL,
       (uintptr_t)rn_jit_level(jit)},
      {jit->target != context->device->target, RN_CU_JIT_TARGET, (uintptr_t)jit->target},
      {jit->debug_info, RN_CU_JIT_GENERATE_DEBUG_INFO, 1},
      {jit->line_info, RN_CU_JIT_GENERATE_LINE_INFO, 1},
      {jit->verbose, RN_CU_JIT_LOG_VERBOSE, 1},
  };
  int32_t options[RN_COUNT(rows)];
  void *values[RN_COUNT(rows)];
  size_t count = 0;
  for (size_t i = 0; i < RN_COUNT(rows); i++) {
    options[count] = rows[i].option;
    values[count] = (void *)rows[i].value;
    count += rows[i].given;
  }
  return rn_jit_arrays_from_raw(count, options, values, arrays);
}

void rn_jit_arrays_free(rn_jit_arrays *arrays) {
  rn_free(arrays->options);
  rn_free(arrays->values);
  rn_free(arrays->logs);
  *arrays = (rn_jit_arrays){0};
}

void rn_jit_arrays_clear_error_log(rn_jit_arrays *arrays) {
  if (arrays->error_room.size) *(char *)arrays->error_room.data = '\0';
}

void rn_jit_arrays_log_failure(rn_jit_arrays *arrays) {
  rn_span room = arrays->error_room;
  if (!room.size || *room.data) return;
  const char *log = rein_last_error_log();
  rn_format((char *)room.data, room.size, "%s", *log ? log : rein_last_error()->message);
  *find(arrays, RN_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) = (void *)(uintptr_t)strlen(room.data);
}

rn_span rn_jit_log(rn_span room) {
  return (rn_span){room.data, strnlen(room.data, room.size)};
}

rein_status rn_jit_explain(rein_status status, const rn_jit_arrays *arrays, const rn_unit *unit) {
  rn_span log = rn_jit_log(arrays->error_room);
  if (!log.size || status == REIN_ERROR_OUT_OF_MEMORY) {
    rn_error_prefix("the driver refuses \"%s\": ", unit->name);
    return status;
  }
  char call[sizeof rein_last_error()->driver_call];
  memcpy(call, rein_last_error()->driver_call, sizeof call);
  status = rn_fail_unit(status, unit, "the driver", log);
  rn_error_set_driver_call(call);
  return status;
}
