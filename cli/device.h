#ifndef CLI_DEVICE_H
#define CLI_DEVICE_H

#include <rein/device.h>

#include "command.h"

/* The device of --device, else of $REIN_DEVICE, else "auto", whose choice is said on stderr. */
cli_status cli_find_device(const cli_arguments *arguments, rein_device *device);

/* "gpu" or "cpu". */
const char *cli_device_kind(rein_device device);

#endif
