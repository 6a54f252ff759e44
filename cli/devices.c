/* rein devices */
#include <stdio.h>

#include "device.h"
#include "json.h"

typedef cli_status print_device(rein_device device, bool first);

static cli_status print_line(rein_device device, bool first) {
  (void)first;
  char text[512];
  CLI_TRY_REIN(rein_device_describe(device, text, sizeof text, NULL));
  puts(text);
  return CLI_DONE;
}

static cli_status print_object(rein_device device, bool first) {
  const char *name;
  int32_t major, minor, multiprocessors, version;
  size_t bytes;
  CLI_TRY_REIN(rein_device_name(device, &name));
  CLI_TRY_REIN(rein_device_attribute(device, REIN_DEVICE_COMPUTE_CAPABILITY_MAJOR, &major));
  CLI_TRY_REIN(rein_device_attribute(device, REIN_DEVICE_COMPUTE_CAPABILITY_MINOR, &minor));
  CLI_TRY_REIN(rein_device_attribute(device, REIN_DEVICE_MULTIPROCESSOR_COUNT, &multiprocessors));
  CLI_TRY_REIN(rein_device_driver_version(device, &version));
  CLI_TRY_REIN(rein_device_memory(device, NULL, &bytes));
  printf("%s\n  {\"device\": \"%s:%d\", \"name\": ", first ? "" : ",", cli_device_kind(device),
         device.index);
  cli_print_json_string(name);
  printf(", \"arch\": \"sm_%d%d\", \"multiprocessors\": %d, \"memory_bytes\": %zu, "
         "\"driver_version\": %d}",
         major, minor, multiprocessors, bytes, version);
  return CLI_DONE;
}

static cli_status print_all(int32_t gpus, print_device *print) {
  int32_t cpus;
  CLI_TRY_REIN(rein_device_count(REIN_CPU, &cpus));
  for (int32_t i = 0; i < gpus + cpus; i++) {
    rein_device device = i < gpus ? (rein_device){REIN_GPU, i} : (rein_device){REIN_CPU, i - gpus};
    CLI_TRY(print(device, i == 0));
  }
  return CLI_DONE;
}

static cli_status list_devices(const cli_arguments *arguments) {
  int32_t gpus;
  bool has_gpu = rein_device_count(REIN_GPU, &gpus) == REIN_OK;
  const char *why_not = has_gpu ? NULL : rein_last_error()->message;
  if (!cli_count(arguments, "json")) {
    if (why_not) cli_note("%s", why_not);
    return print_all(gpus, print_line);
  }
  fputs("{\"gpu_error\": ", stdout);
  cli_print_json_string(why_not);
  fputs(", \"devices\": [", stdout);
  CLI_TRY(print_all(gpus, print_object));
  puts("\n]}");
  return CLI_DONE;
}

const cli_command cli_devices_command = {
    .name = "devices",
    .summary = "list the devices, and say why if there is no GPU",
    .options = (const cli_option[]){CLI_JSON_OPTION, {0}},
    .example = "rein devices --json",
    .run = list_devices,
};
