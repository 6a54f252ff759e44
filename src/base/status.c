#include <rein/status.h>

#include "base/macros.h"

typedef struct status_row {
  rein_status status;
  const char *name, *meaning;
} status_row;

#define ROW(name, number, meaning) {number, "REIN_ERROR_" #name, meaning},
static const status_row rows[] = {{REIN_OK, "REIN_OK", "success"},
                                  REIN_DRIVER_ERRORS(ROW) REIN_OWN_ERRORS(ROW)};
static const status_row unlisted = {0, "REIN_ERROR_UNLISTED",
                                    "a driver error that rein does not list"};

static const status_row *find(rein_status status) {
  for (size_t i = 0; i < RN_COUNT(rows); i++)
    if (rows[i].status == status) return &rows[i];
  return &unlisted;
}

const char *rein_status_name(rein_status status) {
  return find(status)->name;
}

const char *rein_status_meaning(rein_status status) {
  return find(status)->meaning;
}
