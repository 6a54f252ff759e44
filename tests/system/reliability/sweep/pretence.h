/* Stand-ins for the driver objects that the CPU device lacks, so that the sweeps reach the front
 * end's code for them with no GPU. The objects do nothing: only their lifetimes are real. */
#ifndef TEST_PRETENCE_H
#define TEST_PRETENCE_H

#include "support/device.h"

/* Makes the CPU device's table claim sm_90 and every feature. */
void pretend_every_feature(rn_driver *table);

/* Tickets that another process wrote. */
const rein_ticket *foreign_buffer_ticket(void);
const rein_ticket *foreign_event_ticket(void);

#endif
