/* Opening NVIDIA's driver and filling the table from it. */
#include <rein/error.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/library.h"
#include "base/thread.h"
#include "driver/driver.h"
#include "driver/places.h"
#include "driver/statuses.h"

typedef rein_status get_version_function(int *version);
typedef rein_status get_entry_function(const char *name, rn_symbol_address *entry, int version,
                                       uint64_t flags, int *outcome);

typedef struct entry_row {
  const char *name;
  int version;
  bool for_front_end;
  size_t offset;
} entry_row;

static const entry_row entries[] = {
#define RN_LOADED(name, version, ...) {#name, version, true, offsetof(rn_driver, name)},
#define RN_ENTRY(name, version, ...) {#name, version, false, offsetof(rn_driver, name)},
#define RN_REVISED(name, revision, version, ...)                                                   \
  {#name, version, false, offsetof(rn_driver, name##_##revision)},
#define RN_LOADED_REVISED(name, revision, version, ...)                                            \
  {#name, version, true, offsetof(rn_driver, name##_##revision)},
#include "driver/api.def"
};

/* The cuGetProcAddress of the driver that was opened last. */
static get_entry_function *get_entry;

static rein_status read_version(void *library, const char *name, int *version) {
  rn_symbol_address symbol = rn_library_symbol(library, "cuDriverGetVersion");
  if (!symbol)
    return RN_FAIL(REIN_ERROR_NO_DRIVER, "%s is not a CUDA driver: it has no cuDriverGetVersion",
                   name);
  rein_status status = ((get_version_function *)symbol)(version);
  if (status == REIN_ERROR_STUB_LIBRARY)
    return RN_FAIL(status,
                   "%s is the CUDA toolkit's stub library, not a driver; take its folder out of "
                   "LD_LIBRARY_PATH and install NVIDIA's driver",
                   rn_library_path(symbol));
  if (status != REIN_OK)
    return RN_FAIL(status, "%s cannot tell its version: %s", name, rein_status_meaning(status));
  if (*version < RN_OLDEST_DRIVER)
    return RN_FAIL(
        REIN_ERROR_DRIVER_TOO_OLD,
        "the driver %s is too old: it supports CUDA %d.%d and rein needs %d.%d; upgrade it",
        rn_library_path(symbol), RN_VERSION_PARTS(*version), RN_VERSION_PARTS(RN_OLDEST_DRIVER));
  return REIN_OK;
}

/* False if the driver lacks the entry point, which then stays NULL. */
static bool load_entry(const entry_row *row, rn_driver *driver) {
  rn_symbol_address entry = NULL;
  int outcome;
  if (row->version > driver->capabilities.driver_version ||
      get_entry(row->name, &entry, row->version, 0, &outcome) != REIN_OK)
    return false;
  memcpy((char *)driver + row->offset, &entry, sizeof entry);
  return entry != NULL;
}

/* A driver that stands in for NVIDIA's, as over a network, may well leave graphics out. */
static bool is_required(const entry_row *row) {
  return row->version <= RN_OLDEST_DRIVER &&
         strncmp(row->name, "cuGraphics", strlen("cuGraphics")) != 0;
}

static rein_status fill_table(void *library, const char *name, rn_driver *driver) {
  get_entry = (get_entry_function *)rn_library_symbol(library, "cuGetProcAddress_v2");
  if (!get_entry)
    return RN_FAIL(REIN_ERROR_DRIVER_TOO_OLD,
                   "the driver %s has no cuGetProcAddress_v2; upgrade it", name);
  for (const entry_row *row = entries; row < entries + RN_COUNT(entries); row++) {
    if (row->for_front_end && !load_entry(row, driver) && is_required(row))
      return RN_FAIL(REIN_ERROR_DRIVER_TOO_OLD,
                     "the driver %s lacks %s, which CUDA %d.%d has; reinstall or upgrade it", name,
                     row->name, RN_VERSION_PARTS(RN_OLDEST_DRIVER));
  }
  return REIN_OK;
}

static rein_status initialise(const rn_driver *driver, const char *name) {
  rein_status status = driver->cuInit(0);
  if (status == REIN_OK) return REIN_OK;
  rn_error_set(status, "the driver %s did not start: %s", name, rein_status_meaning(status));
  rn_error_append_status(status);
  const char *visible = rn_env("CUDA_VISIBLE_DEVICES");
  if (status == REIN_ERROR_NO_DEVICE) {
    rn_error_set(status, "the driver %s found no GPU", name);
    if (visible) rn_error_append(" (CUDA_VISIBLE_DEVICES is \"%s\")", visible);
  }
  if (status == REIN_ERROR_NOT_INITIALIZED)
    rn_error_append("; did this process fork after using CUDA?");
  rn_error_set_driver_call("cuInit");
  return status;
}

static rein_status adopt(void *library, const char *name, rn_driver *driver) {
  rn_symbol_address mark = rn_library_symbol(library, RN_DROP_IN_MARK);
  if (mark)
    return RN_FAIL(
        REIN_ERROR_NO_DRIVER,
        "%s is rein's CPU device, not a GPU's driver; for a GPU, run without `rein exec` "
        "and take its folder out of LD_LIBRARY_PATH",
        rn_library_path(mark));
  int version = 0;
  REIN_TRY(read_version(library, name, &version));
  *driver = (rn_driver){.capabilities = {.driver_version = version,
                                         .ptx_version = rn_highest_ptx(version),
                                         .runs_machine_code = true}};
  REIN_TRY(fill_table(library, name, driver));
  return initialise(driver, name);
}

/* Takes the first usable library. If some open but none is usable, the error is the last one's. */
static rein_status search(const char *const *names, size_t count, const char *remedy,
                          rn_driver *driver) {
  RN_AT_EXIT(rn_text_free) rn_text tried = {0};
  rein_status status = REIN_OK;
  for (size_t i = 0; i < count; i++) {
    void *library = rn_library_open(names[i], &tried);
    if (library && (status = adopt(library, names[i], driver)) == REIN_OK) return REIN_OK;
  }
  if (status != REIN_OK) return status;
  if (count == 0) return RN_FAIL(REIN_ERROR_NO_DRIVER, "there is no CUDA driver: %s", remedy);
  return RN_FAIL(REIN_ERROR_NO_DRIVER, "no CUDA driver could be opened (%s); %s",
                 rn_text_string(&tried), remedy);
}

rein_status rn_driver_load(const rn_driver **driver) {
  static rn_mutex lock = RN_MUTEX_INIT;
  static rn_driver table;
  static bool loaded;

  *driver = NULL;
  RN_LOCKED(&lock);
  if (!loaded) {
    const char *chosen = rn_env("REIN_DRIVER");
    REIN_TRY(chosen ? search(&chosen, 1, "correct or unset REIN_DRIVER", &table)
                    : search(rn_driver_places.names, rn_driver_places.count,
                             rn_driver_places.remedy, &table));
    loaded = true;
  }
  *driver = &table;
  return REIN_OK;
}

rein_status rn_driver_load_whole(rn_driver *whole) {
  const rn_driver *loaded;
  REIN_TRY(rn_driver_load(&loaded));
  *whole = *loaded;
  for (const entry_row *row = entries; row < entries + RN_COUNT(entries); row++)
    if (!row->for_front_end) (void)load_entry(row, whole);
  return REIN_OK;
}

/* `name` is an entry point that the front end loads. */
static const entry_row *row_of(const char *name) {
  const entry_row *row = entries;
  while (!row->for_front_end || strcmp(row->name, name) != 0)
    row++;
  return row;
}

bool rn_driver_has(const rn_driver *driver, const char *entry) {
  rn_symbol_address address;
  memcpy(&address, (const char *)driver + row_of(entry)->offset, sizeof address);
  return address != NULL;
}

rein_status rn_driver_fail_missing(const rn_driver *driver, const char *entry,
                                   const char *feature) {
  int needed = row_of(entry)->version;
  return RN_FAIL(
      REIN_ERROR_DRIVER_TOO_OLD,
      "%s needs %s from CUDA %d.%d, which this CUDA %d.%d driver lacks; upgrade the driver",
      feature, entry, RN_VERSION_PARTS(needed),
      RN_VERSION_PARTS(driver->capabilities.driver_version));
}
