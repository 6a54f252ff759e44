#include "toolkit/layout.h"

static const rn_toolkit_place places[] = {{"VIRTUAL_ENV", "", ""},
                                          {"CONDA_PREFIX", "", ""},
                                          {"CUDA_HOME", "", ""},
                                          {"CUDA_PATH", "", ""},
                                          {"LD_LIBRARY_PATH", "", ""},
                                          {"PATH", "/bin", ""},
                                          {"HOME", "", "/.local"},
                                          {NULL, "/usr/local", "/cuda"},
                                          {NULL, "/usr/local", "/cuda-*"},
                                          {NULL, "/opt/cuda", ""},
                                          {0}};

static const char *const library_folders[] = {"/lib64",
                                              "/lib",
                                              "",
                                              "/targets/*/lib",
                                              "/lib/*-linux-gnu",
                                              "/lib/python3*/*-packages/nvidia/*/lib",
                                              "/nvidia/*/lib",
                                              "/extras/CUPTI/lib64",
                                              NULL};

static const char *const program_folders[] = {"/bin", "", "/lib/python3*/*-packages/nvidia/*/bin",
                                              "/nvidia/*/bin", NULL};

const struct rn_toolkit_layout rn_toolkit_layout = {
    .files = {[RN_TOOL_NVRTC] = {"libnvrtc.so.", ""},
              [RN_TOOL_NVJITLINK] = {"libnvJitLink.so.", ""},
              [RN_TOOL_DEVICE_RUNTIME] = {"libcudadevrt.a", ""},
              [RN_TOOL_NVCC] = {"nvcc", ""},
              [RN_TOOL_CUPTI] = {"libcupti.so.", ""}},
    .version_scale = 1,
    .places = places,
    .library_folders = library_folders,
    .program_folders = program_folders,
    .loader_cache = "/etc/ld.so.cache"};
