#include "device.h"

#include <stdlib.h>
#include <string.h>

const char *cli_device_kind(rein_device device) {
  return device.kind == REIN_GPU ? "gpu" : "cpu";
}

cli_status cli_find_device(const cli_arguments *arguments, rein_device *device) {
  const char *name = cli_value(arguments, "device");
  if (!name) name = getenv("REIN_DEVICE");
  if (!name || !*name) name = "auto";
  rein_status status = rein_device_find(name, device);
  if (status == REIN_ERROR_INVALID_VALUE) return cli_usage("%s", rein_last_error()->message);
  CLI_TRY_REIN(status);
  if (strcmp(name, "auto") != 0) return CLI_DONE;
  const char *model;
  CLI_TRY_REIN(rein_device_name(*device, &model));
  cli_note("using %s:%d (%s)%s", cli_device_kind(*device), device->index, model,
           device->kind == REIN_GPU ? "" : "; 'rein devices' says why there is no GPU");
  return CLI_DONE;
}
