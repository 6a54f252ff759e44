/* PCI bus ids, one on each line, by which a program asks for a CPU device. */
#include <stdlib.h>

#include "cpu/driver/entry.h"
#include "target.h"

static void look_up(const char *text) {
  rn_cu_device device = -1, again = -1;
  char own[32];
  const rein_status status = rn_sw_cuDeviceGetByPCIBusId(&device, text);
  if (status != REIN_OK) {
    FUZZ_REQUIRE(status == REIN_ERROR_INVALID_VALUE || status == REIN_ERROR_INVALID_DEVICE);
    FUZZ_REQUIRE(device == -1);
    return;
  }
  FUZZ_REQUIRE(strspn(text, "0123456789abcdefABCDEFxX:.") == strlen(text));
  FUZZ_REQUIRE(rn_sw_cuDeviceGetPCIBusId(own, sizeof own, device) == REIN_OK);
  FUZZ_REQUIRE(rn_sw_cuDeviceGetByPCIBusId(&again, own) == REIN_OK && again == device);
}

void fuzz_bus_id(rn_span input) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes copy = {0};
  FUZZ_REQUIRE(rn_span_copy(input, &copy) == REIN_OK);
  char *rest = copy.data;
  for (const char *line; (line = strsep(&rest, "\n"));)
    look_up(line);
}
