/* The typed JIT options: checking them, and spelling them for the driver. */
#ifndef RN_COMPILE_COMMON_JIT_H
#define RN_COMPILE_COMMON_JIT_H

#include <rein/jit.h>

#include "image/unit.h"
#include "runtime/context/scope.h"

/* Copies and checks `given`, which may be NULL. */
rein_status rn_jit_check(const rein_jit_desc *given, rein_jit_desc *jit);

/* The same, and fills in the defaults. With no `context` there must be a target. */
rein_status rn_jit_read(const rein_jit_desc *given, const rn_context *context, rein_jit_desc *jit);

/* 0 to 4. */
static inline int rn_jit_level(const rein_jit_desc *jit) {
  return jit->optimization - REIN_OPTIMIZE_O0;
}

/* Who the code is for: the device of `context`, or with none a GPU of the options' target. */
rn_image_consumer rn_jit_consumer(const rein_jit_desc *jit, const rn_context *context);

/* The driver's parallel arrays, with room for both logs. A link writes to them until it is
 * destroyed. Zero is empty. */
typedef struct rn_jit_arrays {
  unsigned count;
  int *options;
  void **values;
  char *logs;
  rn_span info_room, error_room;
} rn_jit_arrays;

/* Free `arrays` after either, on failure too. The caller's options keep their positions. */
rein_status rn_jit_arrays_from_desc(const rein_jit_desc *jit, const rn_context *context,
                                    rn_jit_arrays *arrays);
rein_status rn_jit_arrays_from_raw(size_t count, const int32_t *options, void *const *values,
                                   rn_jit_arrays *arrays);
void rn_jit_arrays_free(rn_jit_arrays *arrays);

/* These two serve an error log in the caller's own buffer. The first empties it. The second writes
 * the failure just recorded there, as the driver would have, unless the driver has written since.
 */
void rn_jit_arrays_clear_error_log(rn_jit_arrays *arrays);
void rn_jit_arrays_log_failure(rn_jit_arrays *arrays);

/* What the driver has written to a log's buffer. */
rn_span rn_jit_log(rn_span room);

/* Rewords the failure just recorded, of a driver call that was given `unit`, from its log. */
rein_status rn_jit_explain(rein_status status, const rn_jit_arrays *arrays, const rn_unit *unit);

#endif
