/* Where NVIDIA's driver is on this system. */
#ifndef RN_DRIVER_PLACES_H
#define RN_DRIVER_PLACES_H

#include <stddef.h>

extern const struct rn_driver_places {
  const char *names[2]; /* in order of preference */
  size_t count;
  const char *remedy; /* if none opens */
} rn_driver_places;

#define RN_INSTALL_DRIVER "install NVIDIA's driver, or give its path in REIN_DRIVER"

#endif
