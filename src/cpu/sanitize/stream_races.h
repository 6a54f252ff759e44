/* Races between pieces of work, as the driver sees them: it says where each piece stands among the
 * others, and what its copies and fills touch. */
#ifndef RN_CPU_SANITIZE_STREAM_RACES_H
#define RN_CPU_SANITIZE_STREAM_RACES_H

#include "cpu/execute/launch.h"
#include "cpu/sanitize/clock.h"

/* A lane is a stream, or a node of a graph: its pieces of work run one after another. The clocks
 * give, for each lane, the last step that is known to be done. */
typedef struct rn_cpu_position {
  uint64_t lane, step;
  uint64_t stream;   /* its serial number, for reports */
  rn_clock *after;   /* what comes before this work */
  rn_clock *settled; /* the part of that for which the host had waited */
} rn_cpu_position;

/* One end of a copy or a fill. An address of 0 means that there is nothing to check. */
typedef struct rn_cpu_box {
  uint64_t address, width, rows, pitch, slices, slice_pitch;
} rn_cpu_box;

/* `work` is a literal, such as "a copy". Returns REIN_OK, or else the status to fail with. */
rein_status rn_cpu_check_transfer(const rn_cpu_position *position, const char *work,
                                  const rn_cpu_box *to, const rn_cpu_box *from,
                                  rn_cpu_fault *fault);

/* The driver calls these for memory that it frees, and before it frees a program. */
void rn_cpu_forget_accesses(uint64_t base, uint64_t size);
void rn_cpu_forget_program(const rn_cpu_program *program);

#endif
