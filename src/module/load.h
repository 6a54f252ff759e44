/* From any input to the one unit of code that a driver is given: for modules and libraries. */
#ifndef RN_MODULE_LOAD_H
#define RN_MODULE_LOAD_H

#include "compile/common/jit.h"
#include "image/image.h"

/* Zero is empty. It holds no context. */
typedef struct rn_load {
  rein_jit_desc jit;
  rn_jit_arrays arrays;
  rn_image *linked; /* if the input needed a link */
  rn_unit unit;     /* borrows its name from the input */
} rn_load;

/* Reads the options, for the device of `context`. */
rein_status rn_load_begin(rn_load *load, rn_context *context, const rein_jit_desc *jit);

/* Hands `load->unit` to the driver, with the context entered. */
typedef rein_status rn_loader(rn_load *load, rn_context *context, void *raw);

/* Fills `unit` and calls `loader`; and again with the PTX beside a cubin that the driver refuses.
 * `typed`, which may be NULL, knows parameter types that the contents have lost. */
rein_status rn_load_run(rn_load *load, rn_context *context, const rn_contents *contents,
                        const rn_interface *typed, rn_loader *loader, void *raw);

bool rn_load_has_fallback(const rn_load *load, const rn_contents *contents);

/* Rewords the driver's refusal of the unit, just recorded, and returns the status to report. */
rein_status rn_load_explain(const rn_load *load, rein_status status);

void rn_load_free(rn_load *load);

#endif
