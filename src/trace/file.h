/* The file that $REIN_TRACE names: Chrome's trace format, with one event on each line. It is whole
 * JSON after every write, so a program that is killed leaves all but its last moments. */
#ifndef RN_TRACE_FILE_H
#define RN_TRACE_FILE_H

#include "base/error.h"
#include "base/text.h"
#include "base/thread.h"

/* How long events wait in memory, provided that more follow them. */
#define RN_TRACE_FLUSH_PERIOD_NS (RN_NS_PER_S / 2)

/* Guards the file and all that describes events. It is taken last of all locks. */
extern rn_mutex rn_trace_lock;

/* The lock is held for the rest. */

rein_status rn_trace_file_open(const char *path);

/* Append the members of one event to the text that this gives, and then end it. */
rn_text *rn_trace_file_begin_event(void);
void rn_trace_file_end_event(void);

void rn_trace_file_flush(void);

/* The process is exiting, so any later event is written at once, or lost if this is a pipe. */
void rn_trace_file_finish(void);

#endif
