#include "toolkit/layout.h"

const struct rn_toolkit_layout rn_toolkit_layout = {
    .absent = "NVIDIA makes no CUDA toolkit for macOS; compile to PTX elsewhere, and load that"};
