/* The software driver as libcuda.so.1: the symbols of api.def, and cuGetProcAddress. */
#include "base/library.h"
#include "base/log.h"
#include "cpu/driver/context.h"
#include "cpu/driver/stream.h"
#include "driver/statuses.h"
#include "shims/libcuda/refusal.h"

/* From here on, api.def also gives the rows that this file implements. */
#define RN_WITH_GET_PROC_ADDRESS
static rein_status rn_sw_cuGetProcAddress(const char *name, void **entry, int version,
                                          uint64_t flags);
static rein_status rn_sw_cuGetProcAddress_v2(const char *name, void **entry, int version,
                                             uint64_t flags, int *outcome);

/* A program gets only the status, so its cause goes to the log. A kernel's fault fails every later
 * call, so a cause that repeats is logged only once. */
RN_COLD static void log_failure(const char *entry, rein_status status) {
  static _Thread_local rn_cu_detail logged;
  rn_cu_detail detail;
  if (status == REIN_ERROR_NOT_READY || !rn_sw_detail(NULL, status, &detail)) return;
  if (strcmp(detail.text, logged.text) == 0) return;
  logged = detail;
  /* A link that fails has no status of its own. */
  bool is_about_code = rn_fault_kind_of(status) == RN_KERNEL_FAULT ||
                       status == REIN_ERROR_LAUNCH_OUT_OF_RESOURCES ||
                       status == REIN_ERROR_INVALID_PTX || status == REIN_ERROR_NO_BINARY_FOR_GPU ||
                       status == REIN_ERROR_UNKNOWN;
  rn_log(is_about_code ? REIN_LOG_ERROR : REIN_LOG_INFO, "%s: %s", entry, detail.text);
}

/* For each word of a row's `symbols`: the suffix, and which stream NULL stands for. */
#define SPELL_plain(X, name) X(name, name, legacy)
#define SPELL_v2(X, name) X(name##_v2, name, legacy)
#define SPELL_v3(X, name) X(name##_v3, name, legacy)
#define SPELL_ptds(X, name) X(name##_ptds, name, per_thread)
#define SPELL_ptsz(X, name) X(name##_ptsz, name, per_thread)
#define SPELL_v2_ptds(X, name) X(name##_v2_ptds, name, per_thread)
#define SPELL_v2_ptsz(X, name) X(name##_v2_ptsz, name, per_thread)
#define LIST(...) __VA_ARGS__

/* An entry point becomes two functions, one for each meaning of the NULL stream. Its symbols are
 * aliases of those. */
#define ALIAS(symbol, name, stream)                                                                \
  REIN_API __typeof__(stream##_##name) symbol __attribute__((alias(#stream "_" #name)));
#define EXPORT(name, word) SPELL_##word(ALIAS, name)
#define EARLIER_ALIAS(symbol, name, stream) ALIAS(symbol, name##_v1, stream)
#define EXPORT_EARLIER(name, word) SPELL_##word(EARLIER_ALIAS, name)
#define FUNCTIONS(name, ...)                                                                       \
  static rein_status legacy_##name RN_API_PARAMETERS(__VA_ARGS__) {                                \
    rein_status outcome_ = rn_sw_##name RN_API_ARGUMENTS(__VA_ARGS__);                             \
    if (RN_UNLIKELY(outcome_ != REIN_OK)) log_failure(#name, outcome_);                            \
    return outcome_;                                                                               \
  }                                                                                                \
  static rein_status per_thread_##name RN_API_PARAMETERS(__VA_ARGS__) {                            \
    rn_sw_null_is_per_thread = true;                                                               \
    rein_status outcome_ = legacy_##name RN_API_ARGUMENTS(__VA_ARGS__);                            \
    rn_sw_null_is_per_thread = false;                                                              \
    return outcome_;                                                                               \
  }
#define RN_ENTRY(name, version, symbols, ...)                                                      \
  FUNCTIONS(name, __VA_ARGS__) RN_API_EACH(EXPORT, name, LIST symbols)
#define RN_EARLIER(name, version, symbols, ...)                                                    \
  FUNCTIONS(name##_v1, __VA_ARGS__) RN_API_EACH(EXPORT_EARLIER, name, LIST symbols)

/* The caller removes its own arguments on every supported system, so a refusal can ignore them. */
#define REFUSAL(symbol, name, stream)                                                              \
  REIN_API __typeof__(refuse_##name) symbol __attribute__((alias("refuse_" #name)));
#define EXPORT_REFUSAL(name, word) SPELL_##word(REFUSAL, name)
#define RN_ABSENT_AS(name, symbols)                                                                \
  static rein_status refuse_##name(void) {                                                         \
    return rn_drop_in_refuse(#name, __builtin_return_address(0));                                  \
  }                                                                                                \
  RN_API_EACH(EXPORT_REFUSAL, name, LIST symbols)
#include "driver/api.def"

REIN_API extern const int mark __asm__(RN_DROP_IN_MARK);
const int mark = 1;

/* A refusal has version 0, so it is found only where no implemented signature is old enough. */
static const struct entry_row {
  const char *name;
  int version;
  rn_symbol_address legacy, per_thread;
} entries[] = {
#define ROW(name, version, legacy, per_thread)                                                     \
  {#name, version, (rn_symbol_address)legacy, (rn_symbol_address)per_thread},
#define RN_ENTRY(name, version, ...) ROW(name, version, legacy_##name, per_thread_##name)
#define RN_REVISED(name, revision, version, ...)                                                   \
  ROW(name, version, legacy_##name##_##revision, per_thread_##name##_##revision)
#define RN_ABSENT_AS(name, symbols) ROW(name, 0, refuse_##name, refuse_##name)
#include "driver/api.def"
};

/* The latest signature of `name` that CUDA `version` has. */
static rn_symbol_address find(const char *name, int version, bool per_thread, int *outcome) {
  const struct entry_row *best = NULL;
  *outcome = RN_CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  for (const struct entry_row *row = entries; row < entries + RN_COUNT(entries); row++) {
    if (strcmp(row->name, name) != 0) continue;
    *outcome = RN_CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    if (row->version <= version && (!best || row->version > best->version)) best = row;
  }
  if (!best) return NULL;
  *outcome = RN_CU_GET_PROC_ADDRESS_SUCCESS;
  return per_thread ? best->per_thread : best->legacy;
}

static rein_status rn_sw_cuGetProcAddress_v2(const char *name, void **entry, int version,
                                             uint64_t flags, int *outcome) {
  RN_SW_REQUIRE(name);
  RN_SW_REQUIRE(entry);
  REIN_TRY(rn_sw_check_flags(flags, RN_CU_GET_PROC_ADDRESS_LEGACY_STREAM |
                                        RN_CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM));
  RN_SW_CHECK(version <= RN_SW_VERSION, "version %d is newer than this driver", version);
  bool per_thread = flags & RN_CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  rn_symbol_address found = find(name, version, per_thread, outcome ? outcome : &(int){0});
  memcpy(entry, &found, sizeof found);
  return REIN_OK;
}

static rein_status rn_sw_cuGetProcAddress(const char *name, void **entry, int version,
                                          uint64_t flags) {
  REIN_TRY(rn_sw_cuGetProcAddress_v2(name, entry, version, flags, NULL));
  return *entry ? REIN_OK : REIN_ERROR_NOT_FOUND;
}
