/* What a bundle offers: its kernels and variables, with their names and types in C. */
#ifndef CLI_BUNDLE_MODEL_H
#define CLI_BUNDLE_MODEL_H

#include <rein/image.h>

#include "report.h"
#include "types.h"

typedef struct bundle_param {
  const char *name;
  const c_type *type;
} bundle_param;

/* A kernel or a variable. */
typedef struct bundle_item {
  const char *symbol, *readable;
  bool has_namesake;       /* another file has one of the same readable name */
  const char *member;      /* of the bundle's struct */
  const char *declaration; /* as CUDA C has it */
  const char *function;    /* this and the rest are for a kernel */
  bundle_list params;
  const char *self, *stream, *shape, *args; /* the function's other names, clear of the kernel's */
} bundle_item;

typedef struct bundle_model {
  bundle_pool *pool;
  const char *prefix;
  rein_image image;
  bundle_list entries;         /* of the sources' debug information */
  const char *const *names;    /* as --name has them */
  const char *const *compiled; /* the same with the tuner's choices in them */
  const char *const *skipped;
  bundle_types types;
  bundle_list kernels, variables;
} bundle_model;

/* `prefix` is the bundle's name. */
bundle_model bundle_model_begin(bundle_pool *pool, const char *prefix);

/* Fills in the kernels and variables, once the fields above them are set. */
cli_status bundle_model_read(bundle_model *self);

#endif
