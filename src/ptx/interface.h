/* What an image offers and needs, whatever its format: enough to check a launch or a link. */
#ifndef RN_PTX_INTERFACE_H
#define RN_PTX_INTERFACE_H

#include <rein/status.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/pairs.h"

typedef enum rn_param_type {
  RN_PARAM_UNTYPED, /* .bN, an array, or a parameter of machine code */
  RN_PARAM_INTEGER,
  RN_PARAM_FLOAT,
} rn_param_type;

/* To PTX, a pointer is one more integer. Only a parameter's C type tells them apart. */
typedef enum rn_pointing { RN_MAYBE_A_POINTER, RN_A_POINTER, RN_NOT_A_POINTER } rn_pointing;

typedef struct rn_param {
  uint32_t offset, size;
  rn_param_type type;
  rn_pointing pointing; /* these three are filled in, if known, when a kernel is looked up */
  const char *c_type;
  uint32_t scalar_kinds; /* a bit for each rein_arg_kind that it takes */
} rn_param;

typedef enum rn_symbol_kind {
  RN_SYMBOL_KERNEL,
  RN_SYMBOL_FUNCTION,
  RN_SYMBOL_VARIABLE
} rn_symbol_kind;

typedef enum rn_linkage {
  RN_LINKAGE_PRIVATE,
  RN_LINKAGE_VISIBLE,
  RN_LINKAGE_WEAK,      /* .weak or .common: several inputs may define it */
  RN_LINKAGE_UNDEFINED, /* .extern: another input, or the driver, must define it */
} rn_linkage;

/* A kernel, a device function, or a variable in global or constant memory. */
typedef struct rn_symbol {
  const char *name;
  rn_symbol_kind kind;
  rn_linkage linkage;
  uint32_t line; /* 0 in machine code */
  uint32_t param_count;
  const rn_param *params; /* kernels only */
  uint64_t size;          /* variables only */
} rn_symbol;

/* Begins the name of a variable of rein's own: see ptx/overlap.h. Stored images have it. */
#define RN_OVERLAP_MARK "__rein_overlaps_start_"

static inline bool rn_symbol_offers(const rn_symbol *symbol, rn_symbol_kind kind) {
  return symbol->kind == kind && symbol->linkage != RN_LINKAGE_UNDEFINED &&
         strncmp(symbol->name, RN_OVERLAP_MARK, strlen(RN_OVERLAP_MARK)) != 0;
}

/* Zero is empty. Each name appears once. Names and parameters live in `arena`. */
typedef struct rn_interface {
  rn_arena arena;
  rn_symbol *symbols;
  size_t count, capacity;
  rn_map positions; /* from a name to 1 + its index */
  int ptx_version;  /* 10 * major + minor; 0 for machine code */
  int target;       /* 90 for sm_90 */

  /* Pairs that only the compilation of a source can give. */
  rn_text lowered_names; /* from each of its `names` to the symbol */
  rn_text c_params;      /* from an extern "C" kernel to its list, as "(float a, float *x)" */
} rn_interface;

/* Appends a copy of `symbol`, with its name and parameters, or replaces one of that name. */
rein_status rn_interface_add(rn_interface *interface, const rn_symbol *symbol);

/* NULL if there is none. */
const rn_symbol *rn_interface_find(const rn_interface *interface, const char *name);

void rn_interface_free(rn_interface *interface);

/* Reads the declarations of clean PTX text and skips function bodies, so that an instruction that
 * rein does not know never blocks a load on a GPU. Errors name `name` and the line. */
rein_status rn_ptx_scan(const char *text, size_t size, const char *name, rn_interface *interface);

/* Whether the driver itself defines this function, as it does vprintf and malloc. */
bool rn_is_system_call(const char *name);

/* Whether libcudadevrt defines this function. The CPU device has its own in place of that. */
bool rn_is_device_runtime_call(const char *name);

/* What all the names of such a function share, as "Malloc" for cudaMalloc and __cudaCDP2Malloc; or
 * NULL if it is not one. */
const char *rn_device_runtime_stem(const char *name);

#endif
