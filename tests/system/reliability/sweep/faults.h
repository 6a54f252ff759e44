/* The CPU device behind a table that wraps it, and the host's allocator behind the linker's --wrap.
 * Either can be made to fail on the calling thread, and both count what is held. */
#ifndef TEST_FAULTS_H
#define TEST_FAULTS_H

#include "base/macros.h"
#include "support/device.h"

#define CPU ((rein_device){REIN_CPU, 0})

typedef enum fault_site { FAULT_NOWHERE, FAULT_IN_ALLOCATOR, FAULT_IN_DRIVER } fault_site;

typedef struct fault_plan {
  fault_site site;
  long nth; /* from 1 */
  bool from_then_on;
  rein_status status; /* of the first failed driver call; later ones give LATER_FAULT */

  const char *struck; /* the function that failed first, once one has */
} fault_plan;

#define LATER_FAULT REIN_ERROR_OPERATING_SYSTEM

/* A call that frees, undoes or waits for everything does so even when it reports a failure. */
extern _Thread_local fault_plan planned_fault;

/* If set, hears of each driver call on this thread just before it is made. */
extern _Thread_local void (*before_driver_call)(const char *entry);

/* The table that rein uses, which a test may change, and the CPU device's own. */
rn_driver *wrapping_driver(void);
const rn_driver *wrapped_driver(void);

long host_blocks_held(void);

/* An entry that has made more objects, or fewer, than rein has given back; NULL if there is none.
 */
const char *unbalanced_entry(void);

#endif
