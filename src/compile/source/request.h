/* What one run of a compiler is asked for, whichever compiler it is. */
#ifndef RN_COMPILE_SOURCE_REQUEST_H
#define RN_COMPILE_SOURCE_REQUEST_H

#include <rein/jit.h>

#include "compile/common/product.h"
#include "compile/source/overlay.h"

/* What kind of code to make. None of its pointers is used, so it can be sent to a worker as it is.
 */
typedef struct rn_code_form {
  rein_jit_desc jit;
  rein_image_kind
      output; /* PTX, cubin or LTO IR; always PTX for a target newer than the compiler */
  bool relocatable;
  bool names_only; /* the lowered names are wanted, and no code */
  uint16_t unused; /* in place of padding, since a form is sent to workers as it is */
} rn_code_form;

typedef struct rn_request {
  rn_code_form form;
  const char *name;
  const rn_strings *options, *names;
  const rn_overlay *overlay;
} rn_request;

/* The file that errors in the `names` are reported in. The first name is on its line 2. */
#define RN_NAMES_FILE "__nv_name_map"

/* Appends the options that NVRTC and nvcc share for this form. */
void rn_form_write_options(const rn_code_form *form, rn_strings *options);

/* Fits `form` to a compiler that knows these targets. For a GPU that it does not know, PTX for the
 * nearest older one lets the driver finish. `remedy` is for a GPU older than all of them. */
rein_status rn_form_fit_target(rn_code_form *form, const int *targets, size_t count,
                               const char *compiler, const char *remedy);

/* Keeps the log of a compilation that succeeded, as warnings or as information. */
void rn_product_add_log(rn_product *product, const rn_request *request, rn_span log);

/* A cubin forgets its parameters' types; the PTX that it was made from has them. */
rein_status rn_product_add_types(rn_product *product, rn_bytes *ptx, const char *name);

#endif
