/* Whether a variant has left the right values in the buffers.
 *
 * What is expected lies on the host, where no kernel can stray into it. A buffer is downloaded only
 * if its checksum is not one that has passed before, so variants that agree to the bit cost
 * nothing.
 */
#ifndef RN_MEASURE_TUNING_JUDGE_H
#define RN_MEASURE_TUNING_JUDGE_H

#include <rein/tuner.h>

#include "base/key.h"
#include "measure/timing/saved.h"

/* Zero is empty. */
typedef struct rn_judge {
  const rn_probes *probes;
  rn_saved *saved;
  const rein_tolerance *tolerance;     /* or NULL */
  struct rn_expectation *expectations; /* for each of `saved` */
  char *download;
  rein_function standard; /* of the variant that the others are held to; it only tells them apart */
  char standard_name[256];
} rn_judge;

/* Adds to `key` and `formats` all that a verdict rests on, except the inputs. It checks the
 * descriptor. */
rein_status rn_judge_describe(const rein_search_desc *desc, rn_key *key, rn_key *formats);

/* Fills `saved`, which is empty, with the buffers of the arguments and of the descriptor's outputs,
 * and takes their copies. Free `judge` on failure too. */
rein_status rn_judge_open(rn_judge *judge, const rn_probes *probes, rn_saved *saved,
                          const rein_search_desc *desc, const rein_arg *args, size_t count);
void rn_judge_free(rn_judge *judge);

static inline bool rn_judge_has_standard(const rn_judge *judge) {
  return judge->standard.id;
}

/* Judges the buffers as of their latest scan. `reason` becomes "" or what is wrong. The first
 * variant to pass sets what is expected wherever the caller gave nothing, unless it then disagrees
 * with itself. */
rein_status rn_judge_check(rn_judge *judge, const rein_variant *variant, rein_function function,
                           char *reason, size_t capacity);

#endif
