#include "driver/places.h"

const struct rn_driver_places rn_driver_places = {{"nvcuda.dll"}, 1, RN_INSTALL_DRIVER};
