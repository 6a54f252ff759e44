#include "toolkit/layout.h"

static const rn_toolkit_place places[] = {{"VIRTUAL_ENV", "", "/Lib/site-packages"},
                                          {"CONDA_PREFIX", "", "/Library"},
                                          {"CUDA_HOME", "", ""},
                                          {"CUDA_PATH", "", ""},
                                          {"PATH", "", ""},
                                          {"PATH", "\\Scripts", "/Lib/site-packages"},
                                          {"PATH", "\\Scripts\\", "/Lib/site-packages"},
                                          {0}};

static const char *const library_folders[] = {
    "/bin/x64",          "/bin", "/lib/x64", "", "/nvidia/*/bin/x86_64", "/nvidia/*/bin",
    "/nvidia/*/lib/x64", NULL};

const struct rn_toolkit_layout rn_toolkit_layout = {
    .files = {[RN_TOOL_NVRTC] = {"nvrtc64_", "_0.dll"},
              [RN_TOOL_NVJITLINK] = {"nvJitLink_", "_0.dll"},
              [RN_TOOL_DEVICE_RUNTIME] = {"cudadevrt.lib", ""}},
    .version_scale = 10,
    .places = places,
    .library_folders = library_folders};
