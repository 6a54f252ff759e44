/* The device that the engine models. */
#ifndef RN_CPU_IR_MODEL_H
#define RN_CPU_IR_MODEL_H

#define RN_CPU_TARGET 80
#define RN_CPU_PTX_VERSION 99 /* what a later version adds is refused by name */
#define RN_CPU_WARP_SIZE 32
#define RN_CPU_MAX_BLOCK_THREADS 1024
#define RN_CPU_SHARED_BYTES (48 * 1024)
#define RN_CPU_SHARED_BYTES_OPT_IN (163 * 1024)
#define RN_CPU_LOCAL_BYTES (512 * 1024) /* of one thread, stack included */
#define RN_CPU_HEAP_BYTES (8 << 20)
#define RN_CPU_RESIDENT_BLOCKS 32 /* for each multiprocessor */

#endif
