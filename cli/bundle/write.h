/* The text of a bundle's files. It uses only rein's public API, so it builds with every later
 * release. */
#ifndef CLI_BUNDLE_WRITE_H
#define CLI_BUNDLE_WRITE_H

#include "model.h"

/* How both files begin. */
#define BUNDLE_MARK "/* Written by rein bundle"

typedef struct bundle_files {
  const char *header_name;
  const char *origin;  /* such as "from k.cu, for sm_80" */
  bundle_list choices; /* the tuner's, as "NAME=VALUE" */
  const unsigned char *code;
  size_t code_size;
} bundle_files;

bundle_list bundle_write_header(const bundle_model *model, const bundle_files *files);
bundle_list bundle_write_source(const bundle_model *model, const bundle_files *files);

#endif
