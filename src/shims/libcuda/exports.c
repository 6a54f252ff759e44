/* The library's exported symbols, and cuGetProcAddress. */
#include "base/library.h"
#include "base/log.h"
#include "base/process.h"
#include "cpu/driver/context.h"
#include "cpu/driver/queue.h"
#include "shims/libcuda/adapters.h"

enum { LEGACY_STREAM = 1, PER_THREAD_STREAM = 2 };
enum { FOUND, NO_SUCH_SYMBOL, VERSION_TOO_LOW };

/* A program gets only the status, so what caused it goes to the log. A kernel's fault fails every
 * later call, and is told once. */
RN_COLD static void log_failure(const char *entry, rein_status status) {
  static _Thread_local rn_cu_detail told;
  rn_cu_detail detail;
  if (status == REIN_ERROR_NOT_READY || !rn_sw_detail(NULL, status, &detail)) return;
  if (strcmp(detail.text, told.text) == 0) return;
  told = detail;
  bool is_about_code = status >= REIN_ERROR_ILLEGAL_ADDRESS && status <= REIN_ERROR_LAUNCH_FAILED;
  is_about_code |= status == REIN_ERROR_INVALID_PTX || status == REIN_ERROR_NO_BINARY_FOR_GPU;
  rn_log(is_about_code ? REIN_LOG_ERROR : REIN_LOG_INFO, "%s: %s", entry, detail.text);
}

#define RN_ENTRY(name, version, parameters, arguments)                                             \
  static rein_status legacy_##name parameters {                                                    \
    rein_status outcome_ = rn_sw_##name arguments;                                                 \
    if (RN_UNLIKELY(outcome_ != REIN_OK)) log_failure(#name, outcome_);                            \
    return outcome_;                                                                               \
  }                                                                                                \
  static rein_status per_thread_##name parameters {                                                \
    rn_sw_null_is_per_thread = true;                                                               \
    rein_status outcome_ = legacy_##name arguments;                                                \
    rn_sw_null_is_per_thread = false;                                                              \
    return outcome_;                                                                               \
  }
#include "forwards.def"
#undef RN_ENTRY

/* The caller removes its own arguments on every supported system, so this can ignore them. */
#define LACKING(symbol)                                                                            \
  REIN_API rein_status symbol(void);                                                               \
  rein_status symbol(void) {                                                                       \
    rn_log(REIN_LOG_WARNING, "the CPU device lacks %s", #symbol);                                  \
    return REIN_ERROR_NOT_SUPPORTED;                                                               \
  }
#include "shims/libcuda/lacking.def"
#undef LACKING

static const struct {
  const char *name;
  rein_status (*refuse)(void);
} lacking[] = {
#define LACKING(symbol) {#symbol, symbol},
#include "shims/libcuda/lacking.def"
};

#define EXPORT(symbol, function)                                                                   \
  REIN_API __typeof__(function) symbol __attribute__((alias(#function)));
#define AS_NAMED(entry) EXPORT(entry, legacy_##entry)
#define RENAMED(symbol, entry) EXPORT(symbol, legacy_##entry)
#define PER_THREAD(symbol, entry) EXPORT(symbol, per_thread_##entry)
#include "shims/libcuda/symbols.def"

REIN_API extern const int mark __asm__(RN_DROP_IN_MARK);
const int mark = 1;

static const struct entry_row {
  const char *name;
  int version;
  rn_symbol_address legacy, per_thread;
} entries[] = {
#define RN_ENTRY(name, version, parameters, arguments)                                             \
  {#name, version, (rn_symbol_address)legacy_##name, (rn_symbol_address)per_thread_##name},
#include "forwards.def"
};

static bool is_form_of(const char *symbol, const char *name) {
  size_t length = strcspn(symbol, "_");
  return strncmp(symbol, name, length) == 0 && !name[length];
}

static rn_symbol_address find(const char *name, int version, bool per_thread, int *outcome) {
  const struct entry_row *best = NULL;
  *outcome = NO_SUCH_SYMBOL;
  for (const struct entry_row *row = entries; row < entries + RN_COUNT(entries); row++) {
    if (!is_form_of(row->name, name)) continue;
    *outcome = VERSION_TOO_LOW;
    if (row->version <= version && (!best || row->version >= best->version)) best = row;
  }
  if (best) return per_thread ? best->per_thread : best->legacy;
  for (size_t i = 0; i < RN_COUNT(lacking); i++)
    if (is_form_of(lacking[i].name, name)) return (rn_symbol_address)lacking[i].refuse;
  return NULL;
}

rein_status rn_sw_cuGetProcAddress_v2(const char *name, void **entry, int version, uint64_t flags,
                                      int *outcome) {
  RN_SW_REQUIRE(name);
  RN_SW_REQUIRE(entry);
  REIN_TRY(rn_sw_check_flags(flags, LEGACY_STREAM | PER_THREAD_STREAM));
  RN_SW_CHECK(version <= RN_SW_VERSION, "version %d is newer than this driver", version);
  bool per_thread = flags & PER_THREAD_STREAM;
  int why_not;
  rn_symbol_address found = find(name, version, per_thread, &why_not);
  memcpy(entry, &found, sizeof found);
  if (outcome) *outcome = found ? FOUND : why_not;
  return REIN_OK;
}

rein_status rn_sw_cuGetProcAddress(const char *name, void **entry, int version, uint64_t flags) {
  REIN_TRY(rn_sw_cuGetProcAddress_v2(name, entry, version, flags, NULL));
  return *entry ? REIN_OK : REIN_ERROR_NOT_FOUND;
}
