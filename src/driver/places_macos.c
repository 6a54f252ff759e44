#include "driver/places.h"

const struct rn_driver_places rn_driver_places = {.remedy = "NVIDIA makes none for macOS"};
