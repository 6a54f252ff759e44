#include "cpu/driver/jit.h"

#include "base/process.h"
#include "base/text.h"

/* CUDA 13.0 numbers its JIT options below this. */
#define OPTION_LIMIT 35
#define HIGHEST_OPTIMIZATION 4

static void read_log_size(rn_sw_log *log, void **value) {
  log->capacity = (unsigned)(uintptr_t)*value;
  log->size = value;
}

static void write_log(const rn_sw_log *log, const char *text) {
  if (!log->text || !log->capacity) return;
  rn_format(log->text, log->capacity, "%s", text);
  *log->size = (void *)strlen(log->text);
}

rein_status rn_sw_jit_read(unsigned count, const int *options, void **values, rn_sw_jit *jit) {
  *jit = (rn_sw_jit){0};
  RN_SW_CHECK(!count || (options && values), "the options or their values are NULL");
  for (unsigned i = 0; i < count; i++) {
    switch (options[i]) {
    case RN_CU_JIT_INFO_LOG_BUFFER: jit->info.text = values[i]; break;
    case RN_CU_JIT_ERROR_LOG_BUFFER: jit->errors.text = values[i]; break;
    case RN_CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES: read_log_size(&jit->info, &values[i]); break;
    case RN_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: read_log_size(&jit->errors, &values[i]); break;
    case RN_CU_JIT_WALL_TIME: jit->wall_time = &values[i]; break;
    case RN_CU_JIT_OPTIMIZATION_LEVEL:
      RN_SW_CHECK((unsigned)(uintptr_t)values[i] <= HIGHEST_OPTIMIZATION,
                  "the optimisation level is above %d", HIGHEST_OPTIMIZATION);
      break;
    case RN_CU_JIT_GLOBAL_SYMBOL_COUNT:
    case RN_CU_JIT_MAX_THREADS_PER_BLOCK:
      /* Unlike the options that tune machine code, these would change what a kernel does. */
      if ((unsigned)(uintptr_t)values[i])
        return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the CPU device lacks JIT option %d",
                          options[i]);
      break;
    default:
      RN_SW_CHECK(options[i] >= 0 && options[i] < OPTION_LIMIT, "there is no JIT option %d",
                  options[i]);
    }
  }
  write_log(&jit->info, "");
  write_log(&jit->errors, "");
  return REIN_OK;
}

void rn_sw_jit_begin(rn_sw_jit_step *step) {
  step->start_ns = rn_now_ns();
  rn_error_divert(&step->slot);
}

static rein_status driver_status(rein_status status) {
  if (status == REIN_ERROR_LIMIT_EXCEEDED) return REIN_ERROR_INVALID_PTX;
  return status > REIN_ERROR_UNKNOWN ? REIN_ERROR_UNKNOWN : status;
}

rein_status rn_sw_jit_end(rn_sw_jit *jit, rn_sw_jit_step *step, rein_status status) {
  rn_error_undivert(&step->slot);
  jit->spent_ns += rn_now_ns() - step->start_ns;
  float milliseconds = (float)((double)jit->spent_ns / 1e6);
  if (jit->wall_time) memcpy(jit->wall_time, &milliseconds, sizeof milliseconds);
  status = driver_status(status);
  if (status != REIN_OK) {
    write_log(&jit->errors, step->slot.record.message);
    rn_sw_explain(status, "%s", step->slot.record.message);
  }
  rn_error_discard(&step->slot);
  return status;
}
