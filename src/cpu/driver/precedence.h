/* Which work is known to come before which, for the check of races between streams. The clocks are
 * empty unless that is on. It counts the waits that a program asks for, and not what happens to be
 * done already, so that the verdict does not depend on timing. */
#ifndef RN_CPU_DRIVER_PRECEDENCE_H
#define RN_CPU_DRIVER_PRECEDENCE_H

#include "cpu/driver/queue.h"

/* The three moments of a piece of work. It may finish without starting. */
void rn_sw_note_queued(rn_sw_work *work);
rn_cpu_position *rn_sw_note_started(rn_sw_work *work);
void rn_sw_note_finished(rn_sw_work *work);

/* The host has waited for these, or has found them done. */
void rn_sw_host_follows(rn_clock *clock);
void rn_sw_host_follows_stream(const rn_sw_stream *stream);

/* A running command tells the host, or a stream that waits for a word, that it has come so far.
 * Unlike the functions above, these are called without the lock. */
void rn_sw_note_signal(const rn_sw_run *run, bool to_host);
void rn_sw_note_signal_seen(rn_sw_run *run);

#endif
