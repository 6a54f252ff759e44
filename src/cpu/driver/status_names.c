/* The names and meanings of the driver's statuses. */
#include "cpu/driver/entry.h"

#define ROW(name, number, meaning) {number, "CUDA_ERROR_" #name, meaning},
static const struct status_row {
  rein_status status;
  const char *name, *meaning;
} statuses[] = {{REIN_OK, "CUDA_SUCCESS", "no error"}, REIN_DRIVER_ERRORS(ROW)};

static rein_status describe_status(rein_status status, bool by_name, const char **text) {
  RN_SW_REQUIRE(text);
  *text = NULL;
  for (const struct status_row *row = statuses; row < statuses + RN_COUNT(statuses); row++)
    if (row->status == status) *text = by_name ? row->name : row->meaning;
  return *text ? REIN_OK : REIN_ERROR_INVALID_VALUE;
}

rein_status rn_sw_cuGetErrorName(rein_status status, const char **name) {
  return describe_status(status, true, name);
}

rein_status rn_sw_cuGetErrorString(rein_status status, const char **text) {
  return describe_status(status, false, text);
}
