/* rein devices */
#include <stdio.h>

#include "device.h"
#include "json.h"

static cli_status print_line(rein_device device) {
  char text[512];
  CLI_TRY_REIN(rein_device_describe(device, text, sizeof text, NULL));
  puts(text);
  return CLI_DONE;
}

static cli_status add_object(rein_device device, json_t **list) {
  const char *name;
  int32_t major, minor, multiprocessors, version;
  size_t bytes;
  CLI_TRY_REIN(rein_device_name(device, &name));
  CLI_TRY_REIN(rein_device_attribute(device, REIN_DEVICE_COMPUTE_CAPABILITY_MAJOR, &major));
  CLI_TRY_REIN(rein_device_attribute(device, REIN_DEVICE_COMPUTE_CAPABILITY_MINOR, &minor));
  CLI_TRY_REIN(rein_device_attribute(device, REIN_DEVICE_MULTIPROCESSOR_COUNT, &multiprocessors));
  CLI_TRY_REIN(rein_device_driver_version(device, &version));
  CLI_TRY_REIN(rein_device_memory(device, NULL, &bytes));
  cli_json_append(list,
                  json_pack("{so so so si so si}", "device",
                            json_sprintf("%s:%d", cli_device_kind(device), device.index), "name",
                            cli_json_text(name), "arch", json_sprintf("sm_%d%d", major, minor),
                            "multiprocessors", multiprocessors, "memory_bytes",
                            cli_json_count(bytes), "driver_version", version));
  return CLI_DONE;
}

/* Adds the devices to `list`, or prints them if that is NULL. */
static cli_status visit_all(int32_t gpus, json_t **list) {
  int32_t cpus;
  CLI_TRY_REIN(rein_device_count(REIN_CPU, &cpus));
  for (int32_t i = 0; i < gpus + cpus; i++) {
    rein_device device = i < gpus ? (rein_device){REIN_GPU, i} : (rein_device){REIN_CPU, i - gpus};
    CLI_TRY(list ? add_object(device, list) : print_line(device));
  }
  return CLI_DONE;
}

static cli_status list_devices(const cli_arguments *arguments) {
  int32_t gpus;
  bool has_gpu = rein_device_count(REIN_GPU, &gpus) == REIN_OK;
  const char *why_not = has_gpu ? NULL : rein_last_error()->message;
  if (!cli_count(arguments, "json")) {
    if (why_not) cli_note("%s", why_not);
    return visit_all(gpus, NULL);
  }
  json_auto_t *error = cli_json_text(why_not), *list = json_array();
  CLI_TRY(visit_all(gpus, &list));
  return cli_report_json(json_pack("{sO sO}", "gpu_error", error, "devices", list));
}

const cli_command cli_devices_command = {
    .name = "devices",
    .summary = "list the devices, and say why if there is no GPU",
    .options = (const cli_option[]){CLI_JSON_OPTION, {0}},
    .example = "rein devices --json",
    .run = list_devices,
};
