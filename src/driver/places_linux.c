#include "driver/places.h"

/* Never bare libcuda.so: that name is usually the toolkit's stub. */
const struct rn_driver_places rn_driver_places = {
    {"libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"}, 2, RN_INSTALL_DRIVER};
