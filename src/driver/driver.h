/* The one seam between the front end and a device: a table of driver entry points. */
#ifndef RN_DRIVER_DRIVER_H
#define RN_DRIVER_DRIVER_H

#include <rein/feature.h>

#include "driver/abi.h"
#include "driver/abi_interop.h"
#include "driver/abi_texture.h"
#include "driver/api.h"
#include "driver/argument.h"

#define RN_OLDEST_DRIVER 12000
#define RN_VERSION_PARTS(version) (version) / 1000, (version) % 1000 / 10
#define RN_FEATURE_BIT(feature) ((uint64_t)1 << (feature))

/* The latest PTX, as 10 * major + minor, that a driver or a compiler of that CUDA version reads. */
static inline int rn_highest_ptx(int cuda_version) {
  int major = cuda_version / 1000, minor = cuda_version % 1000 / 10;
  if (major == 12 && minor >= 6) minor--; /* 12.6 brought no new PTX */
  return 10 * (major - 4) + (minor < 9 ? minor : 9);
}

/* The symbol by which the loader tells rein's own libcuda.so.1 from a GPU's driver. */
#define RN_DROP_IN_MARK "rein_is_cpu_drop_in"

/* How back ends differ. The front end branches on these, and never on which one it has. */
typedef struct rn_capabilities {
  int driver_version;      /* 1000 * major + 10 * minor */
  int ptx_version;         /* the highest that loads, as 10 * major + minor */
  bool runs_machine_code;  /* otherwise it loads and links PTX text alone */
  bool checks_allocations; /* it bounds-checks each allocation, which pooling would defeat */
  bool orders_frees;       /* a free never waits, and holds only for work queued after it */
  bool shares_host_memory; /* it copies pageable memory at full speed, so staging gains nothing */
  bool packs_images;       /* an imported image has room for no more levels than it has */
  bool recovers_by_reset;  /* after a kernel fault; otherwise the process must restart */
  bool traces_itself;      /* it adds its work and its waits to a trace */
  bool graphs_are_opaque;  /* to the trace, which is why batches then do without them */
  uint64_t lacks;          /* RN_FEATURE_BITs that it leaves out, whatever its version */
} rn_capabilities;

typedef struct rn_driver {
#define RN_ENTRY(name, version, symbols, ...) rein_status(*name) RN_API_PARAMETERS(__VA_ARGS__);
#include "driver/api.def"

  /* Optional. Explains the `status` that the thread's latest call returned: the kernel fault that
   * broke `context`, which may be NULL, or else the call's own cause. False if it cannot. */
  bool (*detail)(rn_cu_context context, rein_status status, rn_cu_detail *detail);

  /* Optional, both or neither. While a back end wants it, each launch is preceded by a description
   * of its buffers, which holds for this thread's launches with those `params` until the next one.
   */
  bool (*wants_buffers)(void);
  void (*describe_buffers)(void **params, const rn_cu_argument *buffers, uint32_t count);

  rn_capabilities capabilities;
} rn_driver;

/* NVIDIA's driver, opened and initialised on first use. Its table has the entry points that the
 * front end calls, and the others are NULL. A failure says what was tried. */
rein_status rn_driver_load(const rn_driver **driver);

/* A copy of that table, with each of the other entry points too if the driver has it. */
rein_status rn_driver_load_whole(rn_driver *whole);

bool rn_driver_has(const rn_driver *driver, const char *entry);

/* Fails unless the driver has the optional `entry`, naming the version that `feature` needs. */
#define RN_DRIVER_NEEDS(driver, entry, feature)                                                    \
  ((driver)->entry ? REIN_OK : rn_driver_fail_missing(driver, #entry, feature))
rein_status rn_driver_fail_missing(const rn_driver *driver, const char *entry, const char *feature);

#endif
