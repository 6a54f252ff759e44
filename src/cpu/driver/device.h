/* The CPU devices: how many there are, and what they hold. */
#ifndef RN_CPU_DRIVER_DEVICE_H
#define RN_CPU_DRIVER_DEVICE_H

#include "cpu/driver/entry.h"

#define RN_SW_MOST_DEVICES 16

rein_status rn_sw_check_device(rn_cu_device device);

/* The host's memory, or less if REIN_CPU_MEMORY says so. */
rein_status rn_sw_device_memory(uint64_t *bytes);

/* Bytes from cuMemCreate that are still held, which the address space does not count. The lock
 * guards it. */
extern uint64_t rn_sw_physical_bytes;

/* How much is free on a device with `total` bytes, and a check that `size` more fit. */
uint64_t rn_sw_free_bytes(uint64_t total);
rein_status rn_sw_check_room(uint64_t size, uint64_t total);

/* How many such blocks a multiprocessor holds at once. */
unsigned rn_sw_resident_blocks(unsigned threads, uint64_t shared_bytes);

/* The device has no cache to configure, so a valid preference changes nothing. */
rein_status rn_sw_check_cache_preference(int preference);

#endif
