#include "shims/libcuda/refusal.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <string.h>

#include "base/log.h"

#define VENDOR_LIBRARY                                                                             \
  "is one of NVIDIA's libraries of machine code, which the CPU device cannot run; skip what "      \
  "calls it, or run that on a GPU"
#define PREBUILT(package)                                                                          \
  "is part of " package                                                                            \
  ", which is built on NVIDIA's own CUDA runtime; skip what needs it, or run that on a GPU"

/* NVIDIA's runtime, and each library with a copy of it inside, starts by asking for the driver's
 * undocumented tables. The first pattern that fits the caller's path says why it cannot work. */
static const struct {
  const char *pattern, *verdict; /* no verdict for a library that does without the tables */
} callers[] = {
    {"*/libnvrtc*.so*", NULL},
    {"*/libnvJitLink*.so*", NULL},
    {"*/libnvvm*.so*", NULL},
    {"*/libcublas*.so*", VENDOR_LIBRARY},
    {"*/libcudnn*.so*", VENDOR_LIBRARY},
    {"*/libcufft*.so*", VENDOR_LIBRARY},
    {"*/libcurand*.so*", VENDOR_LIBRARY},
    {"*/libcusolver*.so*", VENDOR_LIBRARY},
    {"*/libcusparse*.so*", VENDOR_LIBRARY},
    {"*/libcutensor*.so*", VENDOR_LIBRARY},
    {"*/libnccl*.so*", VENDOR_LIBRARY},
    {"*/libnpp*.so*", VENDOR_LIBRARY},
    {"*/libnvjpeg*.so*", VENDOR_LIBRARY},
    {"*/cuda/bindings/*", "has NVIDIA's CUDA runtime linked into it, which needs a GPU; call "
                          "cuda.bindings.driver in the place of cuda.bindings.runtime"},
    {"*/cupy_backends/*", PREBUILT("CuPy")},
    {"*/torch/lib/*", PREBUILT("PyTorch")},
    {"*/libcudart*.so*",
     "is NVIDIA's CUDA runtime, which needs a GPU, and the program chose it by its path; have it "
     "load libcudart by name with no DT_RPATH, or, if it is prebuilt as PyTorch is, run it on a "
     "GPU"},
    {"*", "has NVIDIA's CUDA runtime linked into it, which needs a GPU; build it again from source "
          "under `rein exec`, which links rein's runtime"},
};

static void explain_export_table(const void *caller) {
  static atomic_flag explained = ATOMIC_FLAG_INIT;
  Dl_info file;
  const char *path = dladdr(caller, &file) && file.dli_fname ? file.dli_fname : "the program";
  size_t row = 0;
  while (row + 1 < RN_COUNT(callers) && fnmatch(callers[row].pattern, path, 0) != 0)
    row++;
  if (callers[row].verdict && !atomic_flag_test_and_set(&explained))
    rn_log(REIN_LOG_ERROR, "%s %s", path, callers[row].verdict);
}

rein_status rn_drop_in_refuse(const char *entry, const void *caller) {
  if (strcmp(entry, "cuGetExportTable") == 0) explain_export_table(caller);
  rn_log(REIN_LOG_WARNING, "the CPU device lacks %s", entry);
  return REIN_ERROR_NOT_SUPPORTED;
}
