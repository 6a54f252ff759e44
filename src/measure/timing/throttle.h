/* Asking NVML, the driver's management library, why a GPU's clocks are held down. */
#ifndef RN_MEASURE_TIMING_THROTTLE_H
#define RN_MEASURE_TIMING_THROTTLE_H

#include <rein/device.h>
#include <rein/timing.h>

/* NVML's handle for the GPU at that device's place on the bus, or NULL. */
void *rn_throttle_find(rein_device device);

/* The causes that hold now, or REIN_TIMING_CLOCKS_UNKNOWN. `gpu` may be NULL. */
rein_timing_flags rn_throttle_read(void *gpu);

#endif
