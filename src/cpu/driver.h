/* The CPU device: a CUDA driver in software. */
#ifndef RN_CPU_DRIVER_H
#define RN_CPU_DRIVER_H

#include "driver/driver.h"

/* Its table, or NULL if the build left it out. Nothing starts until a context is made. */
const rn_driver *rn_cpu_driver(void);

#endif
